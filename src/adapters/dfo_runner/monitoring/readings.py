"""The metrics of each context. Every process that shares a database reports the same values of those read from it."""

from collections.abc import Callable, Iterator, Mapping
from datetime import timedelta

from attrs import asdict
lazy from sqlalchemy import Engine

from dfo_runner.monitoring.monitor import Reading, reading
from dfo_runner.monitoring.settings import MonitorSettings
from dfo_runner.settings import Settings
lazy from dfo_postgres.status import SqlStatus
lazy from dfo_trade_engine.consuming.consumer import Tally
lazy from dfo_trade_engine.consuming.ports import ConsumerRepo
lazy from dfo_trade_engine.feed.feed import Report
lazy from dfo_trade_engine.operations.status import FeedStatus, Status, StreamStatus, timeliness
lazy from dfo_trade_engine.regulatory import accounting
lazy from dfo_trade_engine.regulatory.unit_of_work import ReportingContext
lazy from dfo_trade_engine.treasury.gateway.uploading import Uploader
lazy from dfo_trade_engine.treasury.service.ports import ServiceTransaction


def stored_readings(settings: Settings, engine: Engine) -> Callable[[], Iterator[Reading]]:
    port, goal = SqlStatus(engine), timedelta(seconds=settings.value(MonitorSettings, "goal_seconds"))

    def readings() -> Iterator[Reading]:
        status = port.read()
        if status.feed:
            yield from _of_feed(status.feed, status, goal)
        for stream in status.streams:
            yield from _of_stream(stream)

    return readings


def _of_feed(feed: FeedStatus, status: Status, goal: timedelta) -> Iterator[Reading]:
    judged, progress = timeliness(feed, status.now, goal), feed.progress
    yield reading("dfo_feed_goal_met", "1 while edits are published in time.", not judged.missed)
    yield reading("dfo_feed_open_failures", "Legs that support has to fix.", feed.open_failures)
    if judged.lag is not None:
        yield reading("dfo_feed_lag_seconds", "How long an edit may have waited.", judged.lag.total_seconds())
    if progress.cursor:
        yield reading("dfo_feed_cursor_timestamp_seconds", "How far ICE was searched.", progress.cursor.timestamp())
    for job, due in (("sweep", progress.sweep_due), ("reconcile", progress.reconcile_due)):
        if due:
            overdue = max((status.now - due).total_seconds(), 0)
            yield reading("dfo_feed_overdue_seconds", "How long it has been due and not finished.", overdue, task=job)


def _of_stream(stream: StreamStatus) -> Iterator[Reading]:
    name = stream.name
    yield reading("dfo_lease_held", "1 while a process holds the lease.", bool(stream.lease_expires_at), stream=name)
    yield reading("dfo_outbox_messages", "Messages that await delivery.", stream.outbox, stream=name)
    yield reading("dfo_outbox_delivered_total", "Messages that have left the outbox.", stream.delivered, stream=name)
    for kind, number in stream.held.items():
        yield reading("dfo_held_messages", "Messages held back, or legs at the brake.", number, stream=name, kind=kind)
    kinds = [alert.kind for alert in stream.alerts]
    for kind in dict.fromkeys(kinds):
        yield reading("dfo_open_alerts", "Conditions that need an operator.", kinds.count(kind), stream=name, kind=kind)


def poll_readings(polls: int, total: Report) -> Iterator[Reading]:
    yield reading("dfo_feed_polls_total", "Polls that this process finished.", polls)
    yield reading("dfo_feed_legs_read_total", "Legs that those polls read.", total.read)
    for kind in ("published", "deleted", "replaced", "failures_opened", "failures_resolved"):
        yield reading("dfo_feed_events_total", "Events that those polls made.", getattr(total, kind), kind=kind)


def consumer_readings(stream: str, tally: Tally) -> Iterator[Reading]:
    for outcome, number in asdict(tally).items():
        yield reading("dfo_consumer_messages_total", "What became of them.", number, stream=stream, outcome=outcome)


def mail_readings(sent: Mapping[str, int]) -> Iterator[Reading]:
    for kind, number in sent.items():
        yield reading("dfo_mails_total", "Mails that the server accepted.", number, kind=kind)


def treasury_readings(repo: ConsumerRepo[ServiceTransaction]) -> Iterator[Reading]:
    with repo.reading() as state:
        failures = state.failures.count()
    yield reading("dfo_treasury_trades_held_in_ice", "Legs kept from Quantum by an open ICE failure.", failures)


def gateway_readings(uploader: Uploader, mode: str) -> Iterator[Reading]:
    with uploader.repo.reading() as state:
        entries = {each: state.entries.count(each) for each in ("queued", "held", "failed", "dead")}
        files = {each: state.files.count(each) for each in ("fixed", "staged", "uploaded", "failed")}
    for standing, number in entries.items():
        yield reading("dfo_quantum_instruments", "Instruments not in Quantum.", number, mode=mode, state=standing)
    for standing, number in files.items():
        yield reading("dfo_quantum_files", "Files, by how far they have come.", number, mode=mode, state=standing)
    since = uploader.untaken_since
    waited = (uploader.clock() - since).total_seconds() if since else 0
    yield reading("dfo_quantum_untaken_seconds", "The age of the oldest file in Quantum's folder.", waited, mode=mode)


def regulatory_readings(context: ReportingContext) -> Iterator[Reading]:
    found = accounting.status(context)
    counters = found.counters
    yield reading("dfo_regulatory_live", "1 once reporting has gone live.", found.cut_over is not None)
    for state, number in found.states.items():
        yield reading("dfo_regulatory_reports", "Reports in each state.", number, state=state)
    for clock, lateness in found.clocks.items():
        yield reading("dfo_regulatory_at_risk", "Reports whose deadline is near.", lateness.at_risk, clock=clock)
        yield reading("dfo_regulatory_late", "Reports whose deadline has passed.", lateness.late, clock=clock)
        sent_late = counters.get(f"sent-late-{clock}", 0)
        yield reading("dfo_regulatory_sent_late_total", "Messages sent after their deadline.", sent_late, clock=clock)
    yield reading("dfo_regulatory_sent_total", "Messages that the ARM has had.", counters.get("sent", 0))
    yield reading("dfo_regulatory_throttles_total", "Files turned away for speed.", counters.get("throttles", 0))
    yield reading("dfo_regulatory_clock_skews_total", "Times in the future.", counters.get("clock-skews", 0))
    yield reading("dfo_regulatory_reports_per_minute", "The limit now kept to.", found.reports_per_minute)
