"""A `Channel` to a local folder."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from dfo_common.disk import sync_entries
from dfo_trade_engine.treasury.gateway.ports import ChannelError


class FolderChannel:
    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self.place = f"folder {self._folder}"
        with self._calling():
            (self._folder / "errors").mkdir(parents=True, exist_ok=True)

    def write(self, name: str, content: bytes) -> None:
        with self._calling():
            path = self._folder / name
            if path.parent != self._folder:
                path.parent.mkdir(exist_ok=True)
            with path.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            sync_entries(self._folder)

    def read(self, name: str) -> bytes | None:
        with self._calling(), suppress(FileNotFoundError):
            return (self._folder / name).read_bytes()
        return None

    def rename(self, old: str, new: str) -> None:
        with self._calling():
            try:
                (self._folder / old).rename(self._folder / new)
            except FileNotFoundError:
                if old in self.names():
                    raise
            sync_entries(self._folder)

    def remove(self, name: str) -> None:
        with self._calling():
            (self._folder / name).unlink(missing_ok=True)

    def names(self) -> Collection[str]:
        return self._list(self._folder)

    def errors(self) -> Collection[str]:
        return self._list(self._folder / "errors")

    def _list(self, folder: Path) -> list[str]:
        with self._calling():
            return [path.name for path in folder.iterdir()]

    @contextmanager
    def _calling(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise ChannelError(f"The {self.place} cannot be used: {error.strerror}.") from error
