"""Reads CSV and TSV files as people and spreadsheets save them."""

import codecs
import csv
import io
import re
import reprlib
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

from attrs import frozen

from dfo_trade_engine.errors import InputError
from dfo_trade_engine.feed.domain.mapping.text import name_key

MAX_TABLE_BYTES = 64 * 2**20

_SCIENTIFIC = re.compile(r"\d+(?:[.,]\d+E[+-]?|E\+)\d+", re.IGNORECASE)
_DELIMITERS = ",;\t"
_HEADER_WITHIN_LINES = 50


@frozen(kw_only=True)
class Row:
    path: Path
    line: int
    """Where the row starts in the file, counting from 1."""
    cells: Mapping[str, str]

    def __getitem__(self, column: str) -> str:
        """Return a cell without the spaces around it. An optional column that the file lacks is blank."""
        return self.cells[column]

    def identifier(self, column: str) -> str:
        """Return a cell, unless a spreadsheet has taken it for a number and lost digits of it."""
        if _SCIENTIFIC.fullmatch(cell := self[column]):
            raise self.error(
                f"a spreadsheet has rounded the {column} to {reprlib.repr(cell)}. "
                f"Format the column as text and enter the {column} again."
            )
        return cell

    def error(self, problem: str) -> InputError:
        """Return an error that names this row's file and line."""
        return _error(self.path, self.line, problem)


@frozen(kw_only=True)
class _Header:
    line: int
    delimiter: str
    keys: list[str]


def read_table(
    path: Path, required: Sequence[str], optional: Sequence[str] = (), *, max_bytes: int = MAX_TABLE_BYTES
) -> Iterator[Row]:
    """Yield the rows that are not blank, with their cells under the given column names, or raise `InputError`.

    The header is the first line that has every required column, in any case, spacing and order. Lines above
    it and other columns are ignored. The file is UTF-8, or UTF-16 with a byte-order mark.
    """
    text = io.StringIO(_read_text(path, max_bytes), newline="")
    header = _find_header(path, text, required)
    places = {}
    for column in (*required, *optional):
        if header.keys.count(key := _key(column)) > 1:
            raise _error(path, header.line, f"the header has more than one column {column!r}.")
        places[column] = header.keys.index(key) if key in header.keys else None
    for line, cells in _records(path, text, header):
        if not any(cells):
            continue
        if len(cells) != len(header.keys):
            cause = f"Put quotes around a value that holds {header.delimiter!r}."
            if len(cells) < len(header.keys):
                cause = "Is the row, or the file, cut short?"
            raise _error(path, line, f"the header has {len(header.keys)} cells but this row has {len(cells)}. {cause}")
        yield Row(path=path, line=line, cells={name: "" if at is None else cells[at] for name, at in places.items()})


def _read_text(path: Path, max_bytes: int) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(max_bytes + 1)
    except OSError as error:
        raise _error(path, None, f"cannot be read: {error.strerror}.") from error
    if len(content) > max_bytes:
        raise _error(path, None, f"is larger than the limit of {max_bytes:,} bytes.")
    encoding = "utf-16" if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        raise _not_text(path, error.object[: error.start].decode(encoding, "replace")) from error
    if "\0" in text:
        raise _not_text(path, text.partition("\0")[0])
    return text


def _not_text(path: Path, before: str) -> InputError:
    return _error(path, len(re.findall(r"\r\n?|\n", before)) + 1, "this is not UTF-8 text. Save the file as CSV UTF-8.")


def _find_header(path: Path, text: io.StringIO, required: Sequence[str]) -> _Header:
    """Read up to and including the header, which also settles the delimiter."""
    fewest_missing, nearest = list(required), None
    for line, content in enumerate(islice(text, _HEADER_WITHIN_LINES), start=1):
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([content[: csv.field_size_limit()]], delimiter=delimiter, skipinitialspace=True))
            keys = [_key(cell) for cell in cells]
            missing = [column for column in required if _key(column) not in keys]
            if not missing:
                return _Header(line=line, delimiter=delimiter, keys=keys)
            if len(missing) < len(fewest_missing):
                fewest_missing, nearest = missing, line
    lacks = f"the header lacks {', '.join(map(repr, fewest_missing))}" if nearest else "has no header"
    needs = f"It needs the columns {', '.join(required)}, separated by commas, semicolons or tabs."
    raise _error(path, nearest, f"{lacks}. {needs}")


def _records(path: Path, text: io.StringIO, header: _Header) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(text, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    line = header.line + 1
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = header.line + reader.line_num + 1
    except csv.Error as error:
        cause = str(error).replace("\t", r"\t")
        raise _error(path, line, f"a quote is unclosed or misplaced, or a cell is too long ({cause}).") from error


def _key(column: str) -> str:
    return re.sub(r"[ _-]", "", name_key(column))


def _error(path: Path, line: int | None, problem: str) -> InputError:
    name = str(path) if str(path).isprintable() else repr(str(path))
    return InputError(f"{name}, line {line}: {problem}" if line else f"{name} {problem}")
