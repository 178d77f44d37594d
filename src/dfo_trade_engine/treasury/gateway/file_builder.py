"""Makes the next file from the queue, passing over history and setting aside what cannot go yet."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from itertools import chain

from attrs import frozen

from dfo_trade_engine.consuming.held_messages import update_alert
from dfo_trade_engine.consuming.records import Held, Partition, Record
from dfo_trade_engine.errors import InputError
from dfo_trade_engine.events.codec import decode
from dfo_trade_engine.events.instrument import Instrument
from dfo_trade_engine.paging import pages
from dfo_trade_engine.treasury.gateway.blockers import Blockers
from dfo_trade_engine.treasury.gateway.layout import Layout
from dfo_trade_engine.treasury.gateway.ports import GatewayTransaction
from dfo_trade_engine.treasury.gateway.records import EntryState, QueueEntry, QxtFile

log = logging.getLogger(__name__)

_STUCK: tuple[EntryState, ...] = ("failed", "dead", "replayed", "held")


def entries_in(state: GatewayTransaction, standing: EntryState) -> Iterator[QueueEntry]:
    return chain.from_iterable(pages(partial(state.entries.page, standing), 0, lambda entry: entry.sequence))


def instrument_of(entry: QueueEntry) -> Instrument | None:
    try:
        return decode(entry.value, Instrument)
    except InputError:
        return None


def load_blockers(state: GatewayTransaction) -> Blockers:
    blockers = Blockers()
    # A replay moves an entry from dead to replayed, so in this order it cannot slip between the two.
    for standing in _STUCK:
        for entry in entries_in(state, standing):
            blockers.add(entry, instrument_of(entry))
    return blockers


@frozen(kw_only=True)
class FileBuilder:
    layout: Layout
    topic: str
    cut_over: datetime | None = None
    """Changes made before it are in Quantum already, if the legacy path sends their kind."""

    def build(self, state: GatewayTransaction, blockers: Blockers, now: datetime) -> QxtFile | None:
        """Store the next file, whose name and content then never change. Return None if nothing can go."""
        content = bytearray()
        moves: defaultdict[EntryState, list[int]] = defaultdict(list)
        dead = []
        for entry in entries_in(state, "queued"):
            standing, line, reason = self._judge(entry, blockers)
            if len(content) + len(line) > self.layout.max_bytes:
                break
            content += line
            moves[standing].append(entry.sequence)
            if standing == "dead":
                dead.append(self._dead_letter(entry, reason, now))
        filed = moves.pop("filed", None)
        for standing, sequences in moves.items():
            state.entries.move(sequences, "queued", standing)
        if dead:
            state.held.add(dead)
            update_alert(state, now)
            log.warning("Held as dead: %d of the instruments. See `dfo held list`.", len(dead))
        if not filed:
            return None
        number = state.files.last_number() + 1
        file = QxtFile(
            number=number,
            name=self.layout.name(number, now),
            state="fixed",
            first=filed[0],
            last=filed[-1],
            instruments=len(filed),
            cut_at=now,
        )
        state.files.add(file, bytes(content))
        state.entries.move(filed, "queued", "filed", number)
        return file

    def _judge(self, entry: QueueEntry, blockers: Blockers) -> tuple[EntryState, bytes, str]:
        instrument = None
        try:
            instrument = decode(entry.value, Instrument)
            if self.cut_over and instrument.business_time < self.cut_over and not instrument.is_exclusive:
                return "history", b"", ""
            line = self.layout.line(instrument)
        except InputError as error:
            blockers.add(entry, instrument)
            return "dead", b"", str(error)
        if blockers.hold(entry, instrument):
            blockers.add(entry, instrument)
            return "held", b"", ""
        return "filed", line, ""

    def _dead_letter(self, entry: QueueEntry, reason: str, now: datetime) -> Held:
        record = Record(Partition(self.topic, entry.incarnation, 0), entry.offset, entry.key.encode(), entry.value)
        return Held(key=entry.key, record=record, kind="dead", reason=reason, since=now, attempts=1)
