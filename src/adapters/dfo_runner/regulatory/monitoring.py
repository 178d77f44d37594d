"""What `/metrics` says of reporting. It comes from the database, so every process gives the same values."""

from collections.abc import Iterator

from dfo_runner.monitoring.monitor import Reading, reading
from dfo_trade_engine.regulatory.accounting import status
from dfo_trade_engine.regulatory.unit_of_work import ReportingContext


def readings(context: ReportingContext) -> Iterator[Reading]:
    found = status(context)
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
