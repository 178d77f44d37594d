"""Reads, in bulk, all that the rule needs for some broker deals."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from dfo_trade_engine.events.broker_deal_entity import TradeReference
from dfo_trade_engine.events.codec import decode
from dfo_trade_engine.treasury.entities.history import BranchChange, BranchPeriod, ClientHistory
from dfo_trade_engine.treasury.entities.ports import BROKER_DEAL, CLIENT, EntitiesTransaction, Facts
from dfo_trade_engine.treasury.entities.recording import BrokerDeal
from dfo_trade_engine.treasury.entities.rule import Allocation, EntitySettings, Placement, Trade, place
from dfo_trade_engine.treasury.entities.waiting import UNREADABLE


def place_deals(
    ids: Collection[str], unreadable: Collection[str], state: EntitiesTransaction, settings: EntitySettings
) -> tuple[Mapping[str, BrokerDeal], Mapping[str, Placement]]:
    """Return the deals that are known, and a placement for each that is live or that an allocation names."""
    deals: dict[str, BrokerDeal] = {}
    allocations: defaultdict[str, list[Allocation]] = defaultdict(list)
    for fact in state.facts.owned_by([f"{BROKER_DEAL}:{each}" for each in ids]):
        deal_id = fact.owner.partition(":")[2]
        if fact.key == fact.owner:
            deals[deal_id] = decode(fact.value, BrokerDeal)
        else:
            allocations[deal_id].append(decode(fact.value, Allocation))
    trades = _trades({each.trade for own in allocations.values() for each in own if each.trade}, state.facts)
    trades |= _trades({trade.forward for trade in trades.values() if trade.forward}, state.facts)
    clients = _histories({trade.client_id for trade in trades.values() if trade.client_id}, state)
    placements = {each: Placement(waits_for=f"{BROKER_DEAL}:{each}") for each in allocations.keys() - deals.keys()}
    for deal_id, deal in deals.items():
        if deal.terms is None or deal.is_deleted:
            continue
        if deal_id in unreadable and not deal.terms.is_mirror:
            placements[deal_id] = Placement(waits_for=UNREADABLE)
        else:
            placements[deal_id] = place(
                is_mirror=deal.terms.is_mirror,
                allocations=allocations[deal_id],
                trades=trades,
                clients=clients,
                settings=settings,
            )
    return deals, placements


def _trades(references: Collection[TradeReference], store: Facts) -> dict[TradeReference, Trade]:
    facts = store.get([each.key for each in references])
    return {each: decode(facts[each.key].value, Trade) for each in references if each.key in facts}


def _histories(clients: Collection[str], state: EntitiesTransaction) -> dict[str, ClientHistory]:
    periods: defaultdict[str, list[BranchPeriod]] = defaultdict(list)
    changes: defaultdict[str, list[BranchChange]] = defaultdict(list)
    for period in state.history.of(clients):
        periods[period.client_id].append(period)
    for fact in state.facts.owned_by([f"{CLIENT}:{each}" for each in clients]):
        changes[fact.owner.partition(":")[2]].append(decode(fact.value, BranchChange))
    return {
        each: ClientHistory(periods=tuple(periods[each]), changes=tuple(changes[each])) for each in {*periods, *changes}
    }
