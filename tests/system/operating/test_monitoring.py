import re
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from dfo_runner import consuming
from dfo_runner.monitoring.health import Health
from dfo_runner.monitoring.monitor import open_monitor, reading
from dfo_runner.settings import Settings
from dfo_sandbox.ice import Reply
from dfo_trade_engine.consuming.records import events_of
from dfo_trade_engine.delivery.errors import LeaseHeldError
from dfo_trade_engine.errors import SettingsError, StorageError
from dfo_trade_engine.events.ice_trade_update import IceTradeUpdate
from tests.snippets import run_snippet
from tests.system.scraping import probes, scrape, url_of
from tests.waiting import eventually


def test_only_a_silent_turn_counts_as_stuck():
    now = [0]
    health = Health(10, lambda: now[0])
    assert (health.why_not_alive(), health.why_not_ready()) == (None, "starting")
    with health.turn():
        now[0] = 9
        health.succeeded()
        now[0] = 18
        assert health.why_not_ready() is None
        now[0] = 20
        assert health.why_not_alive() == health.why_not_ready() == "stuck for 11 s"
    now[0] = 10_000
    assert health.why_not_ready() is None


def test_a_standby_is_ready():
    health = Health(10)
    with suppress(LeaseHeldError), health.turn():
        raise LeaseHeldError
    assert health.standing_by and health.why_not_ready() is None and not health.errors


def test_an_ice_outage_leaves_a_poller_alive_and_a_scheduled_feed_has_a_monitor(dfo, poll_once, ice):
    poll_once()
    with dfo.given(DFO_POLL_INTERVAL_SECONDS="0.3").start("run") as poller, dfo.start("monitor") as monitor:
        url = url_of(poller)
        assert url.startswith("http://127.0.0.1:") and url != url_of(monitor)
        eventually(lambda: scrape(url).get(("dfo_feed_polls_total",)))
        assert probes(url) == probes(url_of(monitor)) == [200, 200]
        ice.script("SearchTrades", Reply.html_page(), times=1_000)
        eventually(lambda: probes(url) == [200, 503])
        assert scrape(url)["dfo_errors_total", "run", "IceError"] >= 1
        for metrics in (scrape(url), scrape(url_of(monitor))):
            assert (metrics["dfo_feed_goal_met",], metrics["dfo_outbox_delivered_total", "ice-feed"]) == (1, 150)
        assert poller.finish(signal.SIGTERM).status == monitor.finish(signal.SIGTERM).status == 0


def test_every_consumer_is_monitored_and_a_stuck_handler_fails_liveness(variables, poll_once, caplog):
    poll_once()
    settings = Settings(variables | {"DFO_MONITOR_STALL_SECONDS": "1"})
    consuming.migrate(settings)
    caplog.set_level("INFO")
    stop, unstuck = threading.Event(), threading.Event()
    readers = {"ebury.dfo.ice-trade-updates": events_of(IceTradeUpdate)}
    gauges = run_snippet("docs/guides/monitoring.md", "Metrics of your own", count_open_cases=lambda: 7)["gauges"]
    with (
        consuming.open_consumer(settings, "cases", readers, lambda *_: unstuck.wait(), gauges=gauges) as service,
        ThreadPoolExecutor(1) as pool,
    ):
        running = pool.submit(service.run, stop=stop)
        try:
            url = eventually(lambda: re.search(r"Metrics are at (\S+)/metrics", caplog.text))[1]
            eventually(lambda: probes(url) == [503, 503])
            unstuck.set()
            eventually(lambda: probes(url) == [200, 200])
            metrics = scrape(url)
        finally:
            unstuck.set()
            stop.set()
        running.result()
    assert metrics["dfo_consumer_messages_total", "handled", "cases"] == 150
    assert metrics["dfo_cases_open", "london"] == 7


def test_a_source_that_fails_hides_no_other():
    def broken():
        yield reading("dfo_half", "Never shown.", 1)
        raise StorageError("The database is down.")

    with open_monitor(Settings({}), "test") as monitor:
        monitor.add("broken", broken)
        monitor.add("sound", lambda: [reading("dfo_books", "Books.", 2, name='a"\nb')])
        metrics = scrape(monitor.url)
    assert (metrics["dfo_source_up", "test", "broken"], metrics["dfo_books", 'a"\nb']) == (0, 2)
    assert ("dfo_half",) not in metrics


def test_a_port_in_use_names_its_setting():
    with open_monitor(Settings({}), "first") as first:
        settings = Settings({"DFO_MONITOR_PORT": first.url.rpartition(":")[2]})
        with pytest.raises(SettingsError, match="DFO_MONITOR_PORT"), open_monitor(settings, "second"):
            pass
