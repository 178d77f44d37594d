"""The feed's reports and events, in words."""

from dfo_trade_engine.events.ice_trade_failure import IceTradeFailure
from dfo_trade_engine.events.ice_trade_update import IceTradeUpdate
from dfo_trade_engine.feed.feed import Report
from dfo_trade_engine.wording import count


def summary(report: Report) -> str:
    if report.outcome == "lease-held":
        return "Another process holds the lease, so nothing was done."
    counts = {
        f"{report.published:,} published": report.published,
        f"{report.deleted:,} deleted": report.deleted,
        f"{report.replaced:,} replaced": report.replaced,
        f"{count(report.failures_opened, 'failure')} opened": report.failures_opened,
        f"{count(report.failures_resolved, 'failure')} resolved": report.failures_resolved,
    }
    changes = ", ".join(words for words, number in counts.items() if number) or "nothing new"
    sentences = [f"Read {count(report.read, 'leg')}: {changes}."]
    if (left_over := report.delivered - sum(counts.values())) > 0:
        sentences.append(f"Delivered {count(left_over, 'message')} left by an earlier run.")
    if report.missed:
        sentences.append(f"{count(report.missed, 'leg')} not found in ICE, to be deleted if the next sweep agrees.")
    if report.outcome == "stopped":
        sentences.append("Stopped early, as asked.")
    return " ".join(sentences)


def describe(event: IceTradeUpdate | IceTradeFailure) -> str:
    if isinstance(event, IceTradeUpdate):
        successor = f" by {event.replaced_by}" if event.replaced_by else ""
        return f"{event.id} version {event.version}: {event.status}{successor}"
    if event.status == "resolved":
        return f"leg {event.trade_leg_id} failure resolved: {event.resolution}"
    return f"leg {event.trade_leg_id} rejected: {' '.join(each.message for each in event.violations)}"
