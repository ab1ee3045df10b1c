"""What the scripts in tests/fixtures share, whichever data format they write."""

from answers import read_items, read_values, to_bytes
from wire import Status, store

YEAR_2096 = 4_000_000_000
YEAR_2100 = 4_102_444_800
PADDING_BYTES_KEPT = 4096


class RecordingWriter:
    """Makes requests that must succeed, and remembers the keys and lookups to read afterwards."""

    def __init__(self, server, lookups):
        self.client, self.keys, self.lookups = server.connect(), set(), lookups

    def call(self, request):
        reply = self.client.call(request)
        assert reply.status == Status.OK, (request, reply)
        return reply

    def set(self, key, value, **fields):
        self.keys.add(key)
        self.call(store(to_bytes(key), to_bytes(value), **fields))


def read_answers(server, writer):
    values = read_values(server, sorted(writer.keys | writer.lookups))
    return {
        "items": read_items(server),
        "lookups": {key: values[key] for key in sorted(writer.lookups) if values[key] is not None},
        "misses": [key for key, value in values.items() if value is None],
    }


def shorten_padding(folder):
    """Cuts most of the megabyte of zeros that ends the newest journal after a kill."""
    journal = max(folder.glob("*.journal"))
    data = journal.read_bytes()
    journal.write_bytes(data[:len(data.rstrip(b"\0")) + PADDING_BYTES_KEPT])
