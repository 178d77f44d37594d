"""`dfo status`, each service's `status`, and `dfo monitor`."""

from collections.abc import Collection, Iterator
from datetime import datetime, timedelta

from attrs import asdict

from dfo_runner.cli.output import Result
from dfo_runner.cli.session import Session, command, reporting
from dfo_runner.monitoring.settings import MonitorSettings
from dfo_runner.settings import Settings
from dfo_runner.wiring import open_engine
from dfo_trade_engine.operations.status import FeedStatus, StreamStatus, Timeliness, timeliness
from dfo_trade_engine.wording import count
lazy from dfo_postgres.status import SqlStatus
lazy from dfo_runner.runtime.service import Service
lazy from dfo_runner.runtime.tasks import Task

_MOST_ALERTS = 10
_UNITS = (("d", 86_400), ("h", 3_600), ("min", 60))


@reporting
def status(session: Session) -> Result:
    """It needs only the database, and exits with 1 if edits are not published within DFO_MONITOR_GOAL_SECONDS."""
    goal = timedelta(seconds=session.settings.value(MonitorSettings, "goal_seconds"))
    with open_engine(session.settings) as engine:
        found = SqlStatus(engine).read()
    feed, lines, document = found.feed, ["This database holds no feed."], None
    judged = timeliness(feed, found.now, goal) if feed else None
    if feed and judged:
        lines, document = list(_feed_lines(feed, judged, found.now, goal)), _feed_document(feed, judged, goal)
    return Result(
        {"now": found.now, "feed": document, "streams": [asdict(stream) for stream in found.streams]},
        *lines,
        *(line for stream in found.streams for line in _stream_lines(stream, found.now)),
        status=int(bool(judged and judged.missed)),
    )


def status_of(settings: Settings, names: Collection[str]) -> Result:
    with open_engine(settings) as engine:
        found = SqlStatus(engine).read()
    streams = [stream for stream in found.streams if stream.name in names]
    lines = [line for stream in streams for line in _stream_lines(stream, found.now)][1:]
    unknown = f"This database knows no stream named {' or '.join(names)}."
    return Result({"now": found.now, "streams": [asdict(stream) for stream in streams]}, *(lines or [unknown]))


@command
def monitor(session: Session) -> None:
    """For a feed that a scheduler runs, whose polls end before they can be scraped. It needs only the database."""
    idle = Task(turn=lambda _: None, interval_seconds=3_600)
    service = Service(name="monitor", main=idle, result=lambda: None, settings=session.settings, monitored=True)
    service.run(stop=session.stop)


def _feed_document(feed: FeedStatus, judged: Timeliness, goal: timedelta) -> dict[str, object]:
    progress = feed.progress
    return {
        "goal_met": not judged.missed,
        "goal_seconds": goal.total_seconds(),
        "missed_because": judged.missed,
        "lag_seconds": None if judged.lag is None else judged.lag.total_seconds(),
        "source": progress.source,
        "cursor": progress.cursor,
        "polled_at": progress.polled_at,
        "open_failures": feed.open_failures,
        "sweep_under_way": progress.sweep and asdict(progress.sweep),
        "sweep_due": progress.sweep_due,
        "reconcile_due": progress.reconcile_due,
    }


def _feed_lines(feed: FeedStatus, judged: Timeliness, now: datetime, goal: timedelta) -> Iterator[str]:
    progress = feed.progress
    yield f"The goal of {_length(goal)} is " + (f"MISSED. {judged.missed}" if judged.missed else "met.")
    yield _row("Lag", "unknown" if judged.lag is None else _length(judged.lag))
    yield _row("ICE", progress.source or "none yet")
    yield _row("Last poll", _when(progress.polled_at, now))
    yield _row("Cursor", _when(progress.cursor, now))
    yield _row("Failures", f"{feed.open_failures:,} open")
    for name, due, fetches_all in (("Sweep", progress.sweep_due, False), ("Reconcile", progress.reconcile_due, True)):
        if progress.sweep and progress.sweep.fetches_all == fetches_all:
            yield _row(name, f"under way since {_when(progress.sweep.started_at, now)}")
        else:
            yield _row(name, f"due {_when(due, now)}" if due else "not yet due")


def _stream_lines(stream: StreamStatus, now: datetime) -> Iterator[str]:
    yield ""
    yield f"Stream {stream.name}"
    yield _row("Lease", f"held until {_when(stream.lease_expires_at, now)}" if stream.lease_expires_at else "free")
    yield _row("Outbox", f"{count(stream.outbox, 'message')} undelivered" if stream.outbox else "empty")
    yield _row("Held", ", ".join(f"{number:,} {kind}" for kind, number in sorted(stream.held.items())) or "nothing")
    for alert in stream.alerts[:_MOST_ALERTS]:
        yield _row("Alert", f"{alert.kind}, for {_length(now - alert.since)}: {alert.message}")
    if (more := len(stream.alerts) - _MOST_ALERTS) > 0:
        yield _row("Alert", f"and {more:,} more, which --json lists")


def _row(label: str, words: str) -> str:
    return f"  {label:<10} {words}"


def _when(moment: datetime | None, now: datetime) -> str:
    if moment is None:
        return "none yet"
    distance = f"in {_length(moment - now)}" if moment > now else f"{_length(now - moment)} ago"
    return f"{moment:%Y-%m-%d %H:%M:%S} UTC ({distance})"


def _length(span: timedelta) -> str:
    seconds = abs(span.total_seconds())
    unit, size = next(((unit, size) for unit, size in _UNITS if seconds >= 2 * size), ("s", 1))
    return f"{seconds / size:.0f} {unit}"
