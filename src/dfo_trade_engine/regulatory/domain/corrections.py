"""What a person may put in place of a trade's terms or of reference data."""

from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from decimal import Decimal
from re import fullmatch

from msgspec.structs import replace

from dfo_trade_engine.errors import SettingsError
from dfo_trade_engine.regulatory.domain.identifiers import is_isin, is_lei
from dfo_trade_engine.regulatory.domain.normalising import reference_key
from dfo_trade_engine.regulatory.domain.records import Amount, Terms


def _checked(is_valid: Callable[[str], object]) -> Callable[[str], str]:
    def read(text: str) -> str:
        if not is_valid(text):
            raise ValueError
        return text

    return read


def _time(text: str) -> datetime:
    if (moment := datetime.fromisoformat(text)).tzinfo is None:
        raise ValueError
    return moment.astimezone(UTC)


def _amount(text: str) -> Amount:
    if not (match := fullmatch(r"([0-9]{1,18}(?:\.[0-9]{1,13})?) ?([A-Z]{3})", text)):
        raise ValueError
    return Decimal(match[1]), match[2]


_FIELDS: dict[str, tuple[str, Callable[[str], object], str]] = {
    "lei": ("counterparty", _checked(is_lei), "an LEI with the right check digits"),
    "isin": ("instrument", _checked(is_isin), "an ISIN with the right check digit"),
    "trader": ("trader", reference_key, "a trader's key in reference data"),
    "trader_decided": ("trader", _checked("yes".__eq__), "yes"),
    "capacity": ("capacity", _checked(("DEAL", "MTCH", "AOTC").__contains__), "DEAL, MTCH or AOTC"),
    "execution_time": ("execution_time", _time, "a time with a zone, such as 2025-09-01T10:15:30.123456Z"),
    "buyer": ("buyer", _checked(("ebury", "counterparty").__contains__), "ebury or counterparty"),
    "quantity": ("quantity", _amount, "a number and a currency, such as 250000.00GBP"),
    "price": ("price", _amount, "a number and a currency, such as 1.265USD"),
}
"""For each field: the term that it stands in for, its reader, and what it must be."""


def check(corrections: Mapping[str, str]) -> None:
    """An empty value is allowed, and takes a correction back."""
    for name, text in corrections.items():
        if name not in _FIELDS:
            raise SettingsError(f"{name!r} cannot be corrected. Choose from: {', '.join(_FIELDS)}.")
        _, read, expected = _FIELDS[name]
        try:
            if text:
                read(text)
        except ValueError, OverflowError:
            raise SettingsError(f"{name} must be {expected}, not {text!r}.") from None


def corrected(terms: Terms, corrections: Mapping[str, str]) -> Terms:
    changes = {name: _FIELDS[name][1](text) for name, text in corrections.items() if _FIELDS[name][0] == name}
    return replace(terms, **changes) if changes else terms


def still_standing(corrections: Mapping[str, str], old: Terms, new: Terms) -> dict[str, str]:
    """A correction lapses when the source changes the term, or it would hide that change for ever."""
    return {
        name: text
        for name, text in corrections.items()
        if getattr(old, _FIELDS[name][0]) == getattr(new, _FIELDS[name][0])
    }
