"""Reads the parcels of a stored outbox, in format version 1."""

from compression import zstd
from typing import NamedTuple

from msgspec import msgpack


class Undelivered(NamedTuple):
    stream: str
    topic: str
    key: str
    value: bytes


def undelivered(database):
    parcels = database.rows("SELECT stream, messages FROM dfo_outbox ORDER BY stream, last_sequence")
    return [
        Undelivered(stream, *each) for stream, parcel in parcels for each in msgpack.decode(zstd.decompress(parcel))
    ]
