"""What is stored. These are msgspec's structs, since every report is copied, written and read several times."""

from datetime import datetime
from decimal import Decimal
from typing import Literal

from msgspec import Struct

from dfo_trade_engine.events.trade_update import Capacity, Side

type State = Literal[
    "enriching", "held", "review", "queued", "in-doubt", "pending", "reported", "cancelled", "excluded", "dismissed"
]
OPEN_STATES: tuple[State, ...] = ("enriching", "held", "review", "queued", "in-doubt", "pending")

type Amount = tuple[Decimal, str]
"""With its currency."""


class Stored(Struct, frozen=True, omit_defaults=True, gc=False):
    """A field may be added only with a default, and a default may never change."""


class Terms(Stored, frozen=True, kw_only=True):
    """All of a trade that bears on its report. What is None is not known."""

    active: bool = True
    product: str
    delivered: bool = False
    is_client: bool = True
    counterparty: str
    instrument: str | None
    trader: str | None
    capacity: Capacity | None = None
    capacity_doubted: bool = False
    """The source gives one that cannot be read, so the trader's usual one must not stand in for it."""
    execution_time: datetime | None
    buyer: Side | None
    notional: Amount | None
    quantity: Amount | None
    price: Amount | None
    package: str | None = None
    doubts: tuple[str, ...] = ()
    """Why terms that the source gives are not believed."""


class Trade(Stored, frozen=True, kw_only=True):
    terms: Terms
    booked_at: datetime
    changed_at: datetime
    """When the terms last changed."""
    terminated_at: datetime | None = None


class Person(Stored, frozen=True, kw_only=True):
    id: str
    scheme: str
    country: str


class Report(Stored, frozen=True, kw_only=True):
    """The content of a transaction report."""

    firm: str
    counterparty: str
    firm_buys: bool
    client_branch: str | None = None
    execution_time: datetime
    capacity: Capacity
    quantity: Amount
    price: Amount
    isin: str
    trader: Person
    trader_decided: bool = True
    package: str | None = None


class Verdict(Stored, frozen=True, kw_only=True):
    """What a trade, reference data and corrections come to. With none of the first three, it awaits a look-up."""

    report: Report | None = None
    exclusion: str | None = None
    problems: tuple[str, ...] = ()


class Live(Stored, frozen=True, kw_only=True):
    """What the ARM is known to hold under a TRN."""

    firm: str
    report: Report | None = None
    """None if we did not send it."""
    imported: bool = False


class Rejection(Stored, frozen=True, kw_only=True):
    reasons: tuple[str, ...]
    report: Report | None = None
    """Any other content may go without a person's word. With None, nothing may."""


class Case(Stored, frozen=True, kw_only=True):
    """Everything about one TRN, or about one leg that the feed refused."""

    key: str
    trn: str
    version: int = 0
    """Of the last event taken in."""
    trade: Trade | None = None
    skewed: bool = False
    corrections: dict[str, str] = {}
    verdict: Verdict = Verdict()
    waits: tuple[str, ...] = ()
    """The answers of reference data on whose change it is assessed again."""

    live: Live | None = None
    file: str | None = None
    """The file that carries its one message in flight."""
    received: bool = False
    revision: int = 0
    """How many new reports the ARM has answered, or an earlier system has made."""
    rejection: Rejection | None = None
    corruptions: int = 0
    notional: Amount | None = None
    """The one first booked, or last accepted by the ARM or by a person."""

    withdrawn: bool = False
    dismissed: bool = False
    approved: bool = False
    """A person has said that it is ours to report, though it dates from before the cut-over."""

    state: State = "enriching"
    reasons: tuple[str, ...] = ()
    owed_since: datetime | None = None
    due_at: datetime | None = None
    """Its place in the queue."""
    entries: int = 0


class Message(Stored, frozen=True, kw_only=True):
    key: str
    trn: str
    firm: str
    revision: int
    report: Report | None = None
    """None for a cancellation."""
    notional: Amount | None = None

    @property
    def record_id(self) -> str:
        return self.firm + self.trn


class File(Stored, frozen=True, kw_only=True):
    """Our manifest of a submission. It is kept until every message in it is settled."""

    id: str
    created_at: datetime
    submitter: str
    messages: tuple[Message, ...]
    attempts: int = 1
    received: bool = False
    has_alert: bool = False
    ask_at: datetime


class TrailEntry(Stored, frozen=True, kw_only=True):
    """One line of the audit trail."""

    key: str
    number: int
    at: datetime
    what: str
    state: State
    reasons: tuple[str, ...] = ()
    by: str | None = None
    why: str | None = None
    report: Report | None = None


class GoLive(Stored, frozen=True, kw_only=True):
    cut_over: datetime
    arm: str
    by: str
    why: str
    at: datetime


class SendingState(Stored, frozen=True, kw_only=True):
    """What all processes share. Every writer locks it first."""

    go_lives: tuple[GoLive, ...] = ()
    spent: dict[int, int] = {}
    """Reports sent, by the tenth of a second in which they stop counting against the limit."""
    ceiling: int = 0
    throttled_at: datetime | None = None
    paused_until: datetime | None = None
    failures: int = 0
    resends: tuple[str, ...] = ()
    """Files in doubt of which the ARM knows nothing."""
    counters: dict[str, int] = {}

    @property
    def cut_over(self) -> datetime | None:
        return self.go_lives[-1].cut_over if self.go_lives else None
