"""`dfo run`."""

from dfo_ice.settings import IceSettings
from dfo_runner.cli.progress import Meter
from dfo_runner.cli.session import Session, command
from dfo_runner.feed.console import watched_feed
from dfo_runner.feed.monitoring import PollCounts, reporting_to
from dfo_runner.feed.wiring import keep_polling, log_report
from dfo_runner.monitoring.monitor import open_monitor
from dfo_runner.monitoring.stored import watch_database
from dfo_runner.wiring import open_engine
from dfo_trade_engine.feed.feed import Report


@command
def run(session: Session) -> None:
    """It polls at once and then every DFO_POLL_INTERVAL_SECONDS, and tries a failed poll again sooner."""
    meter, counts = Meter(), PollCounts()
    throttling = session.settings.value(IceSettings, "retry_seconds")
    with (
        watched_feed(session, meter) as feed,
        open_engine(session.settings) as engine,
        open_monitor(session.settings, "run", patience_seconds=throttling) as monitor,
    ):
        watch_database(monitor, session.settings, engine)
        monitor.add("polls", counts.readings)

        def on_report(report: Report) -> None:
            meter.close()
            counts.add(report)
            log_report(report)

        keep_polling(reporting_to(monitor.health, feed), session.stop, on_report, around=monitor.health.turn)
