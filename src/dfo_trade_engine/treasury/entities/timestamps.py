"""When BOS last changed anything that a broker deal's event rests on."""

from collections.abc import Collection, Mapping
from datetime import datetime

from attrs import frozen

from dfo_trade_engine.events.codec import decode, encode
from dfo_trade_engine.treasury.entities.ports import BROKER_DEAL, Fact, Facts
from dfo_trade_engine.treasury.entities.rule import Placement

_PREFIX = "changed:"


@frozen(kw_only=True)
class Stamp:
    at: datetime
    is_snapshot: bool
    """It was only read then, and has not been seen to change."""


def later(*stamps: Stamp | None) -> Stamp:
    known = [each for each in stamps if each]
    return Stamp(at=max(each.at for each in known), is_snapshot=all(each.is_snapshot for each in known))


def note_stamps(stamps: Mapping[str, Stamp], store: Facts) -> None:
    """They are named by a deal, for it and its allocations, or by a trade."""
    old = _stored(stamps, store)
    facts = [Fact(_PREFIX + name, _PREFIX + name, encode(later(each, old.get(name)))) for name, each in stamps.items()]
    store.replace([fact.key for fact in facts], facts)


def stamps_of(deals: Collection[str], placements: Mapping[str, Placement], store: Facts) -> dict[str, Stamp]:
    names = {each: [f"{BROKER_DEAL}:{each}"] for each in deals}
    for deal_id in names.keys() & placements.keys():
        names[deal_id] += [each.key for each in (placements[deal_id].trade, placements[deal_id].forward) if each]
    found = _stored({name for own in names.values() for name in own}, store)
    return {deal_id: later(*map(found.get, own)) for deal_id, own in names.items()}


def _stored(names: Collection[str], store: Facts) -> dict[str, Stamp]:
    facts = store.get([_PREFIX + name for name in names])
    return {key.removeprefix(_PREFIX): decode(fact.value, Stamp) for key, fact in facts.items()}
