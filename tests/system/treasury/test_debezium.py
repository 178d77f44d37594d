"""Real Debezium streams a Postgres that stands in for BOS, through Kafka, to `BrokerDealEburyEntity`."""

import json
import time
from contextlib import closing
from datetime import UTC, date, datetime
from decimal import Decimal

import psycopg
import pytest
from kafka import KafkaAdminClient

from dfo_debezium import BosSettings, Table, changes_of
from dfo_debezium.bos import ALLOCATIONS, BROKER_DEALS, CLIENTS, TRADES
from dfo_kafka.settings import KafkaSettings
from dfo_kafka.source import KafkaSource
from dfo_trade_engine.errors import InputError
from tests.system.commands import PATIENCE_SECONDS, Dfo, kafka_variables
from tools.services.debezium import Debezium, LogicalPostgres

TYPES = {"text": "text", "decimal": "numeric(20, 6)", "date": "date", "time": "timestamptz", "boolean": "boolean"}
TABLES = (*TRADES, CLIENTS, BROKER_DEALS, ALLOCATIONS)
DEAL = (
    "INSERT INTO broker_deal VALUES "
    "({}, 'Citi', 'GBP', 12345678901234.56, 'USD', 316250, 1.265, '2024-03-04', '2024-09-06', 'S1', {}, now())"
)
BEFORE = f"""
    INSERT INTO client VALUES ('OLD', 'EPBE-BE');
    INSERT INTO forward_deal (id, client_id, created_at) VALUES (1, 'OLD', '2022-05-01 10:00+02');
    {DEAL.format(1, "false")};
    INSERT INTO broker_deal_allocation VALUES (1, '1', 'drawdown', '1', now());
"""
AFTER = [
    "INSERT INTO drawdown (id, client_id, created_at, forward_id) VALUES (1, 'OLD', now(), '1')",
    "INSERT INTO client VALUES ('NEW', 'EPUK-CA');"
    "INSERT INTO spot_deal (id, client_id, created_at) VALUES (1, 'NEW', now())",
    "UPDATE client SET branch = 'EPBE-FR' WHERE id = 'OLD'",
    "INSERT INTO spot_deal (id, client_id, created_at) VALUES (2, 'OLD', now())",
    *(DEAL.format(number, number == 4) for number in range(2, 7)),
    "INSERT INTO broker_deal_allocation VALUES (2, '2', 'spot_deal', '1', now()), (3, '2', 'spot_deal', '2', now()),"
    "(4, '3', 'spot_deal', '2', now()), (5, '4', 'spot_deal', '2', now())",
    "DELETE FROM broker_deal_allocation WHERE id = 3",
    "DELETE FROM broker_deal WHERE id = 5",
]
EXPECTED = {
    "1": ("EBU LP", "EPUK-ES"),
    "2": ("EBU LP", "EPUK-CA"),
    "3": ("EBU LP", "EPBE-FR"),
    "4": ("EPUK", "EPUK-UK"),
    "5": (None, None),
    "6": ("EPUK", "EPUK-UK"),
}

MOMENT = datetime(2024, 3, 4, 9, 15, 1, 123456, tzinfo=UTC)
LONG = "long " * 2_000
SAMPLES = {
    "scaled": ("numeric(30, 2)", "decimal", Decimal("-12345678901234567.80")),
    "free": ("numeric", "decimal", Decimal("0.00000012")),
    "day": ("date", "date", date(1969, 12, 31)),
    "zoned": ("timestamptz", "time", MOMENT),
    "zoneless": ("timestamp", "time", MOMENT),
    "millis": ("timestamp(3)", "time", MOMENT.replace(microsecond=123_000)),
    "flag": ("boolean", "boolean", True),
    "number": ("bigint", "integer", 2**63 - 1),
    "document": ("jsonb", "json", {"rate": Decimal("1.10")}),
    "absent": ("text", "text", None),
    "toasted": ("text", "text", LONG),
}
SAMPLE = Table(name="sample", columns={name: kind for name, (_, kind, _) in SAMPLES.items()})
SAMPLE_CHANGES = [
    "UPDATE sample SET flag = false",
    "UPDATE sample SET id = 2",
    "DELETE FROM sample",
]
BARE = {
    "table.include.list": "public.sample",
    "decimal.handling.mode": "string",
    **{f"{part}.converter": "org.apache.kafka.connect.json.JsonConverter" for part in ("key", "value")},
    **{f"{part}.converter.schemas.enable": "false" for part in ("key", "value")},
}


def create_bos(bos):
    for table in TABLES:
        columns = ", ".join(f"{name} {TYPES[kind]}" for name, kind in table.columns.items())
        bos.execute(f"CREATE TABLE {table.name} (id {'text' if table is CLIENTS else 'bigint'} PRIMARY KEY, {columns})")
    bos.execute(BEFORE)
    columns = ", ".join(f"{name} {column}" for name, (column, _, _) in SAMPLES.items())
    bos.execute(f"SET timezone = 'UTC'; CREATE TABLE sample (id int PRIMARY KEY, {columns})")
    bos.execute("ALTER TABLE sample ALTER toasted SET STORAGE EXTERNAL")
    values = ['{"rate": 1.10}' if kind == "json" else value for _, kind, value in SAMPLES.values()]
    bos.execute(f"INSERT INTO sample VALUES (1{', %s' * len(values)})", values)


def read_until(servers, topic, enough):
    records, deadline = [], time.monotonic() + PATIENCE_SECONDS
    with closing(KafkaSource(KafkaSettings(bootstrap_servers=servers), [topic], f"{topic}.test")) as source:
        while not enough(records):
            assert time.monotonic() < deadline, records
            records += source.poll(lambda partitions: dict.fromkeys(partitions, 0), 100, 0.2)
    return records


def check_samples(servers, settings, table, started):
    layout = settings.layout(table)
    records = read_until(servers, layout.topic, lambda records: len(records) >= 7)
    read = [changes_of(layout, tombstones=True)(record) for record in records]
    snapshot, update, *_ = changes = [each.event for each in read]
    assert [(change.operation, change.id) for change in changes] == [
        *[("snapshot", "1"), ("update", "1"), ("delete", "1"), ("delete", "1")],
        *[("create", "2"), ("delete", "2"), ("delete", "2")],
    ]
    expected = {name: SAMPLES[name][2] for name in table.columns}
    assert repr(snapshot.values) == repr(expected)
    assert update.values == {name: value for name, value in expected.items() if name != "toasted"} | {"flag": False}
    assert started <= snapshot.committed_at <= update.committed_at <= datetime.now(UTC)
    assert update.position < changes[2].position < changes[5].position
    return records


def entities_in(records):
    events = [json.loads(record.value) for record in records]
    return {event["id"]: (event["entity"], event["branch"]) for event in events}


def test_debezium_streams_bos_to_entities(start_service, kafka_servers, topic_prefix, postgres_url, tmp_path):
    full, bare, output = (f"{topic_prefix}{name}" for name in ("bos", "bare", "entities"))
    settings = BosSettings(topic_prefix=f"{full}.public.")
    bare_settings = BosSettings(
        topic_prefix=f"{bare}.public.", decimals_are_strings=True, timestamp_unit="microseconds"
    )
    topics = [*(settings.layout(table).topic for table in (*TABLES, SAMPLE)), bare_settings.layout(SAMPLE).topic]
    with closing(KafkaAdminClient(bootstrap_servers=kafka_servers)) as admin:
        admin.create_topics({topic: {"num_partitions": 1, "replication_factor": 1} for topic in topics})
    dfo = Dfo(tmp_path, kafka_variables(kafka_servers, topic_prefix)).given(
        DFO_DATABASE_URL=postgres_url,
        DFO_BOS_TOPIC_PREFIX=settings.topic_prefix,
        DFO_TOPICS_BROKER_DEAL_ENTITIES=output,
        DFO_TOPICS_QUANTUM_OUTGOING=f"{topic_prefix}outgoing",
        DFO_ENTITIES_STREAM=f"{topic_prefix}treasury-entities",
    )
    (tmp_path / "history.csv").write_text(
        "client_id,branch,valid_from\nOLD,EPUK-ES,2020-01-01\nOLD,EPBE-BE,2023-01-01\n"
    )
    dfo.run("migrate", "treasury")
    dfo.run("treasury", "import-history", "history.csv")

    postgres, started = start_service(LogicalPostgres()), datetime.now(UTC)
    with psycopg.connect(postgres.url, autocommit=True) as bos:
        create_bos(bos)
        start_service(Debezium(kafka_servers, postgres, {full: {}, bare: BARE}))
        with dfo.start("treasury", "entities", "--json") as running:
            for statement in (*AFTER, *SAMPLE_CHANGES):
                bos.execute(statement)
            events = read_until(kafka_servers, output, lambda records: entities_in(records) == EXPECTED)
            assert running.finish(15).json["held"] == 0
    assert {json.loads(record.value)["terms"]["buyAmount"] for record in events} == {"12345678901234.560000"}

    check_samples(kafka_servers, settings, SAMPLE, started)
    # With no schema, one unit is all that can be vouched for.
    in_microseconds = Table(name="sample", columns={n: kind for n, kind in SAMPLE.columns.items() if n != "millis"})
    [first, *_] = check_samples(kafka_servers, bare_settings, in_microseconds, started)
    with pytest.raises(InputError, match="DFO_BOS_TIMESTAMP_UNIT"):
        changes_of(BosSettings(decimals_are_strings=True).layout(SAMPLE))(first)
