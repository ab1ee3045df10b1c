"""Builds requests in Couchbase's dialect, including ones that its SDK would never send."""

import json
import struct
from base64 import b64encode
from contextlib import closing
from enum import IntEnum
from http.client import HTTPConnection
from urllib.parse import urlencode

from seeds import offer_seed
from wire import TIMEOUT_SECONDS, Op, frame, sasl_plain, store

TOKENS, EXTENDED_ERRORS, JSON, COLLECTIONS = 0x04, 0x07, 0x0B, 0x12
# These are operations on a path, flags of a path, and flags of a document.
SET_BODY, REMOVE_BODY, GET_PATH, UPSERT, REMOVE = 0x01, 0x04, 0xC5, 0xC8, 0xC9
CREATE_PARENTS, XATTR, MACRO = 0x01, 0x04, 0x10
MAY_CREATE, MUST_CREATE, SEES_TOMBSTONE, CREATES_TOMBSTONE = 0x01, 0x02, 0x04, 0x08


class Extra(IntEnum):
    SELECT_BUCKET = 0x89
    OBSERVE_SEQUENCE = 0x91
    GET_AND_LOCK = 0x94
    UNLOCK = 0x95
    GET_META = 0xA0
    CLUSTER_CONFIG = 0xB5
    COLLECTION_ID = 0xBB
    LOOKUP_IN = 0xD0
    MUTATE_IN = 0xD1
    CREATE_SCAN = 0xDA
    CONTINUE_SCAN = 0xDB
    CANCEL_SCAN = 0xDC


def hello(*features):
    return frame(Op.HELLO, b"tests", struct.pack(f"!{len(features)}H", *features))


def open_bucket(server, features=(EXTENDED_ERRORS,)):
    client = server.connect()
    client.dialect = "couchbase"
    replies = client.batch([hello(*features), frame(Extra.SELECT_BUCKET, b"default")])
    assert [reply.status for reply in replies] == [0, 0]
    return client


def with_infos(request, infos):
    """Returns the request with the magic byte 0x08 and the given frame infos added."""
    size = struct.pack("!I", len(request) - 24 + len(infos))
    start = bytes([0x08, request[1], len(infos), request[3]])
    return start + request[4:8] + size + request[12:24] + infos + request[24:]


def patched(request, offset, replacement):
    return request[:offset] + replacement + request[offset + len(replacement):]


def mutation(operation, path, value=b"", flags=0):
    return struct.pack("!BBHI", operation, flags, len(path), len(value)) + path + value


def lookup(operation, path, flags=0):
    return struct.pack("!BBH", operation, flags, len(path)) + path


def set_xattr(path, value, flags=0):
    return mutation(UPSERT, path, value, XATTR | CREATE_PARENTS | flags)


def leb128(number):
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + leb128(number >> 7)


def take_counted(data):
    """Splits off a LEB128 length and that many bytes."""
    end = next(at for at, byte in enumerate(data) if byte < 0x80) + 1
    size = sum((byte & 0x7F) << 7 * at for at, byte in enumerate(data[:end]))
    return data[end:end + size], data[end + size:]


def manage(server, method, path, form=None, login=("any", "thing"), headers=()):
    """Makes a management call. A path that does not start with / follows the bucket's /scopes."""
    if not path.startswith("/"):
        path = "/pools/default/buckets/default/scopes/" + path
    headers = dict(headers)
    if login:
        headers["Authorization"] = "Basic " + b64encode(":".join(login).encode()).decode()
    body = urlencode(form or {})
    head = f"{method} {path} HTTP/1.1\r\nAuthorization: Basic YTpi\r\nContent-Length: {len(body)}"
    offer_seed("management", f"{head}\r\n\r\n{body}".encode())
    with closing(HTTPConnection("127.0.0.1", server.port, timeout=TIMEOUT_SECONDS)) as connection:
        connection.request(method, path, body, headers)
        response = connection.getresponse()
        return response.status, json.loads(response.read())


class Documents:
    """One collection, through a connection that has enabled collections."""

    def __init__(self, client, name="_default._default", login=None):
        self.client = client
        client.dialect = "collections"
        opening = [hello(EXTENDED_ERRORS, COLLECTIONS), *([sasl_plain(*login)] if login else [])]
        opening += [frame(Extra.SELECT_BUCKET, b"default")]
        *_, found = client.batch([*opening, frame(Extra.COLLECTION_ID, value=name.encode())])
        assert found.status == 0, found
        self.id = struct.unpack("!QI", found.extras)[1]

    def key(self, key):
        return leb128(self.id) + key

    def call(self, opcode, key, *parts, **fields):
        return self.client.call(frame(opcode, self.key(key), *parts, **fields))

    def set(self, key, value, **fields):
        return self.client.call(store(self.key(key), value, **fields))

    def get(self, key):
        return self.call(Op.GET, key)

    def mutate(self, key, *paths, flags=0, **fields):
        return self.call(Extra.MUTATE_IN, key, b"".join(paths), bytes([flags]), **fields)

    def xattr(self, key, path):
        """Returns the attribute of a document or a tombstone, or None."""
        paths = lookup(GET_PATH, path, XATTR)
        reply = self.call(Extra.LOOKUP_IN, key, paths, bytes([SEES_TOMBSTONE]))
        return json.loads(reply.value[6:]) if reply.status in (0, 0xCD) else None

    def create_scan(self, terms):
        terms = {"collection": f"{self.id:x}", "key_only": True} | terms
        return self.client.call(frame(Extra.CREATE_SCAN, value=json.dumps(terms).encode()))

    def continue_scan(self, scan_id, items=0):
        extras = scan_id + struct.pack("!III", items, 0, 0)
        return self.client.call(frame(Extra.CONTINUE_SCAN, extras=extras))

    def scan(self, terms):
        created, keys, status = self.create_scan(terms), [], 0xA6
        assert created.status == 0, created
        while status == 0xA6:
            reply = self.continue_scan(created.value, items=1000)
            rest, status = reply.value, reply.status
            while rest:
                key, rest = take_counted(rest)
                keys.append(key)
        assert status == 0xA7
        return keys


def between(start=b"", end=b"\xff", start_name="start", end_name="end"):
    return {"range": {start_name: b64encode(start).decode(), end_name: b64encode(end).decode()}}
