"""Failures as CSV, in which no cell can become a formula."""

import csv
import io
import re
from collections.abc import Iterable, Iterator

from dfo_trade_engine.events.codec import format_time
from dfo_trade_engine.support.cases import Case
from dfo_trade_engine.wording import visible

COLUMNS = (
    *("ice_leg_id", "id", "trade_code", "counterparty", "book", "live", "next_date", "first_seen"),
    *("last_published_version", "causes", "fields", "values", "what_to_do"),
    *("snoozed_until", "snoozed_by", "snoozed_why"),
)

# Where the list separator is a semicolon, a spreadsheet starts a cell at each one, even inside our quotes.
_FORMULA = re.compile(r'(^|;)(?=[ "]*[-=+@\uff0d\uff1d\uff0b\uff20])')


def to_csv(cases: Iterable[Case]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(COLUMNS)
    writer.writerows([_as_text(cell) for cell in _cells(case)] for case in cases)
    return text.getvalue()


def _cells(case: Case) -> Iterator[object]:
    failure, leg, snooze = case.failure, case.failure.leg, case.snooze
    yield from (failure.trade_leg_id, failure.id, leg.trade_code, leg.counterparty, leg.book_name)
    yield from ("yes" if case.is_live else "no", case.next_date, format_time(failure.first_seen))
    yield failure.last_published_version
    for part in ("code", "field", "value", "message"):
        yield " | ".join(getattr(each, part) or "" for each in failure.violations)
    yield from (format_time(snooze.until), snooze.by, snooze.why) if snooze else (None, None, None)


def _as_text(cell: object) -> str:
    return "" if cell is None else _FORMULA.sub(r"\1'", visible(str(cell)))
