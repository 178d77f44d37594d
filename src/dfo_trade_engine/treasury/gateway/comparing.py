"""Compares two sets of QXT files by record, however each was split into files."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Literal

from attrs import frozen

from dfo_trade_engine.errors import InputError
from dfo_trade_engine.events.instrument import record_key
from dfo_trade_engine.treasury.gateway.layout import OTHERS, Layout

type Named = tuple[str, bytes]
type _Change = tuple[str, dict[str, str]]
"""Where the line is, and its values by column."""

_OURS_ALONE = ("@key", "@source", "@prerequisites")
_DOS_END_OF_FILE = "\x1a"


@frozen(kw_only=True)
class Difference:
    """The first change at which a record's two histories part."""

    record: str
    kind: Literal["only-ours", "only-legacy", "differs"]
    ours: str | None
    legacy: str | None
    """Like `ours`, a file and a line."""
    columns: dict[str, tuple[str | None, str | None]]
    """Our value and the legacy one."""


@frozen(kw_only=True)
class Comparison:
    matching: int
    differences: list[Difference]


def compare(layout: Layout, ours: Iterable[Named], legacy: Iterable[Named]) -> Comparison:
    """Take each side's files in the order of their import. A record matches if its changes do, in order."""
    left, right = _histories(layout, ours), _histories(layout, legacy)
    records = sorted(left.keys() | right.keys())
    differences = [found for record in records if (found := _difference(record, left[record], right[record]))]
    return Comparison(matching=len(records) - len(differences), differences=differences)


def _difference(record: str, ours: list[_Change], legacy: list[_Change]) -> Difference | None:
    for (here, mine), (there, theirs) in zip(ours, legacy, strict=False):
        if mine != theirs:
            pairs = {name: (mine.get(name), theirs.get(name)) for name in mine | theirs}
            columns = {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}
            return Difference(record=record, kind="differs", ours=here, legacy=there, columns=columns)
    if len(ours) > len(legacy):
        return Difference(record=record, kind="only-ours", ours=ours[len(legacy)][0], legacy=None, columns={})
    if len(legacy) > len(ours):
        return Difference(record=record, kind="only-legacy", ours=None, legacy=legacy[len(ours)][0], columns={})
    return None


def _histories(layout: Layout, files: Iterable[Named]) -> defaultdict[str, list[_Change]]:
    types = {record.code: type_ for type_, record in layout.records.items()}
    histories: defaultdict[str, list[_Change]] = defaultdict(list)
    for name, content in files:
        for place, cells in _lines(layout, name, content):
            if cells[0] not in types:
                raise InputError(f"{place} does not start with the code of a record in the layout.")
            values = _values(layout.columns_of(types[cells[0]]), cells, place)
            histories[record_key(types[cells[0]], values["@id"])].append((place, values))
    return histories


def _lines(layout: Layout, name: str, content: bytes) -> Iterator[tuple[str, list[str]]]:
    try:
        text = content.decode(layout.encoding)
    except UnicodeDecodeError as error:
        raise InputError(f"{name} is not {layout.encoding}, as the layout says: see byte {error.start}.") from None
    for number, line in enumerate(text.removesuffix(_DOS_END_OF_FILE).split("\n"), 1):
        if line.strip():
            yield f"{name}:{number}", line.removesuffix("\r").split(layout.separator)


def _values(columns: list[str], cells: list[str], place: str) -> dict[str, str]:
    fixed = [column.removesuffix("?") for column in columns if column != OTHERS]
    if len(cells) < len(fixed) or (len(cells) > len(fixed) and OTHERS not in columns):
        raise InputError(f"{place} has {len(cells)} columns, and the layout has {len(fixed)}.")
    values = dict(zip(fixed, cells, strict=False))
    for cell in cells[len(fixed) :]:
        name, _, value = cell.partition("=")
        if name in values:
            raise InputError(f"{place} has the field {name!r:.60} twice.")
        values[name] = value
    return {name: value for name, value in values.items() if name not in _OURS_ALONE}
