"""How an instrument is written as a line of a QXT file."""

import re
import tomllib
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cached_property
from operator import attrgetter
from unicodedata import normalize

from attrs import Factory, frozen
from cattrs import BaseValidationError, Converter, transform_error

from dfo_trade_engine.errors import InputError, SettingsError
from dfo_trade_engine.events.instrument import Action, Instrument

OTHERS = "*"
"""The column that stands for every field with no column of its own, each as `name=value`."""
TEMPORARY = ".dfo-part"

_BETWEEN_PREREQUISITES = "|"
_CONTROLS = "\x00-\x1f\x7f-\x9f\u2028\u2029"
_FILE_NAME = re.compile(r"\w[\w.-]{0,199}", re.ASCII)
_ATTRIBUTES = {"@id": "id", "@subtype": "subtype", "@key": "idempotency_key", "@source": "source"}
_OWN_COLUMNS = (*_ATTRIBUTES, "@type", "@action", "@prerequisites")

_Cell = Callable[[Instrument], str]


@frozen(kw_only=True)
class RecordLayout:
    code: str
    columns: list[str] = Factory(list)
    """In place of the layout's."""


@frozen(kw_only=True)
class Layout:
    encoding: str
    separator: str
    line_end: str
    file_name: str
    max_bytes: int
    columns: list[str]
    free_text: list[str] = Factory(list)
    """The only fields in which a character that cannot be written is replaced."""
    actions: dict[Action, str]
    records: dict[str, RecordLayout]

    def name(self, number: int, now: datetime) -> str:
        return self.file_name.format(number=number, time=now.astimezone(UTC))

    def columns_of(self, type_: str) -> list[str]:
        return self.records[type_].columns or self.columns

    def line(self, instrument: Instrument) -> bytes:
        """Raise `InputError`, naming the column but not its value, if the instrument cannot be written truly."""
        if instrument.type not in self._plans:
            raise InputError(f"The layout has no record of type {instrument.type!r:.60}.")
        readers, named = self._plans[instrument.type]
        cells = [read(instrument) for read in readers]
        others = [] if named is None else sorted(instrument.fields.keys() - named)
        if "=" in "".join(others):
            raise InputError("The name of a field holds '='.")
        fields, free = instrument.fields, self._free
        cells += [f"{name}={self._mended(fields[name]) if name in free else fields[name]}" for name in others]
        if not self.can_write("".join(cells)):
            names = [*self.columns_of(instrument.type)[: len(readers)], *others]
            name = next(name for name, cell in zip(names, cells, strict=True) if not self.can_write(cell))
            raise InputError(
                f"{name!r:.60} holds a line break, the separator or a character that {self.encoding} lacks. "
                "If it is only free text, list it under free_text in the layout."
            )
        line = (self.separator.join(cells) + self.line_end).encode(self.encoding)
        if len(line) > self.max_bytes:
            raise InputError(f"Its line takes {len(line):,} bytes, and a file may have {self.max_bytes:,}.")
        return line

    def can_write(self, text: str) -> bool:
        if self._forbidden.search(text):
            return False
        # The round trip also catches an encoding that writes a look-alike.
        return text.isascii() or text.encode(self.encoding, "replace").decode(self.encoding, "replace") == text

    def _mended(self, text: str) -> str:
        if self.can_write(text):
            return text
        return normalize("NFC", self._forbidden.sub(" ", text)).encode(self.encoding, "replace").decode(self.encoding)

    @cached_property
    def _forbidden(self) -> re.Pattern[str]:
        return re.compile(f"[{_CONTROLS}{re.escape(self.separator)}]+")

    @cached_property
    def _free(self) -> frozenset[str]:
        return frozenset(self.free_text)

    @cached_property
    def _plans(self) -> dict[str, tuple[list[_Cell], set[str] | None]]:
        """For each type, what fills each column and, if it has `OTHERS`, the fields to leave out of that."""
        plans = {}
        for type_, record in self.records.items():
            columns = self.columns_of(type_)
            named = {column.removesuffix("?") for column in columns} if OTHERS in columns else None
            plans[type_] = [self._cell(column, record.code) for column in columns if column != OTHERS], named
        return plans

    def _cell(self, column: str, code: str) -> _Cell:
        name = column.removesuffix("?")

        def of_field(instrument: Instrument) -> str:
            if name == column and name not in instrument.fields and instrument.action != "delete":
                raise InputError(f"It lacks the field {name!r}, which the layout needs.")
            value = instrument.fields.get(name, "")
            return self._mended(value) if name in self._free else value

        own: dict[str, _Cell] = {
            "@type": lambda _: code,
            "@action": lambda instrument: self.actions[instrument.action],
            "@prerequisites": _prerequisites,
        }
        return attrgetter(_ATTRIBUTES[column]) if column in _ATTRIBUTES else own.get(column, of_field)


def _prerequisites(instrument: Instrument) -> str:
    if _BETWEEN_PREREQUISITES in "".join(instrument.prerequisites):
        raise InputError(f"A prerequisite holds {_BETWEEN_PREREQUISITES!r}, which stands between them in the file.")
    return _BETWEEN_PREREQUISITES.join(instrument.prerequisites)


def parse_layout(text: str) -> Layout:
    """Read a layout from TOML. Raise `SettingsError` for one that could write a corrupt or ambiguous file."""
    try:
        layout = Converter(forbid_extra_keys=True).structure(tomllib.loads(text), Layout)
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(f"The layout is not valid TOML: {error}.") from None
    except BaseValidationError as error:
        raise SettingsError(f"The layout is not valid: {'; '.join(transform_error(error))}.") from None
    _check_text(layout)
    _check_name(layout)
    for type_ in layout.records:
        columns, what = layout.columns_of(type_), f"columns for {type_}"
        _require(
            columns[:1] == ["@type"] and {"@id", "@action"} <= {*columns},
            f"{what} must start with @type and have @id and @action",
        )
        _require(OTHERS not in columns[:-1], f"{what} may have {OTHERS} only at the end")
        unknown = [column for column in columns if column.startswith("@") and column not in _OWN_COLUMNS]
        _require(not unknown, f"{what} may start with @ only if they are among {', '.join(_OWN_COLUMNS)}")
    return layout


def _check_text(layout: Layout) -> None:
    try:
        extends_ascii = "\r\n+~\\".encode(layout.encoding) == b"\r\n+~\\"
    except LookupError, ValueError:
        extends_ascii = False
    _require(extends_ascii, "encoding must be one that extends ASCII, such as cp1252, cp850 or utf-8")
    _require(layout.line_end in ("\r\n", "\n"), r'line_end must be "\r\n" or "\n", in double quotes')
    separator = layout.separator
    _require(
        len(separator) == 1 and separator.isascii() and not separator.isalnum() and separator not in "\r\n ?=.-",
        "separator must be one character that values do not need, such as a tab or a semicolon",
    )
    _require(layout.max_bytes > 0, "max_bytes must be above 0")
    _require(len(set(layout.actions.values()) - {""}) == 3, "actions must give create, update and delete a code each")
    codes = [record.code for record in layout.records.values()]
    _require(0 < len(codes) == len(set(codes) - {""}), "records must each have a code of their own")
    _require(all(map(layout.can_write, [*codes, *layout.actions.values()])), "codes must be plain text")
    _require(not any(name.startswith("@") for name in layout.free_text), "free_text may name only fields")


def _check_name(layout: Layout) -> None:
    moment = datetime(2025, 1, 6, tzinfo=UTC)
    try:
        names = [layout.name(number, moment) for number in (9, 10, 99_999, 100_000)]
    except LookupError, ValueError, AttributeError, TypeError:
        names = [""]
    _require(
        all(map(_FILE_NAME.fullmatch, names)) and names == sorted(set(names)) and not names[0].endswith(TEMPORARY),
        "file_name must be a plain name that sorts by its number, such as DFO_{number:09d}.qxt",
    )


def _require(holds: bool, complaint: str) -> None:
    if not holds:
        raise SettingsError(f"The layout's {complaint}.")
