"""Conditions that stay open until they are put right, and that an operator should look at."""

from collections.abc import Sequence
from datetime import datetime
from typing import Protocol

from attrs import frozen


@frozen(kw_only=True)
class Alert:
    kind: str
    subject: str
    """Tells apart the alerts of one kind."""
    message: str
    """What is wrong and what to do about it."""
    since: datetime


class Alerts(Protocol):
    """The open alerts of one stream."""

    def all(self) -> Sequence[Alert]:
        """Return the open alerts, oldest first."""

    def open(self, alert: Alert) -> None:
        """Open the alert. If its kind and subject are already open, change only the message."""

    def close(self, kind: str, subject: str) -> None:
        """Close the alert, if it is open."""
