"""What the feed's commands share: a feed that shows its progress, and its results in words."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager

from attrs import asdict, evolve

from dfo_runner.cli.output import say, say_json, show
from dfo_runner.cli.progress import Meter
from dfo_runner.cli.session import Session
from dfo_runner.feed.wiring import open_feed
from dfo_runner.feed.wording import describe, summary
from dfo_runner.looping import when_lease_is_free
from dfo_runner.stages import in_process, in_thread
from dfo_trade_engine.errors import DfoError
from dfo_trade_engine.events.codec import encode
from dfo_trade_engine.events.ice_trade_failure import IceTradeFailure
from dfo_trade_engine.events.ice_trade_update import IceTradeUpdate
from dfo_trade_engine.feed.feed import Feed, Report, Step
from dfo_trade_engine.wording import count


@contextmanager
def watched_feed(session: Session, meter: Meter | None = None) -> Iterator[Feed]:
    shown = meter or Meter()

    def on_step(step: Step) -> None:
        shown.update(step.job, step.done, step.total, step.reached)

    with closing(shown), open_feed(session.settings, stop=session.stop, on_step=on_step) as feed:
        yield evolve(feed, search_stage=in_thread, mapping_stage=in_process)


def operate[T](session: Session, use_case: Callable[[Feed], T], wait: int) -> T:
    """Run an operator's use case, after any poll that is under way."""
    with watched_feed(session) as feed:
        return when_lease_is_free(lambda: use_case(feed), wait, session.stop)


def show_report(report: Report, *, as_json: bool) -> None:
    show(asdict(report), summary(report), *(f"Alert: {alert}" for alert in report.alerts), as_json=as_json)


def show_whole_job(report: Report, *, as_json: bool) -> None:
    """Show the report, and fail if the job was cut short: a script must not take it for done."""
    show_report(report, as_json=as_json)
    if report.outcome == "stopped":
        raise DfoError("Stopped before the end. What was read is published.")


def show_preview(
    session: Session, preview: Callable[[Feed], Iterable[IceTradeUpdate | IceTradeFailure]], *, as_json: bool
) -> None:
    events = 0
    with open_feed(session.settings, stop=session.stop) as feed:
        for event in preview(feed):
            events += 1
            if as_json:
                say_json(encode(event))
            else:
                say(describe(event))
    if session.stop.is_set():
        raise DfoError("Stopped before the end of the dry run. Nothing was changed.")
    if not as_json:
        say(f"Dry run: {count(events, 'event')} would be published. Nothing was changed.")
