"""Period aggregates and the two daily instruments: each is a sum of credits and a sum of debits."""

from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, time, timedelta
from decimal import MAX_PREC, Context
from typing import NamedTuple
from zoneinfo import ZoneInfo

from dfo_trade_engine.events.instrument import AGGREGATE, record_key
from dfo_trade_engine.treasury.service.claims import Claim, Share, as_fields
from dfo_trade_engine.treasury.service.ledger import Entries, Totals
from dfo_trade_engine.treasury.service.settings import Period, ServiceSettings

_EXACT = Context(prec=MAX_PREC)


class _Move(NamedTuple):
    """A share that joins a sum, or leaves it."""

    share: Share
    sign: int
    cause: Claim
    id: str
    first_day: date
    closes: datetime

    @property
    def record(self) -> str:
        return record_key(self.share.type, self.id)


def resummed(claims: Sequence[Claim], entries: Entries, settings: ServiceSettings) -> list[Claim]:
    """Move each claim's shares out of the sums that they were in and into the new ones, and return those sums."""
    moves = [move for move in _moves(claims, entries, settings) if move.closes > settings.start]
    entries.load(move.record for move in moves)
    latest: dict[str, _Move] = {}
    for move in moves:
        entry = entries[move.record]
        entry.totals = _moved(entry.totals or Totals(), move)
        if move.record not in latest or move.cause.at >= latest[move.record].cause.at:
            latest[move.record] = move
    return [_claim(move, entries) for move in latest.values()]


def _moves(claims: Sequence[Claim], entries: Entries, settings: ServiceSettings) -> Iterator[_Move]:
    zone = ZoneInfo(settings.timezone)
    for claim in claims:
        if claim.owner == "service" and (entry := entries[claim.record]).shares != claim.shares:
            for sign, shares in ((-1, entry.shares), (1, claim.shares)):
                for share in shares:
                    first, after = _span(share.period, settings.aggregate_period if share.type == AGGREGATE else "day")
                    id_ = "/".join(filter(None, (str(first), share.subtype, share.account, share.currency)))
                    yield _Move(share, sign, claim, id_, first, datetime.combine(after, time(), zone).astimezone(UTC))
            entry.shares = claim.shares


def _span(day: date, period: Period) -> tuple[date, date]:
    """Return the first day of the period, and of the next."""
    if period == "month":
        return day.replace(day=1), (day.replace(day=1) + timedelta(days=31)).replace(day=1)
    first = day - timedelta(days=day.weekday()) if period == "week" else day
    return first, first + timedelta(days=7 if period == "week" else 1)


def _moved(totals: Totals, move: _Move) -> Totals:
    change = _EXACT.multiply(move.share.amount.copy_abs(), move.sign)
    if move.share.amount < 0:
        return Totals(totals.credits, _EXACT.add(totals.debits, change), totals.count + move.sign)
    return Totals(_EXACT.add(totals.credits, change), totals.debits, totals.count + move.sign)


def _claim(move: _Move, entries: Entries) -> Claim:
    entry = entries[move.record]
    totals = entry.totals or Totals()
    earlier = [claim.at for claim in (entry.last, *entry.pending.values()) if claim and claim.owner == "service"]
    fields = {
        "businessDate": move.first_day,
        "cashAccount": move.share.account or None,
        "currency": move.share.currency,
        # Normalised, or the digits would depend on what has since left the sum.
        "credits": _EXACT.normalize(totals.credits),
        "debits": _EXACT.normalize(totals.debits),
        "count": totals.count,
    }
    return Claim(
        owner="service",
        type=move.share.type,
        subtype=move.share.subtype,
        id=move.id,
        fields=as_fields(fields),
        at=max(move.closes, move.cause.at, *earlier),
        source=move.cause.source,
        deleted=totals.count == 0,
        due=move.closes,
        is_exclusive=move.share.type == AGGREGATE and entry.row is None,
    )
