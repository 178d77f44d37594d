"""Puts every question to one ICE, going on after whatever fails."""

import re
from collections.abc import Callable, Generator, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from dfo_trade_engine.clock import EARLIEST, LATEST, Clock
from dfo_trade_engine.errors import DfoError
from dfo_trade_engine.feed.checking import legs
from dfo_trade_engine.feed.checking.findings import Finding, Question
from dfo_trade_engine.feed.checking.parties import DIRECTORY, SHARED_IDS, check_parties
from dfo_trade_engine.feed.checking.probe import Probe
from dfo_trade_engine.feed.checking.searches import (
    CAP,
    QUERY_SETTINGS,
    WINDOW,
    Stamped,
    check_cap,
    check_window,
    ignores_window,
)
from dfo_trade_engine.feed.checking.zone import ZONE, check_zone, check_zone_by_edit
from dfo_trade_engine.feed.domain.mapping.directory import Directory
from dfo_trade_engine.feed.domain.mapping.leg import MappedLeg, RawLeg, Rejection, parsed
from dfo_trade_engine.feed.domain.mapping.mapper import map_leg
from dfo_trade_engine.feed.ports import CounterpartyDirectory, IceRefusedError
from dfo_trade_engine.identifiers import IceLegId

SEARCH, FETCH = Question("search"), Question("fetch")
OF_LEGS = (WINDOW, ZONE, CAP, legs.TRADE_CODE, legs.LEG_CODE, legs.COLLISIONS, legs.VALIDITY)

_CONNECTION = ("DFO_ICE_URL", "DFO_ICE_USERNAME", "DFO_ICE_PASSWORD")
_OFFSET = re.compile(r":\d\d(\.\d+)?(Z|[+-]\d\d(:?\d\d)?)$", re.IGNORECASE)
_TRIED_ALONE = 5


class _Sample(NamedTuple):
    newest: list[RawLeg]
    is_unfiltered: bool
    """Searches ignore their window."""
    answered: bool


def check_tenant(
    probe: Probe, source: CounterpartyDirectory, clock: Clock, *, sample: int, edited: IceLegId | None = None
) -> Iterator[Finding]:
    """Yield one finding for each question. `edited` is a leg that the operator has just edited."""
    raws, is_unfiltered, answered = yield from _take_sample(probe, clock(), sample)
    # A second refused login could lock the account.
    if not answered and id(source) == id(probe.ice):
        yield from (question.cannot_tell("ICE did not answer.") for question in (DIRECTORY, SHARED_IDS, *OF_LEGS))
        return
    directory = yield from _read_directory(probe, source)
    if is_unfiltered:
        yield WINDOW.failed("ICE lists legs outside the window asked for.", *QUERY_SETTINGS)
    if not raws:
        skipped = OF_LEGS[1:] if is_unfiltered else OF_LEGS
        yield from (question.cannot_tell("No leg could be read.") for question in skipped)
        return
    mapping, now = probe.settings.mapping, clock()
    results = [map_leg(raw, directory, mapping, now=now) for raw in raws]
    stamped = _stamped(raws, results)
    window = None if is_unfiltered else _asking(WINDOW, lambda: check_window(probe, stamped))
    yield from [window] if window else []
    searches_agree = window is not None and window.verdict == "ok"
    if edited is None or (stamped and all(leg.has_offset for leg in stamped)):
        yield check_zone(stamped, mapping.timezone, now, searches_agree=searches_agree)
    else:
        yield _asking(ZONE, lambda: check_zone_by_edit(_fetch_one(probe, edited, now), mapping.timezone, now))
    if window is None or window.verdict == "failed":
        yield CAP.cannot_tell("That takes a window filter that works.")
    else:
        yield _asking(CAP, lambda: check_cap(probe, stamped))
    read = [result.source for result in results if result.source]
    yield legs.check_trade_code(read, mapping)
    yield legs.check_leg_code(read, mapping)
    yield legs.check_collisions(results)
    yield legs.check_validity(results) if directory else legs.VALIDITY.cannot_tell("That takes the directory.")


def _read_directory(probe: Probe, source: CounterpartyDirectory) -> Generator[Finding, None, Directory]:
    try:
        lines, trouble = source.counterparties(), "It is empty, which would fail every leg."
    except DfoError as error:
        lines, trouble = [], str(error)
    if directory := Directory(lines):
        yield from check_parties(lines, probe.settings.mapping.client_id_pattern)
    else:
        yield DIRECTORY.failed(trouble, "DFO_ICE_COUNTERPARTIES_PATH", "DFO_COUNTERPARTIES_FILE")
        yield SHARED_IDS.cannot_tell("That takes the directory.")
    return directory


def _take_sample(probe: Probe, now: datetime, size: int) -> Generator[Finding, None, _Sample]:
    is_unfiltered, answered, leg_ids = False, True, []
    try:
        is_unfiltered = ignores_window(probe)
        # If so, narrower searches would only bring the same reply again.
        leg_ids = sorted(probe.between(EARLIEST, LATEST) or ())[-size:] if is_unfiltered else probe.newest(now, size)
    except IceRefusedError as error:
        yield SEARCH.failed(str(error), *QUERY_SETTINGS, "DFO_ICE_BOOKS", "DFO_ICE_SEARCH_PATH")
    except DfoError as error:
        answered = False
        yield SEARCH.failed(str(error), *_CONNECTION)
    else:
        if leg_ids or is_unfiltered:
            yield SEARCH.ok(f"ICE at {probe.ice.source} answers searches.")
        else:
            yield SEARCH.warning("ICE answers, but lists no leg at any time.", "DFO_ICE_BOOKS", *QUERY_SETTINGS)
    if not leg_ids:
        yield FETCH.cannot_tell("No leg was listed.")
        return _Sample([], is_unfiltered, answered)
    try:
        raws, finding = _fetch(probe, leg_ids)
    except DfoError as error:
        raws, finding = [], FETCH.failed(str(error), "DFO_ICE_TRADES_PATH", "DFO_ICE_TIMEOUT_SECONDS")
    yield finding
    return _Sample(raws, is_unfiltered, answered)


def _fetch(probe: Probe, leg_ids: Sequence[IceLegId]) -> tuple[list[RawLeg], Finding]:
    raws, refusals = probe.fetch(leg_ids, probe.settings.batch_size)
    got = f"ICE returned {len(raws):,} of the {len(leg_ids):,} newest legs."
    if len(raws) >= len(leg_ids):
        return raws, FETCH.ok(got)
    raws = raws or probe.fetch(leg_ids[:_TRIED_ALONE], 1)[0]
    cause = refusals[0].reason if refusals else "It left the others out."
    if not raws:
        return raws, FETCH.failed(f"{got} {cause}", "DFO_ICE_TRADES_PATH")
    return raws, FETCH.warning(f"{got} {cause} A batch may be too big, or hold a bad leg.", "DFO_ICE_BATCH_SIZE")


def _fetch_one(probe: Probe, leg_id: IceLegId, now: datetime) -> Stamped | None:
    raws, _ = probe.fetch([leg_id], 1)
    results = [map_leg(raw, Directory(()), probe.settings.mapping, now=now) for raw in raws]
    return next((leg for leg in _stamped(raws, results) if leg.leg_id == leg_id), None)


def _stamped(raws: Sequence[RawLeg], results: Sequence[MappedLeg | Rejection]) -> list[Stamped]:
    return [
        Stamped(leg.leg_id, leg.created_at, leg.updated_at, _has_offset(raw))
        for raw, result in zip(raws, results, strict=True)
        if (leg := result.source) and leg.leg_id is not None and leg.created_at and leg.updated_at
    ]


def _has_offset(raw: RawLeg) -> bool:
    return bool(_OFFSET.search(parsed(raw)["lastUpdateTime"].strip()))


def _asking(question: Question, ask: Callable[[], Finding]) -> Finding:
    try:
        return ask()
    except DfoError as error:
        return question.failed(str(error), "DFO_ICE_TIMEOUT_SECONDS", "DFO_ICE_REQUESTS_PER_SECOND")
