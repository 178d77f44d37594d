"""Publishes each topic to `<topic>.jsonl` in a folder, one value a line."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from dfo_common.disk import sync_entries
from dfo_trade_engine.delivery.errors import DeliveryError
from dfo_trade_engine.delivery.messages import Destination, Lease, Message, Position
from dfo_trade_engine.errors import SettingsError

_NAME = re.compile(r"[A-Za-z0-9._-]+")
_BLOCK_BYTES = 65_536


class FolderPublisher:
    """An `EventPublisher` whose position in a topic is the length of the file's whole lines, in bytes.

    A claim is a file lock, so a paused holder is not fenced: it keeps others out until it resumes or dies.
    """

    def __init__(self, path: str | Path, *, deadline_seconds: float = 20) -> None:
        self._folder = Path(path).resolve()
        self._deadline_seconds = deadline_seconds
        self._claimed = False

    def destination(self, topic: str) -> Destination:
        return Destination(place=f"folder {self._file(topic).parent}", partitions=1)

    @contextmanager
    def claim(self, lease: Lease) -> Iterator[None]:
        with self._translating():
            self._folder.mkdir(parents=True, exist_ok=True)
            lock = FileLock(self._folder / f".{_checked(lease.stream)}.lock")
            lock.acquire(timeout=self._deadline_seconds)
        self._claimed = True
        try:
            yield
        finally:
            self._claimed = False
            lock.release()

    def publish(self, messages: Sequence[Message]) -> Mapping[str, Position]:
        if not self._claimed:
            raise DeliveryError("Claim the stream before publishing to it.")
        values: defaultdict[str, list[bytes]] = defaultdict(list)
        for message in messages:
            values[message.topic].append(message.value)
        with self._translating():
            return {topic: {0: _append(self._file(topic), lines)} for topic, lines in values.items()}

    def end(self, topic: str) -> Position:
        with self._translating():
            return {0: _whole_length(self._file(topic))}

    def read(self, topic: str, after: Position) -> Iterator[bytes]:
        offset, end = after.get(0, 0), self.end(topic)[0]
        if offset >= end:
            return
        with self._translating(), self._file(topic).open("rb") as file:
            file.seek(offset)
            for line in file:
                offset += len(line)
                if offset > end:
                    return
                yield line[:-1]

    def close(self) -> None:
        """Do nothing, since no file stays open between calls. It lets callers treat publishers alike."""

    def _file(self, topic: str) -> Path:
        return topic_file(self._folder, topic)

    @contextmanager
    def _translating(self) -> Iterator[None]:
        try:
            yield
        except Timeout as error:
            raise DeliveryError(
                f"Another process has held {error.lock_file} for {self._deadline_seconds:g} seconds."
            ) from error
        except OSError as error:
            raise DeliveryError(f"Cannot use the folder {self._folder}: {error.strerror}.") from error


def topic_file(folder: Path, topic: str) -> Path:
    return folder / f"{_checked(topic)}.jsonl"


def _checked(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise SettingsError(f"{name!r} cannot name a file: use only letters, digits, '.', '_' and '-'.")
    return name


def _whole_length(path: Path) -> int:
    if not path.exists():
        return 0
    with path.open("rb") as file:
        for start in reversed(range(0, path.stat().st_size, _BLOCK_BYTES)):
            file.seek(start)
            if length := file.read(_BLOCK_BYTES).rfind(b"\n") + 1:
                return start + length
    return 0


def _append(path: Path, values: Sequence[bytes]) -> int:
    length = _whole_length(path)
    with path.open("ab") as file:
        # What follows the last newline is a line that a crash cut short. The outbox still holds it.
        file.truncate(length)
        written = file.write(b"\n".join(values) + b"\n")
        file.flush()
        os.fsync(file.fileno())
    if not length:
        sync_entries(path.parent)
    return length + written
