"""Reads the `<topic>.jsonl` files that a `FolderPublisher` writes."""

import os
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from dfo_files.folder import topic_file
from dfo_trade_engine.consuming.ports import SourceError, StoredPositions
from dfo_trade_engine.consuming.records import Partition, Record

_LOOK_EVERY_SECONDS = 0.02


class FolderSource:
    """A `Source` whose records have no key. A record's offset is that of the newline which ends it.

    Every process reads every file, and the stored positions see to it that each line takes effect once.
    """

    def __init__(self, path: str | Path, topics: Collection[str]) -> None:
        self._folder = Path(path)
        self._files = {topic: topic_file(self._folder, topic) for topic in topics}
        self._next: dict[Partition, int] = {}

    def poll(self, stored: StoredPositions, limit: int, wait_seconds: float) -> Sequence[Record]:
        deadline = time.monotonic() + wait_seconds
        while not (records := self._read(stored, limit)) and time.monotonic() < deadline:
            time.sleep(_LOOK_EVERY_SECONDS)
        return records

    def rewind(self) -> None:
        self._next = {}

    def at_end(self) -> bool:
        with self._opened() as files:
            return all(
                partition in self._next and not any(_records(partition, file, self._next[partition]))
                for partition, file in files.items()
            )

    def close(self) -> None:
        """Do nothing, since no file stays open between calls. It lets callers treat sources alike."""

    def _read(self, stored: StoredPositions, limit: int) -> list[Record]:
        records: list[Record] = []
        with self._opened() as files:
            if unplaced := files.keys() - self._next.keys():
                self._next |= stored(unplaced)
            for partition, file in files.items():
                records += islice(_records(partition, file, self._next[partition]), limit - len(records))
        self._next |= {record.partition: record.offset + 1 for record in records}
        return records

    @contextmanager
    def _opened(self) -> Iterator[dict[Partition, BinaryIO]]:
        """Yield the files that have a whole line."""
        files: dict[Partition, BinaryIO] = {}
        try:
            with ExitStack() as stack:
                for topic, path in self._files.items():
                    with suppress(FileNotFoundError):
                        file = stack.enter_context(path.open("rb"))
                        if (first := file.readline()).endswith(b"\n"):
                            # Neither is enough alone: inodes are reused, and a new file may begin as the old did.
                            incarnation = f"{os.fstat(file.fileno()).st_ino}-{sha256(first).hexdigest()[:16]}"
                            files[Partition(topic, incarnation, 0)] = file
                yield files
        except OSError as error:
            raise SourceError(f"Cannot read the folder {self._folder}: {error.strerror}.") from error


def _records(partition: Partition, file: BinaryIO, position: int) -> Iterator[Record]:
    file.seek(max(position - 1, 0))
    if position and file.read(1) != b"\n":
        raise SourceError(
            f"{file.name} has been cut or edited: no line ends at the stored position. "
            "See 'A lost position' in docs/runbooks/recovery.md."
        )
    for line in file:
        if not line.endswith(b"\n"):
            return
        position += len(line)
        if not line.isspace():
            yield Record(partition, position - 1, None, line[:-1])
