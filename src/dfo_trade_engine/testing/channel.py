"""An in-memory `Channel`."""

from collections.abc import Collection

from attrs import Factory, define

from dfo_trade_engine.treasury.gateway.ports import ChannelError


@define(kw_only=True)
class InMemoryChannel:
    place: str = "memory"
    files: dict[str, bytes] = Factory(dict)
    refused: list[str] = Factory(list)
    """The names in `errors`."""
    is_down: bool = False

    def write(self, name: str, content: bytes) -> None:
        self._reach()[name] = content

    def read(self, name: str) -> bytes | None:
        return self._reach().get(name)

    def rename(self, old: str, new: str) -> None:
        if old in self._reach():
            self.files[new] = self.files.pop(old)

    def remove(self, name: str) -> None:
        self._reach().pop(name, None)

    def names(self) -> Collection[str]:
        return list(self._reach())

    def errors(self) -> Collection[str]:
        self._reach()
        return list(self.refused)

    def _reach(self) -> dict[str, bytes]:
        if self.is_down:
            raise ChannelError("The folder cannot be reached.")
        return self.files
