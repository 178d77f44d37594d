"""Every store of published messages behaves alike."""

from datetime import UTC, datetime

import pytest

from dfo_postgres import create_database_engine, migrate
from dfo_postgres.consuming import SqlConsumerState, SqlPublishingTransaction
from dfo_trade_engine.consuming.publishing import keep_newer
from dfo_trade_engine.consuming.records import Held, Partition, Record
from dfo_trade_engine.delivery.messages import Output
from dfo_trade_engine.testing import FakeClock
from dfo_trade_engine.testing.consuming import InMemoryConsumerState
from dfo_trade_engine.testing.publishing import InMemoryPublishingTransaction

NOW = datetime(2025, 1, 1, tzinfo=UTC)
A1, A2, A3, B1 = Output("a", 1, b"a1"), Output("a", 2, b"a2"), Output("a", 3, b"a3"), Output("B", 1, b"b1")


@pytest.fixture(params=["memory", "sqlite", "postgres"])
def streams(request, tmp_path):
    """Two streams of one database."""
    if request.param == "memory":
        yield [InMemoryConsumerState(FakeClock(NOW), name, parts=InMemoryPublishingTransaction) for name in "xy"]
        return
    url = f"sqlite:///{tmp_path / 'db'}" if request.param == "sqlite" else request.getfixturevalue("postgres_url")
    engine = create_database_engine(url)
    migrate(engine, ["consuming"])
    yield [SqlConsumerState(engine, name, SqlPublishingTransaction) for name in "xy"]
    engine.dispose()


def test_each_topic_keeps_the_highest_version_of_each_key_through_a_move(streams):
    with streams[0].work() as state:
        published = state.published
        assert keep_newer(published, "t", [A2, A1, B1]) == [A2, B1]
        assert keep_newer(published, "other", [A1]) == [A1]
        assert keep_newer(published, "t", [A2, A3]) == [A3]
        published.move({"t": "u"})
        assert published.get("u", ["a", "absent"]) == {"a": A3}
        assert [published.page("u", after, 1) for after in ("", "B", "a")] == [[B1], [A3], []]
        assert (published.page("t", "", 9), published.page("other", "", 9)) == ([], [A1])


def test_starting_over_forgets_one_streams_progress_and_no_others(streams):
    partition = Partition("in", "", 0)
    for stream in streams:
        with stream.work() as state:
            keep_newer(state.published, "t", [A1])
            state.positions.save({partition: 1})
            state.versions.advance({"a": 1}, {})
            state.held.add([Held(key="k", record=Record(partition, 0, None, None), kind="dead", reason="", since=NOW)])
    with streams[0].work() as state:
        state.start_over()
    for left, stream in enumerate(streams):
        with stream.reading() as state:
            sizes = len(state.published.page("t", "", 9)), len(state.versions.get(["a"])), state.held.count("dead")
            assert (*sizes, state.positions.get([partition])[partition]) == (left,) * 4
