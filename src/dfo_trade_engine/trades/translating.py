"""Publishes what the translators make. A new source needs only a reader that returns a `Translation`."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta

from attrs import evolve, frozen

from dfo_trade_engine.consuming.publishing import Published, PublishingTransaction, publish
from dfo_trade_engine.delivery.messages import Output
from dfo_trade_engine.errors import SettingsError
from dfo_trade_engine.events.codec import decode
from dfo_trade_engine.events.trade_update import Side, TradeUpdate
from dfo_trade_engine.trades.ice import ID_PREFIX

_TICK = timedelta(milliseconds=1)


@frozen(kw_only=True)
class Revision:
    """A change from a source that has no versions of its own."""

    id: str
    """Starts with the source's name, so that no two sources can share one."""
    position: int | None
    """In the source's log."""
    is_snapshot: bool
    at: datetime | None
    apply: Callable[[TradeUpdate | None], TradeUpdate | None]
    """Given the trade's last event, returns its state now. Its version, key and time are filled in for it."""


type Translation = TradeUpdate | Output | Revision
"""An event that already has its version is published as it is."""


@frozen(kw_only=True)
class Translating:
    """The handler of `dfo translate`."""

    topic: str
    buy_sell_side: Side

    def __call__(self, translations: Sequence[Translation], state: PublishingTransaction) -> None:
        self.require_same_side(state.published)
        publish(state, self.topic, self._events(translations, state.published))

    def require_same_side(self, published: Published) -> None:
        """The events themselves are the record of it, so that it outlives the database."""
        for output in published.page(self.topic, ID_PREFIX, 1):
            side = decode(output.value, TradeUpdate).source_side
            if side not in (None, self.buy_sell_side):
                raise SettingsError(
                    f"{self.topic} was written with DFO_TRADES_BUY_SELL_SIDE={side}, and the other side would "
                    "reverse every trade. Set it back, or start anew with another DFO_TOPICS_TRADE_UPDATES and "
                    "DFO_TRADES_STREAM."
                )

    def _events(self, translations: Sequence[Translation], published: Published) -> Iterator[TradeUpdate | Output]:
        stored = published.get(self.topic, {each.id for each in translations if isinstance(each, Revision)})
        last = {key: decode(output.value, TradeUpdate) for key, output in stored.items()}
        for each in translations:
            if not isinstance(each, Revision):
                yield each
            elif event := _next_event(each, last.get(each.id)):
                last[each.id] = event
                yield event


def _next_event(revision: Revision, last: TradeUpdate | None) -> TradeUpdate | None:
    if (last and _is_overtaken(revision, last)) or (state := revision.apply(last)) is None:
        return None
    if last is None:
        return _stamped(state, 1, state.last_update_time, None if revision.is_snapshot else revision.position)
    if _stamped(state, last.version, last.last_update_time, last.source_position) == last:
        return None
    position = last.source_position if revision.is_snapshot or revision.position is None else revision.position
    at = max(revision.at or last.last_update_time, last.last_update_time + _TICK)
    return _stamped(state, last.version + 1, at, position)


def _is_overtaken(revision: Revision, last: TradeUpdate) -> bool:
    """The kit drops most repeats. These come after a restore, or from a dead letter that is replayed late."""
    if revision.position is not None and last.source_position is not None:
        return revision.position < last.source_position
    return revision.is_snapshot and revision.at is not None and revision.at < last.last_update_time


def _stamped(state: TradeUpdate, version: int, at: datetime, position: int | None) -> TradeUpdate:
    key = f"{state.id}:{version}"
    return evolve(state, version=version, idempotency_key=key, last_update_time=at, source_position=position)
