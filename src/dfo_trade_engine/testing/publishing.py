"""The in-memory state of a consumer that has output topics."""

from collections.abc import Collection, Mapping, Sequence

from dfo_trade_engine.delivery.messages import Output
from dfo_trade_engine.testing.consuming import InMemoryConsumerTransaction
from dfo_trade_engine.testing.stream import Table, Tables


class InMemoryPublished:
    def __init__(self, tables: Tables) -> None:
        self._outputs: Table[tuple[str, str], Output] = Table(tables, "published")

    def versions(self, topic: str, keys: Collection[str]) -> Mapping[str, int]:
        return {key: output.version for key, output in self.get(topic, keys).items()}

    def get(self, topic: str, keys: Collection[str]) -> Mapping[str, Output]:
        stored = self._outputs.read()
        return {key: stored[topic, key] for key in keys if (topic, key) in stored}

    def page(self, topic: str, after: str, limit: int) -> Sequence[Output]:
        return sorted(each for (its, key), each in self._outputs.read().items() if its == topic and key > after)[:limit]

    def save(self, topic: str, outputs: Collection[Output], replacing: Collection[str]) -> None:
        self._outputs.write().update({(topic, output.key): output for output in outputs})

    def move(self, topics: Mapping[str, str]) -> None:
        stored = self._outputs.write()
        for topic, key in [each for each in stored if each[0] in topics]:
            stored[topics[topic], key] = stored.pop((topic, key))


class InMemoryPublishingTransaction(InMemoryConsumerTransaction):
    """The `parts` of an `InMemoryConsumerState` whose handler calls `publish`."""

    def __init__(self, tables: Tables) -> None:
        super().__init__(tables)
        self._tables = tables
        self.published = InMemoryPublished(tables)

    def start_over(self) -> None:
        for name in ("positions", "versions", "held", "published"):
            Table[object, object](self._tables, name).write().clear()
