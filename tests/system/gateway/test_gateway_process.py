"""The real `dfo treasury` process."""

import random
import re
import signal
import time
from contextlib import closing

import httpx

from dfo_kafka.cluster import Cluster
from dfo_runner.wiring import destination, open_publisher
from dfo_trade_engine.delivery.messages import Lease, Message
from dfo_trade_engine.events.codec import encode
from dfo_trade_engine.testing.instruments import an_instrument
from tests.system.commands import PATIENCE_SECONDS, kafka_variables
from tests.system.gateway.rig import LIVE, Rig, chains


def test_kills_during_uploads_lose_and_double_nothing(tmp_path, sshd, postgres_url, kafka_servers, topic_prefix):
    topic, instruments, chance = f"{topic_prefix}quantum", chains(150), random.Random(1)
    variables = kafka_variables(kafka_servers, topic_prefix) | sshd.variables(tmp_path / "quantum") | LIVE
    variables |= {"DFO_TOPICS_QUANTUM_OUTGOING": topic, "DFO_TOPICS_BROKER_DEAL_ENTITIES": f"{topic_prefix}entities"}
    variables |= {"DFO_DATABASE_URL": postgres_url, "DFO_QUANTUM_LEASE_SECONDS": "1"}
    rig = Rig(tmp_path, **variables)
    rig.edit_layout("1_000_000", "400")
    with closing(Cluster(destination(rig.settings))) as cluster:
        partitions, _, config = cluster.layout(topic)
    assert (partitions, config["cleanup.policy"], config["retention.ms"]) == (1, "delete", "-1")
    with open_publisher(rig.settings) as publisher, publisher.claim(Lease(stream="test", fence=1)):
        for run in (instruments[:300], instruments[200:]):
            publisher.publish([Message(topic, each.idempotency_key, encode(each)) for each in run])
    with rig.open(uploads=False) as intake:
        intake.run(once=True)

    # Kafka would keep each killed member's partition for ten seconds, so the rest goes on from an empty folder.
    dfo = rig.dfo.given(DFO_KAFKA_BOOTSTRAP_SERVERS="", DFO_OUTPUT_DIR=tmp_path / "out")
    for kill in range(4):
        with dfo.start("treasury", "gateway", "--once") as running:
            running.wait_for("Uploaded")
            deadline = time.monotonic() + PATIENCE_SECONDS
            # Either as a temporary file appears, or as Quantum takes one that has just been renamed.
            while not (rig.quantum.import_files() == 1 if kill % 2 else any(rig.quantum.folder.glob(".*live*part"))):
                assert time.monotonic() < deadline and running.process.poll() is None
            time.sleep(chance.uniform(0, 0.002))
            assert running.finish(signal.SIGKILL).status == -signal.SIGKILL
        rig.quantum.import_files()
    assert len(rig.quantum.imported) < len(instruments)
    dfo.run("treasury", "gateway", "--once")
    rig.quantum.import_files()
    assert rig.quantum.imported == [each.idempotency_key for each in instruments]
    assert (rig.quantum.rejections, rig.quantum.double_imports) == ([], 0)


def test_an_operator_sees_a_failure_and_retries_it_while_the_gateway_runs(tmp_path, sshd):
    rig = Rig(tmp_path, **sshd.variables(tmp_path / "quantum"), **LIVE)
    rig.send(an_instrument("dealSet:A", fields={"name": "Secret Client"}))
    dfo = rig.dfo.given(DFO_QUANTUM_INTERVAL_SECONDS=0.1, DFO_MONITOR_PORT=0, DFO_MONITOR_HOST="127.0.0.1")
    with dfo.start("treasury", "gateway") as running:
        running.wait_for("Uploaded")
        rig.quantum.refuse.add("DEALSET:A")
        rig.quantum.import_files()
        running.wait_for("Quantum refused")
        [file] = dfo.run("treasury", "files", "--json").json["files"]
        url = re.search(r"http://\S+/metrics", running.stderr.read_text())[0]
        assert 'dfo_quantum_files{mode="live",state="failed"} 1.0' in httpx.get(url, trust_env=False).text
        rig.quantum.refuse.clear()
        dfo.run("treasury", "retry", file["name"])
        running.wait_for("Uploaded", 2)
        outcome = running.finish(signal.SIGTERM)
    rig.quantum.import_files()
    assert (outcome.status, rig.quantum.imported) == (0, ["dealSet:A:create"])
    assert "Secret" not in outcome.stderr
    assert "Only a failed file" in dfo.run("treasury", "retry", file["name"], status=2).complaint


def test_compare_names_the_record_and_the_field_that_differ(tmp_path):
    rig = Rig(tmp_path)
    rig.deliver(*chains(2))
    [ours] = (tmp_path / "shadow").glob("*.qxt")
    (tmp_path / "legacy").mkdir()
    (tmp_path / "legacy" / "a.qxt").write_bytes(ours.read_bytes().replace(b"2.00", b"2.01", 1))
    assert rig.dfo.run("treasury", "compare", "legacy", status=1).stdout.splitlines() == [
        f"fxDeal:0 differs at {ours.name}:3 and a.qxt:3; amount: ours '2.00', legacy '2.01'",
        "Records that match: 3. Records that do not: 1.",
    ]
