"""Which branch a client belonged to, and when."""

from datetime import datetime

from attrs import frozen


@frozen(kw_only=True)
class BranchPeriod:
    """Imported history. It includes its start and not its end."""

    client_id: str
    branch: str
    valid_from: datetime
    valid_to: datetime | None = None


@frozen(kw_only=True)
class BranchChange:
    """What BOS's row for the client said from one moment on."""

    branch: str | None
    at: datetime
    position: int = 0
    """Orders the changes of one moment."""
    is_creation: bool = False


@frozen(kw_only=True)
class ClientHistory:
    periods: tuple[BranchPeriod, ...] = ()
    changes: tuple[BranchChange, ...] = ()

    def branch_at(self, moment: datetime) -> str | None:
        """Return None unless it is known. Imported history decides up to the cut-over, and BOS's changes after it."""
        changes = sorted(self.changes, key=lambda change: (change.at, change.position))
        change = next((each for each in reversed(changes) if each.at <= moment), None)
        for period in self.periods:
            if period.valid_from <= moment:
                if period.valid_to is None and (change is None or change.at < period.valid_from):
                    return period.branch
                if period.valid_to is not None and moment < period.valid_to:
                    return period.branch
        # A creation is stamped when it commits, which is after a trade made in the same transaction.
        if change is None and changes and changes[0].is_creation:
            change = changes[0]
        return change.branch if change else None
