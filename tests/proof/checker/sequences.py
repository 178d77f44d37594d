"""Reads a topic key by key, and judges the versions."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Literal, NamedTuple

import msgspec

from dfo_sandbox.ice.legs import decode
from dfo_sandbox.ice.oracle.topics import Failure, Update
from tests.proof.checker.history import History, Record
from tests.proof.checker.offences import Kind, Offence

_KEY_FIELDS = {Update: "id", Failure: "tradeLegId"}


class Landed(NamedTuple):
    event: dict
    at: datetime | None


class Topic:
    def __init__(self, history: History, name: Literal["updates", "failures"]) -> None:
        self._history = history
        self._shape = Update if name == "updates" else Failure
        self._values: dict[tuple[str, int], bytes] = {}
        self.events: dict[str, list[Landed]] = defaultdict(list)
        """Each key's events without their repeats, wiped ones included."""
        self.last: dict[str, dict] = {}
        """What a consumer that starts now ends up with."""
        self.repeats = 0
        wiped = getattr(history, f"wiped_{name}")
        self.offences = list(self._read(wiped, gaps=history.compacted))
        self.last.clear()
        # A refill holds only the last version of each key.
        gaps = history.compacted or bool(history.wiped_updates or history.wiped_failures)
        self.offences += self._read(getattr(history, name), gaps=gaps)

    def _read(self, records: Sequence[Record], *, gaps: bool) -> Iterator[Offence]:
        for record in records:
            try:
                msgspec.json.decode(record.value, type=self._shape)
            except ValueError as error:
                yield Offence(Kind.WRONG_CONTENT, f"A message of {record.key} is unreadable: {error}.")
                continue
            event = self.last[record.key] = decode(record.value)
            yield from self._follow(record, event, gaps=gaps)

    def _follow(self, record: Record, event: dict, *, gaps: bool) -> Iterator[Offence]:
        key, version, earlier = record.key, event["version"], self.events[record.key]
        name = f"{key} version {version}"
        previous = earlier[-1].event["version"] if earlier else 0
        if str(event[_KEY_FIELDS[self._shape]]) != key or event.get("idempotencyKey") != f"{key}:{version}":
            yield Offence(Kind.WRONG_CONTENT, f"{name} is under the wrong key.")
        if version < previous:
            yield Offence(Kind.OUT_OF_ORDER, f"{name} comes after version {previous}.")
        if version > previous + 1 and not gaps:
            yield Offence(Kind.LOST, f"{name} comes straight after version {previous}.")
        if (key, version) not in self._values:
            self._values[key, version] = record.value
            if version > previous:
                earlier.append(Landed(event, record.landed))
        elif self._values[key, version] != record.value:
            yield Offence(Kind.WRONG_CONTENT, f"{name} is repeated with different bytes.")
        else:
            self.repeats += 1
            if self._history.fault_free:
                yield Offence(Kind.DUPLICATE, f"{name} is repeated in a run with no fault.")
