"""The in-memory store of a gate."""

from collections.abc import Collection, Sequence

from dfo_trade_engine.consuming.records import Held
from dfo_trade_engine.testing.consuming import InMemoryConsumerTransaction
from dfo_trade_engine.testing.stream import Table, Tables


class InMemoryPrerequisites:
    def __init__(self, tables: Tables) -> None:
        self._names: Table[str, None] = Table(tables, "prerequisites")

    def present(self, names: Collection[str]) -> set[str]:
        return self._names.read().keys() & names

    lock = rely_on = present

    def add(self, names: Collection[str]) -> None:
        self._names.write().update(dict.fromkeys(names))

    def remove(self, names: Collection[str]) -> None:
        for name in names:
            self._names.write().pop(name, None)


class InMemoryGate(InMemoryConsumerTransaction):
    """A `GateStore`. Make it one of a consumer's parts: `self.gate = InMemoryGate(tables_of("gate", tables))`."""

    def __init__(self, tables: Tables) -> None:
        super().__init__(tables)
        self.prerequisites = InMemoryPrerequisites(tables)

    def queues(self, keys: Collection[str]) -> Sequence[Held]:
        return self.held.of_keys(keys)
