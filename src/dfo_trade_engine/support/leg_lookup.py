"""Tells what was last published for a leg, and why anything newer is held."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Literal

from attrs import frozen

from dfo_trade_engine.events.ice_trade_failure import IceTradeFailure
from dfo_trade_engine.events.ice_trade_update import IceTradeUpdate
from dfo_trade_engine.identifiers import IceLegId
from dfo_trade_engine.support.finding import find_legs
from dfo_trade_engine.support.ports import SupportStore
from dfo_trade_engine.support.records import Snooze, Standing
from dfo_trade_engine.support.wording import moment
from dfo_trade_engine.wording import count

_DRASTIC = {
    "deleted": "be deleted",
    "replaced": "take another Ebury id",
    "failed": "become a failure",
    "unreadable": "become a failure, as ICE will not return it",
    "moved": "move to another client",
}


@frozen(kw_only=True)
class Hold:
    kind: Literal["failure", "brake", "suspect", "missing", "queued", "undelivered"]
    explanation: str


@frozen(kw_only=True)
class Story:
    leg_id: IceLegId
    updates: Sequence[IceTradeUpdate]
    """The last event of each Ebury id that the leg has held, the active one first."""
    failure: IceTradeFailure | None
    """Its last failure, which may be resolved."""
    snooze: Snooze | None
    holds: Sequence[Hold]


def stories(store: SupportStore, pasted: str, now: datetime) -> list[Story]:
    feed = store.feed
    leg_ids = find_legs(feed, pasted)
    updates = sorted(feed.updates(leg_ids), key=lambda each: (each.status != "active", each.id))
    failures, standings, snoozes = feed.failures(leg_ids), feed.standings(leg_ids), store.snoozes.unexpired(now)
    waiting = feed.undelivered([*map(str, leg_ids), *(each.key for each in updates)])
    result = []
    for leg_id in leg_ids:
        own = [each for each in updates if each.ice_leg_id == leg_id]
        failure, snooze = failures.get(leg_id), snoozes.get(leg_id)
        holds = [
            *_for_failure(failure),
            *_for_standing(standings.get(leg_id) or Standing(leg_id=leg_id)),
            *(_for_update(each, waiting[each.key]) for each in own if each.key in waiting),
        ]
        if unsent := waiting.get(str(leg_id)):
            news = f"The outbox holds {count(unsent, 'failure event')} of this leg, so no mail has told of it."
            holds.append(Hold(kind="undelivered", explanation=news))
        snooze = snooze if snooze and failure and snooze.covers(failure, now) else None
        result.append(Story(leg_id=leg_id, updates=own, failure=failure, snooze=snooze, holds=holds))
    return result


def _for_failure(failure: IceTradeFailure | None) -> Iterator[Hold]:
    if failure and failure.status == "open":
        version = failure.last_published_version
        effect = f"stay on version {version}" if version else "get nothing of it"
        explanation = f"It has been invalid since {moment(failure.first_seen)}. Consumers {effect} until it is fixed."
        yield Hold(kind="failure", explanation=explanation)


def _for_standing(standing: Standing) -> Iterator[Hold]:
    if standing.held_for:
        yield Hold(
            kind="brake",
            explanation=f"It would {_DRASTIC.get(standing.held_for, standing.held_for)}, and that waits at the brake "
            "on mass changes. An operator puts the cause right, or lets it through with `dfo confirm`.",
        )
    elif standing.is_missing:
        yield Hold(kind="missing", explanation="A sweep did not find it in ICE. It is deleted if the next cannot.")
    if standing.suspect_since:
        yield Hold(
            kind="suspect",
            explanation=f"Since {moment(standing.suspect_since)} ICE has shown an older state than the last one read. "
            "That is taken for a stale read, and is believed once it has stood unchanged for the poll's overlap.",
        )
    elif standing.is_queued:
        yield Hold(kind="queued", explanation="Something that it depends on has changed, so it will be read again.")


def _for_update(update: IceTradeUpdate, unsent: int) -> Hold:
    return Hold(
        kind="undelivered",
        explanation=f"Version {update.version} of {update.id} may not have reached consumers: the outbox holds "
        f"{count(unsent, 'event')} of that id. The next poll that reaches the destination sends all that it holds.",
    )
