"""The values here are written as Debezium's documentation gives them, not by our builder."""

import json
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dfo_debezium import BosSettings, Encoding, Layout, Table, changes_of
from dfo_debezium.bos import SPOT_DEALS
from dfo_debezium.testing import a_change, a_deal, a_tombstone
from dfo_trade_engine.consuming.changes import without_stale_snapshots
from dfo_trade_engine.consuming.records import Partition, Record
from dfo_trade_engine.errors import InputError, SettingsError
from dfo_trade_engine.testing import FakeClock
from dfo_trade_engine.testing.consuming import InMemoryConsumerState
from tests.unit.trades.world import SPOTS

SCALE_2 = {"type": "bytes", "name": "org.apache.kafka.connect.data.Decimal", "parameters": {"scale": "2"}}
MOMENT = datetime(2018, 6, 20, 15, 13, 16, 945104, tzinfo=UTC)
SOURCE = {"lsn": 7, "ts_ms": 1529507596945, "snapshot": "false"}


def named(name):
    return {"type": "int64", "name": f"io.debezium.time.{name}"}


def read(document, kind="text", key=b'{"id": 1}', **encoding):
    layout = Layout(table=Table(name="t", columns={"x": kind}), topic="t", encoding=Encoding(**encoding))
    value = document if isinstance(document, bytes) else json.dumps(document).encode()
    return changes_of(layout)(Record(Partition("t", "", 0), 0, key, value))


def values(kind, value, schema, **encoding):
    document = {"op": "u", "before": None, "after": {"id": 1, "x": value}, "source": SOURCE}
    if schema:
        document = {
            "schema": {"fields": [{"field": "after", "fields": [{"field": "x", **schema}]}]},
            "payload": document,
        }
    return read(document, kind, **encoding).event.values


@pytest.mark.parametrize(
    ("kind", "value", "schema", "encoding", "expected"),
    [
        ("decimal", "AeJA", SCALE_2, {}, Decimal("1234.56")),
        ("decimal", "/h3A", SCALE_2, {}, Decimal("-1234.56")),
        ("decimal", 1234.56, SCALE_2, {}, Decimal("1234.56")),
        ("decimal", {"scale": 3, "value": "AeJA"}, None, {}, Decimal("123.456")),
        ("decimal", "1234", {"type": "string"}, {}, Decimal(1234)),
        ("decimal", "1234", None, {"decimals_are_strings": True}, Decimal(1234)),
        ("decimal", "1.10", None, {}, Decimal("1.10")),
        ("decimal", None, SCALE_2, {}, None),
        ("date", 17702, named("Date"), {}, date(2018, 6, 20)),
        ("date", 17702, None, {}, date(2018, 6, 20)),
        ("date", "2018-06-20Z", None, {}, date(2018, 6, 20)),
        ("time", 1529507596945104, named("MicroTimestamp"), {}, MOMENT),
        ("time", 1529507596945104000, named("NanoTimestamp"), {}, MOMENT),
        ("time", 1529507596945, named("Timestamp"), {}, MOMENT.replace(microsecond=945000)),
        ("time", 1529507596945104, None, {"timestamp_unit": "microseconds"}, MOMENT),
        ("time", "2018-06-20T17:13:16.945104+02:00", None, {}, MOMENT),
        ("json", '{"a": 1.10}', None, {}, {"a": Decimal("1.10")}),
        ("boolean", False, None, {}, False),
        ("integer", 2**62, None, {}, 2**62),
    ],
)
def test_each_encoding_is_read_exactly(kind, value, schema, encoding, expected):
    assert repr(values(kind, value, schema, **encoding)) == repr({"x": expected})


@pytest.mark.parametrize(
    ("kind", "value", "schema", "why"),
    [
        ("decimal", "AeJA", None, "may be base64"),
        ("decimal", "1234", None, "may be base64"),
        ("decimal", 1234.56, None, "float"),
        ("decimal", 1234.56, {"type": "double"}, "float"),
        ("decimal", "NAN", {"type": "string"}, "finite"),
        ("decimal", "!", SCALE_2, "not a valid decimal"),
        ("time", 1529507596945, None, "DFO_BOS_TIMESTAMP_UNIT"),
        ("time", 17702, named("Date"), "not a time"),
        ("time", "2018-06-20T17:13:16", None, "no time zone"),
        ("time", "infinity", None, "not a valid time"),
        ("date", 17702, named("MicroTimestamp"), "not a date"),
        ("date", 1529507596945, None, "not a valid date"),
        ("boolean", "false", None, "not a boolean"),
        ("integer", True, None, "not an integer"),
    ],
)
def test_a_value_is_refused_rather_than_guessed(kind, value, schema, why):
    with pytest.raises(InputError, match=f"t.x .*{why}"):
        values(kind, value, schema)


@pytest.mark.parametrize("value", ["__debezium_unavailable_value", "X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ=="])
def test_an_unavailable_value_is_left_out(value):
    assert values("decimal", value, SCALE_2) == {}


@given(st.decimals(-(10**40), 10**40, places=6), st.booleans())
def test_a_row_survives_the_journey(amount, wrapped):
    row = a_deal(buy_amount=amount)
    change = changes_of(SPOTS)(a_change(SPOTS, "c", row, lsn=3, wrapped=wrapped).record()).event
    assert {"id": int(change.id), **change.values} == row


def test_a_delete_takes_its_id_from_the_key():
    key, version, change = read({"op": "d", "before": None, "after": None, "source": SOURCE})
    assert (key, version, change.operation, change.committed_at) == (
        "t:1",
        7,
        "delete",
        MOMENT.replace(microsecond=945000),
    )


def test_tombstones_and_logical_messages_are_passed_over():
    assert changes_of(SPOTS)(a_tombstone(SPOTS, a_deal()).record()) is None
    assert read({"schema": None, "payload": None}) is None
    assert read({"op": "m", "source": SOURCE}) is None


@pytest.mark.parametrize(
    ("document", "why"),
    [
        (b"\x00\x00\x00\x01avro", "Not a Debezium"),
        ([], "Not a Debezium"),
        ({"id": 1, "x": "flattened"}, "Not a Debezium"),
        ({"op": "z", "source": SOURCE}, "Not a Debezium"),
        ({"op": "t", "source": SOURCE}, "truncated"),
        ({"op": "u", "after": {"x": "a"}, "source": {"ts_ms": 1}}, "source.lsn"),
        ({"op": "u", "after": {"y": "a"}, "source": SOURCE}, "no column x"),
    ],
)
def test_a_message_that_cannot_be_applied_says_why(document, why):
    with pytest.raises(InputError, match=why):
        read(document)


def test_an_operator_can_rename_topics_tables_and_columns():
    names = ("spot_deal=fx", "spot_deal.id=pk", "spot_deal.rate = client_rate")
    layout = BosSettings(topic_prefix="live.", names=names).layout(SPOT_DEALS)
    event = a_change(layout, "c", a_deal(), lsn=1)
    assert event.topic == "live.fx" and b'"client_rate"' in event.value and b'"pk"' in event.key
    assert changes_of(layout)(event.record()) == changes_of(SPOTS)(a_change(SPOTS, "c", a_deal(), lsn=1).record())
    with pytest.raises(SettingsError, match=r"spot_deal\.rat="):
        BosSettings(names=("spot_deal.rat=x",))


def test_a_snapshot_row_is_dropped_only_if_an_earlier_batch_has_overtaken_it():
    stale, fresh, before_update, update = (
        changes_of(SPOTS)(a_change(SPOTS, op, a_deal(id=row), lsn=lsn).record()).event
        for op, row, lsn in [("r", 1, 10), ("r", 2, 60), ("r", 3, 10), ("u", 3, 50)]
    )
    with InMemoryConsumerState(FakeClock(MOMENT)).work() as state:
        state.versions.advance({f"spot_deal:{row}": 50 for row in (1, 2, 3)}, {})
        kept = without_stale_snapshots([stale, fresh, before_update, update], state.versions)
    assert kept == [fresh, before_update, update]
