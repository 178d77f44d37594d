"""`dfo monitor`."""

from dfo_runner.cli.session import Session, command
from dfo_runner.monitoring.monitor import open_monitor
from dfo_runner.monitoring.stored import watch_database
from dfo_runner.wiring import open_engine


@command
def monitor(session: Session) -> None:
    """For a feed that a scheduler runs, whose polls end before they can be scraped. It needs only the database."""
    settings, stop = session.settings, session.stop
    with open_engine(settings) as engine, open_monitor(settings, "monitor") as served:
        watch_database(served, settings, engine)
        with served.health.turn():
            pass  # It has no work but to be scraped, so it is ready at once.
        stop.wait()
