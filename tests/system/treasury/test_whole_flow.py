"""The three processes on real Kafka, Postgres and sshd, killed as they work, while owners change."""

from contextlib import ExitStack, contextmanager
from random import Random

import psycopg
from attrs import asdict

from dfo_demo.bos import BOS_VARIABLES, input_topics, messages_of, send
from dfo_quantum.settings import PLACEHOLDER_LAYOUT
from dfo_runner.settings import Settings
from dfo_runner.treasury import migrate
from dfo_runner.wiring import migrate_context, open_publisher, system_clock
from dfo_sandbox.bos import Bos, differences, instruments
from dfo_sandbox.quantum import Quantum
from dfo_trade_engine.events.topics import Topics
from tests.proof.campaign.processes import Worker, wait_until
from tests.system.commands import Dfo, kafka_variables
from tests.system.treasury.pipeline import BUILT
from tools.services.sshd import Sshd


def test_kills_during_upload_and_changes_of_owner_lose_and_repeat_nothing(
    tmp_path, kafka_servers, topic_prefix, postgres_url, start_service
):
    quantum, layout = Quantum(tmp_path / "quantum"), tmp_path / "layout.toml"
    layout.write_text(PLACEHOLDER_LAYOUT.read_text().replace("1_000_000", "1_000"))
    variables = {
        **BOS_VARIABLES,
        **kafka_variables(kafka_servers, topic_prefix),
        **{f"DFO_TOPICS_{name.upper()}": topic_prefix + name for name in asdict(Topics())},
        **start_service(Sshd()).variables(quantum.folder),
        "DFO_DATABASE_URL": postgres_url,
        "DFO_KAFKA_PARTITIONS": "2",
        "DFO_KAFKA_OPTIONS": '{"session_timeout_ms": 6000}',
        "DFO_BOS_TOPIC_PREFIX": topic_prefix,
        "DFO_TREASURY_START": "2024-01-01",
        "DFO_TREASURY_STREAM": f"{topic_prefix}treasury",
        "DFO_ENTITIES_STREAM": f"{topic_prefix}entities",
        "DFO_QUANTUM_MODE": "live",
        "DFO_QUANTUM_CUT_OVER": "2024-01-01",
        "DFO_QUANTUM_LAYOUT": str(layout),
        "DFO_QUANTUM_INTERVAL_SECONDS": "0.1",
        "DFO_QUANTUM_LEASE_SECONDS": "2",
    }
    dfo, settings, bos, random = Dfo(tmp_path, variables), Settings(variables), Bos(system_clock), Random(1)
    migrate(settings)
    migrate_context(settings, "treasury", input_topics(settings))

    def work(deeds, *, serialise=True):
        for _ in range(deeds):
            bos.do_something(random)
        if serialise:
            bos.serialise()
        send(publisher, messages_of(bos, settings))

    def switch(owner):
        dfo.run("treasury", "switch", *BUILT, "--to", owner, "--by", "treasury-ops", "--why", "A rehearsal.")

    def has_converged():
        for worker in workers:
            worker.require_alive()
        quantum.import_files()
        assert not quantum.rejections
        return not differences(instruments(bos), quantum)

    with ExitStack() as stack:
        publisher = stack.enter_context(open_publisher(settings))
        workers = [
            stack.enter_context(Worker(dfo, "treasury", name, log=tmp_path / f"{name}.log"))
            for name in ("entities", "service", "gateway")
        ]
        *_, gateway = workers
        with killed_while_uploading(gateway, quantum, postgres_url, "fixed"):
            work(200)
            work(50, serialise=False)
        switch("service")
        with killed_while_uploading(gateway, quantum, postgres_url, "staged"):
            work(100)
            work(50, serialise=False)
        switch("bos")
        work(100)
        wait_until(has_converged, "Quantum to match BOS")
        wait_until(lambda: not dfo.run("treasury", "status", "--json").json["waiting"], "the gate to empty")
        for worker in workers:
            worker.stop()

    quantum.import_files()
    assert differences(instruments(bos), quantum) == []
    assert len(quantum.imported) == len(set(quantum.imported)) > 150
    assert "EBPCLI" not in "".join(worker.log.read_text() for worker in workers)


@contextmanager
def killed_while_uploading(gateway, quantum, database_url, state):
    """Kill it with a file written and not yet recorded (`fixed`), or renamed and not yet recorded (`staged`)."""
    with psycopg.connect(database_url, autocommit=True) as database:
        database.execute(
            f"""
            CREATE OR REPLACE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS
            'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NEW; END';
            SELECT pg_advisory_lock(1);
            CREATE OR REPLACE TRIGGER stall BEFORE UPDATE ON dfo_quantum_files
            FOR EACH ROW WHEN (OLD.state = '{state}') EXECUTE FUNCTION stall()
            """
        )
        yield
        blocked = "SELECT count(*) FROM pg_stat_activity WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))"
        wait_until(lambda: database.execute(blocked).fetchone()[0], f"an upload to be {state}")
        gateway.kill()
    quantum.import_files()
    gateway.start()
