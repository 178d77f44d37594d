from dfo_trade_engine.errors import DfoError, SettingsError


class LeaseHeldError(DfoError):
    """Another process holds the stream's lease, so nothing was done."""


class LeaseLostError(DfoError):
    """Another process has taken the stream's lease, and carries on from the stored state."""


class DeliveryError(DfoError):
    """The destination cannot be reached or did not confirm a run. The outbox still holds it."""


class WrongBindingError(SettingsError):
    """The database is tied to another source or destination."""


class OutOfStepError(DfoError):
    """A topic holds messages that the database does not know of, or has lost some that it does."""
