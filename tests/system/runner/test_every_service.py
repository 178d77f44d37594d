"""Every service starts, reports and stops in the same way, and has the same verbs."""

import re
import signal
from contextlib import ExitStack

import pytest

from dfo_postgres import SqlConsumerState
from dfo_runner import Settings, open_engine
from dfo_sandbox.arm import ArmServer
from tests.system.scraping import probes, scrape, url_of
from tests.waiting import eventually
from tools.services import free_port

SERVICES = ("run", "notify", "translate", "treasury entities", "treasury service", "treasury gateway", "regulatory run")


@pytest.fixture
def everything(dfo, tmp_path):
    """The settings of every service, and a database that has no tables yet."""
    with ArmServer() as arm:
        yield dfo.given(
            **arm.variables,
            DFO_DATABASE_URL=f"sqlite:///{tmp_path / 'new.sqlite'}",
            DFO_NOTIFY_TO="support@example.com",
            DFO_SMTP_HOST="127.0.0.1",
            DFO_SMTP_PORT=free_port(),
            DFO_SMTP_SENDER="dfo@example.com",
            DFO_TREASURY_START="2024-01-01",
            DFO_QUANTUM_SHADOW_DIR=tmp_path / "shadow",
        )


@pytest.mark.parametrize("service", SERVICES)
def test_a_service_waits_for_its_tables_and_then_serves_the_databases_metrics(everything, service):
    assert "dfo migrate" in everything.run(*service.split(), "--once", status=1).complaint
    with everything.start(*service.split(), "--json") as running:
        url = url_of(running)
        running.wait_for("Trying again")
        assert probes(url) == [200, 503]
        everything.run("migrate", "feed", "support", "trades", "treasury", "regulatory")
        eventually(lambda: probes(url) == [200, 200])
        sources = {key[-1]: value for key, value in scrape(url).items() if key[0] == "dfo_source_up"}
        assert sources["database"] == 1 and set(sources.values()) == {1}
        ended = running.finish(signal.SIGTERM)
    assert ended.status == 0 and ended.json


def test_a_services_status_shows_its_own_stream(dfo):
    dfo.run("migrate", "feed", "trades")
    assert "knows no stream" in dfo.run("translate", "status").stdout
    dfo.run("poll")
    dfo.run("translate", "--once")
    [stream] = dfo.run("translate", "status", "--json").json["streams"]
    assert (stream["delivered"], stream["outbox"]) == (147, 0)
    assert re.search("Options go after `status`", dfo.run("translate", "--json", "status", status=2).stderr)


def test_who_and_why_are_logged_before_anything_is_sent(dfo):
    dfo.run("poll")
    first, *_ = dfo.run("republish", "--by", "operations", "--why", "The topic was lost.").logs
    assert first["message"] == "`dfo republish`, by operations: The topic was lost."
    assert (first["by"], first["why"]) == ("operations", "The topic was lost.")


@pytest.mark.parametrize(("service", "stream"), [("translate", "trades"), ("treasury service", "treasury")])
def test_a_recovery_waits_for_the_running_service_to_stop(everything, service, stream):
    everything.run("migrate", "trades", "treasury")
    restore = (*service.split(), "restore", "--json")
    with open_engine(Settings(everything.environment)) as engine, ExitStack() as holding:
        holding.enter_context(SqlConsumerState(engine, stream).lease())
        assert f"Stop `dfo {service}` first" in everything.run(*restore, "--wait", "0", status=1).complaint
        with everything.start(*restore) as waiting:
            waiting.wait_for("Waiting up to 120 s")
            holding.close()
            assert waiting.finish().json == {"messages": 0}
