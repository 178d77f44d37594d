"""Which instruments must wait because an earlier one is stuck: dead, in a failed file, or itself waiting."""

from dfo_trade_engine.events.instrument import Instrument
from dfo_trade_engine.identifiers import storable_key
from dfo_trade_engine.treasury.gateway.records import QueueEntry


class Blockers:
    """Answers in constant time, however many are stuck."""

    def __init__(self) -> None:
        self._earliest: dict[tuple[str, str], int] = {}

    def add(self, entry: QueueEntry, instrument: Instrument | None) -> None:
        """Note a stuck entry. One that cannot be read is taken for a creation."""
        marks = [("changes", entry.record)]
        if instrument is None or instrument.action == "create":
            marks.append(("creates", entry.record))
        if instrument is not None:
            marks += [("refers to", storable_key(name)) for name in instrument.prerequisites]
            if instrument.action == "update":
                # It does not say what it referred to before, which may be any other record of the same type.
                marks += [("may leave", name.partition(":")[0]) for name in instrument.prerequisites]
        for mark in marks:
            self._earliest[mark] = min(entry.sequence, self._earliest.get(mark, entry.sequence))

    def hold(self, entry: QueueEntry, instrument: Instrument) -> bool:
        if not self._earliest:
            return False
        marks = [("changes", entry.record), *(("creates", storable_key(name)) for name in instrument.prerequisites)]
        if instrument.action == "delete":
            marks += [("refers to", entry.record), ("may leave", instrument.type)]
        return any(self._earliest.get(mark, entry.sequence) < entry.sequence for mark in marks)
