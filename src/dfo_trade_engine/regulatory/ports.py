"""What reporting needs from an ARM and from a database. Reference data's port is in `reference.py`."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Protocol

from dfo_trade_engine.consuming.ports import ConsumerRepo, ConsumerTransaction
from dfo_trade_engine.errors import DfoError
from dfo_trade_engine.regulatory.domain.feedback import Advice
from dfo_trade_engine.regulatory.domain.records import Case, File, SendingState, State, TrailEntry


class ArmError(DfoError):
    """The call failed, and the ARM may or may not have acted on it."""


class NotTakenError(ArmError):
    """The ARM certainly did not take the file."""


class ThrottledError(NotTakenError):
    def __init__(self, retry_after_seconds: float | None) -> None:
        super().__init__("The ARM is throttling us.")
        self.retry_after_seconds = retry_after_seconds


class Arm(Protocol):
    """Every call has a deadline, and fails with `ArmError` or `FeedbackError`."""

    def submit(self, file: File) -> Advice:
        """Return the first advice, which may only say that the file was received."""

    def advice_on(self, file_id: str) -> Advice | None:
        """Return how every record of the file now stands, or None if the ARM has never had it."""


class Cases(Protocol):
    def get(self, keys: Collection[str]) -> Mapping[str, Case]: ...

    def of_trns(self, trns: Collection[str]) -> Sequence[Case]: ...

    def put(self, cases: Collection[Case]) -> None: ...

    def page(self, after: str, limit: int) -> Sequence[Case]:
        """In order of key."""

    def in_state(self, state: State, limit: int) -> Sequence[Case]:
        """Soonest `due_at` first."""

    def counts(self, states: Collection[State]) -> Mapping[State, int]:
        """Return the number in each of the states that has any."""

    def owed(self) -> Sequence[tuple[State, datetime]]:
        """Return the state and `owed_since` of every open case."""

    def waits(self) -> Collection[str]:
        """Return every distinct item of the cases' `waits`."""

    def waiting_on(self, waits: Collection[str], limit: int) -> Sequence[Case]: ...


class Files(Protocol):
    def get(self, file_id: str) -> File | None: ...

    def put(self, file: File) -> None: ...

    def remove(self, file_id: str) -> None: ...

    def due(self, now: datetime, limit: int) -> Sequence[str]:
        """Return the ids of those whose `ask_at` has come, longest overdue first."""


class Trail(Protocol):
    """Nothing in it is ever changed or removed."""

    def append(self, entries: Sequence[TrailEntry]) -> None: ...

    def of(self, key: str) -> Sequence[TrailEntry]: ...


class SendingStore(Protocol):
    def get(self) -> SendingState: ...

    def lock(self) -> SendingState:
        """Like `get`, but other transactions that lock it wait until this one ends."""

    def put(self, sending: SendingState) -> None: ...


class ReportingTransaction(ConsumerTransaction, Protocol):
    @property
    def cases(self) -> Cases: ...
    @property
    def files(self) -> Files: ...
    @property
    def trail(self) -> Trail: ...
    @property
    def sending(self) -> SendingStore: ...


type ReportingRepo = ConsumerRepo[ReportingTransaction]
