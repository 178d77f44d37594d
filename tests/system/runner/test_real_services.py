import json
import signal
from importlib.resources import files

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, TopicPartition
from jsonschema import Draft202012Validator

from dfo_sandbox.ice import PRODUCTS, Desk, IceServer, differences, expect, generate_book
from tests.system.commands import Dfo, kafka_variables
from tools.services import Kafka


def read_back(servers, topic):
    """Read a whole topic with librdkafka, which shares no code with the publisher."""
    options = {"group.id": topic, "isolation.level": "read_committed", "enable.partition.eof": True}
    with Consumer({"bootstrap.servers": servers, "enable.auto.commit": False, **options}) as consumer:
        unfinished = set(consumer.list_topics(topic, timeout=20).topics[topic].partitions)
        consumer.assign([TopicPartition(topic, number, OFFSET_BEGINNING) for number in unfinished])
        messages = []
        while unfinished:
            message = consumer.poll(30)
            assert message is not None
            if message.error():
                assert message.error().code() == KafkaError._PARTITION_EOF
                unfinished.discard(message.partition())
            else:
                messages.append((message.key().decode(), message.value()))
        return messages


def both_topics(servers, prefix):
    return [[value for _, value in read_back(servers, prefix + name)] for name in ("updates", "failures")]


def validator(name):
    schema = json.loads((files("dfo_trade_engine.events") / "schemas" / f"{name}.v1.json").read_bytes())
    return Draft202012Validator(schema, format_checker=Draft202012Validator.FORMAT_CHECKER)


def test_20000_legs_reach_kafka_exactly_and_once(tmp_path, postgres_url, kafka_servers, topic_prefix):
    book = generate_book(20_000, seed=5, mistakes=0.01, zone="Europe/London")
    with IceServer(book) as ice:
        dfo = Dfo(tmp_path, ice.variables | kafka_variables(kafka_servers, topic_prefix))
        dfo = dfo.given(DFO_DATABASE_URL=postgres_url, DFO_KAFKA_PARTITIONS="")
        assert len(dfo.run("migrate", "--json").json["topics_created"]) == 2
        assert dfo.run("migrate", "--json").json["topics_created"] == []
        first, second = dfo.run("poll", "--json").json, dfo.run("poll", "--json").json
    assert (first["published"], first["failures_opened"], second["delivered"]) == (19_800, 200, 0)

    updates, failures = (read_back(kafka_servers, topic_prefix + name) for name in ("updates", "failures"))
    assert (len(updates), len(failures)) == (19_800, 200)
    assert differences(expect(book), [value for _, value in updates], [value for _, value in failures]) == []

    # Validating every update would take longer than all the rest, so one of each shape stands for the others.
    shapes = {}
    for key, value in updates:
        event = json.loads(value)
        assert key == event["id"]
        leg = event["ice"]
        kind = leg["tradeName"], leg["originatingAction"], event["ebury"]["client"] is None
        shapes[(*kind, leg["instrument"]["instrumentType"], *sorted(leg), *sorted(leg["instrument"]))] = event
    assert {shape[0] for shape in shapes} == set(PRODUCTS)
    update_schema, failure_schema = validator("ice-trade-update"), validator("ice-trade-failure")
    for event in shapes.values():
        update_schema.validate(event)
    for key, value in failures:
        failure_schema.validate(failure := json.loads(value))
        assert key == str(failure["tradeLegId"])


def test_a_poll_goes_over_sasl_ssl_and_keeps_its_secrets(dfo, book, local_kafka, topic_prefix, tmp_path):
    (tmp_path / "secret").write_text(f"{local_kafka.password}\n")
    dfo = dfo.given(
        **kafka_variables(local_kafka.secure_servers, topic_prefix),
        DFO_KAFKA_SECURITY_PROTOCOL="SASL_SSL",
        DFO_KAFKA_CA_FILE=local_kafka.ca_file,
        DFO_KAFKA_USERNAME=local_kafka.admin,
        DFO_KAFKA_PASSWORD_FILE="secret",
    )
    dfo.run("migrate")
    logged = dfo.run("poll", "--verbose").stderr
    assert differences(expect(book), *both_topics(local_kafka.servers, topic_prefix)) == []
    assert not [text for text in (local_kafka.password, "s3cret", "EBFX") if text in logged]

    refused = dfo.given(DFO_KAFKA_PASSWORD_FILE="", DFO_KAFKA_PASSWORD="s3cret-wrong").run("poll", status=2)
    assert "login" in refused.complaint and "s3cret" not in refused.stderr


def test_sigterm_ends_a_run_whose_broker_has_gone_and_nothing_is_lost(dfo, book, start_service, topic_prefix):
    kafka = start_service(Kafka())
    dfo = dfo.given(**kafka_variables(kafka.servers, topic_prefix), DFO_POLL_INTERVAL_SECONDS="0.2")
    dfo.run("migrate")
    dfo.run("poll")
    with dfo.given(DFO_KAFKA_DEADLINE_SECONDS="2").start("run") as run:
        run.wait_for("Read ")
        kafka.kill()
        Desk(book).amend()
        run.wait_for("did not answer")
        assert run.finish(signal.SIGTERM, within=30).status == 0
    kafka.start()
    assert dfo.run("poll", "--json").json["delivered"] == 1
    assert differences(expect(book), *both_topics(kafka.servers, topic_prefix)) == []


def test_the_demo_repeats_on_real_services(tmp_path, postgres_url, kafka_servers):
    for _ in range(2):
        told = Dfo(tmp_path, {}).run("demo", "--kafka", kafka_servers, "--database", postgres_url).stdout
        assert "500 published" in told and "no differences" in told
    assert "Updates:   dfo-demo." in told
    assert not list(tmp_path.glob("dfo-demo/*.jsonl"))
