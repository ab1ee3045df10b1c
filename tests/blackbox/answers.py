"""Reads a server's contents, in the format of a fixture's expected.json.

Keys and values are text. A byte that is not UTF-8 becomes a lone surrogate, such as U+DCFF for 255.
"""

from urllib.parse import unquote_to_bytes

from couchbase_wire import Documents
from wire import Op, Status, frame

SEQUENCE = b"seq::user"


def to_text(data):
    return data.decode(errors="surrogateescape")


def to_bytes(text):
    return text.encode(errors="surrogateescape")


def read_items(server):
    """Returns every item except the sequence, because a crash may increase its value.

    An expiry of -1 means that the item never expires.
    """
    client, items = server.connect(), {}
    *lines, end = server.connect_text().batch("lru_crawler metadump all|").splitlines()
    assert end == "END|"
    for line in lines:
        fields = dict(word.split("=", 1) for word in line.split())
        key = unquote_to_bytes(fields["key"])
        reply = client.call(frame(Op.GET, key))
        assert reply.status == Status.OK, key
        if key != SEQUENCE:
            items[to_text(key)] = {
                "flags": int.from_bytes(reply.extras, "big"),
                "expiry": int(fields["exp"]),
                "cas": reply.cas,
                "value": to_text(reply.value),
            }
    return dict(sorted(items.items()))


def read_values(server, keys):
    """Returns the value of each key, or None if the key misses."""
    client = server.connect()
    values = {key: client.get(to_bytes(key)) for key in keys}
    return {key: None if value is None else to_text(value) for key, value in values.items()}


def read_documents(server, collection, keys):
    """Returns each document with its attribute `_note`, or None if the key misses."""
    documents, answers = Documents(server.connect(), collection), dict.fromkeys(keys)
    for key in keys:
        if (reply := documents.get(key.encode())).status == Status.OK:
            answers[key] = {
                "flags": int.from_bytes(reply.extras, "big"),
                "cas": reply.cas,
                "value": to_text(reply.value),
                "note": documents.xattr(key.encode(), b"_note"),
            }
    return answers
