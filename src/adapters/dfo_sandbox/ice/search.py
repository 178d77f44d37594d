"""ICE's query language: `In`, `Between` and `And`."""

from collections.abc import Iterator
from datetime import datetime
from operator import attrgetter
from typing import Any

from dfo_sandbox.ice.book import Book, Row

_TEXT_FIELDS = {"Book": "book_name", "tradeId": "trade_id"}
_TIME_FIELDS = {"LastUpdateTime": "updated", "CreationTime": "created", "TradeDate": "trade_date"}


class QueryError(ValueError):
    """The query is not one that ICE understands."""


def search(book: Book, query: object, *, exclusive_bounds: bool) -> list[Row]:
    """Return the rows that match, least recently updated first."""
    terms = [(kind, field, _values(book, field, values)) for kind, field, values in _terms(query)]
    windows = (values for kind, field, values in terms if (kind, field) == ("Between", "LastUpdateTime"))
    rows = book.updated_between(*next(windows, ()))
    for kind, field, values in terms:
        rows = _matching(rows, kind, field, values, exclusive_bounds)
    return rows


def _terms(query: object) -> Iterator[tuple[str, str, list[Any]]]:
    match query:
        case {"type": "And", "queries": list(queries)}:
            for part in queries:
                yield from _terms(part)
        case {"type": "In", "field": str(field), "values": list(values)}:
            yield "In", field, values
        case {"type": "Between", "field": str(field), "values": [low, high]}:
            yield "Between", field, [low, high]
        case _:
            raise QueryError("A query is And with its queries, In with a list, or Between with two values.")


def _values(book: Book, field: str, values: list[Any]) -> list[Any]:
    if field in _TIME_FIELDS:
        return [_time(book, value) for value in values]
    if field not in _TEXT_FIELDS:
        raise QueryError(f"Unknown field {field!r}.")
    return [_sortable(str(value)) for value in values]


def _time(book: Book, value: object) -> datetime:
    if moment := book.read_time(value):
        return moment
    raise QueryError(f"{value!r} is not a date or time.")


def _sortable(text: str) -> str:
    """Pad digits, so that trade ids compare as numbers."""
    return text.zfill(20) if text.isdigit() else text


def _matching(rows: list[Row], kind: str, field: str, values: list[Any], exclusive: bool) -> list[Row]:
    found: Iterator[Any] = map(attrgetter((_TIME_FIELDS | _TEXT_FIELDS)[field]), rows)
    if field in _TEXT_FIELDS:
        found = (text and _sortable(text) for text in found)
    pairs = zip(rows, found, strict=True)
    if kind == "In":
        wanted = set(values)
        return [row for row, value in pairs if value in wanted]
    low, high = values
    if exclusive:
        return [row for row, value in pairs if value and low < value < high]
    return [row for row, value in pairs if value and low <= value <= high]
