"""An operator's go-ahead for a change that the brake holds."""

from collections.abc import Collection

from dfo_trade_engine.errors import DfoError
from dfo_trade_engine.feed.feed import Feed, Report
from dfo_trade_engine.feed.sync.brake import LEG_BRAKE, describe
from dfo_trade_engine.feed.sync.directory_changes import DIRECTORY_BRAKE
from dfo_trade_engine.feed.sync.repair import repair
from dfo_trade_engine.feed.sync.turn import running
from dfo_trade_engine.operations.alerts import Alert


class StaleConfirmationError(DfoError):
    """What the brake holds is no longer what the operator was shown."""


def awaiting_confirmation(feed: Feed) -> list[Alert]:
    with feed.repo.reading() as state:
        return [alert for alert in state.alerts.all() if alert.kind in (LEG_BRAKE, DIRECTORY_BRAKE)]


def confirm(feed: Feed, shown: Collection[Alert]) -> Report:
    """Apply the changes that these alerts describe. Each leg is read again first, so none goes out stale."""
    with running(feed) as run:
        with run.transaction() as state:
            subjects = [alert.subject for alert in state.alerts.all()]
            for alert in shown:
                is_legs = alert.kind == LEG_BRAKE
                if alert.subject not in subjects or (is_legs and alert.message != describe(state.sightings.held())):
                    raise StaleConfirmationError(
                        "The held change has altered, so nothing was confirmed. Look at it again after the next poll."
                    )
                if is_legs:
                    state.sightings.mark("released", was=["held"])
        for alert in shown:
            if alert.kind == DIRECTORY_BRAKE:
                run.review_directory(confirmed=alert.subject)
        repair(run, pause_at=None)
        return run.report
