"""Reference numbers, and the checks on identifiers that the schemas do not make."""

import re
from functools import lru_cache
from hashlib import sha256

from stdnum import isin, lei

_DIGITS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
_PAIRS = [first + second for first in _DIGITS for second in _DIGITS]
_LEI = re.compile("[A-Z0-9]{18}[0-9]{2}").fullmatch
_ISIN = re.compile("[A-Z]{2}[A-Z0-9]{9}[0-9]").fullmatch
_NUMBER = re.compile("[A-Z]{2}[A-Z0-9]{1,33}|FI[A-Z0-9+-]{1,33}|LV[A-Z0-9-]{1,33}").fullmatch
_CONCAT = re.compile("[A-Z]{2}[0-9]{8}[A-Z][A-Z#]{4}[A-Z][A-Z#]{4}").fullmatch
_PERSONS = {"NIDN": _NUMBER, "CCPT": _NUMBER, "CONCAT": _CONCAT}

is_trn = re.compile("[A-Z0-9]{1,52}").fullmatch
is_currency = re.compile("[A-Z]{3}").fullmatch
is_country = re.compile("[A-Z]{2}").fullmatch


def trn_of(source: str, trade_id: str, event: str = "EXECUTION") -> str:
    """Return 50 digits of base 36. No version goes in, so a correction keeps its report's number."""
    number = int.from_bytes(sha256(f"{len(source)}:{source}|{len(trade_id)}:{trade_id}|{event}".encode()).digest())
    pairs = []
    for _ in range(25):
        number, pair = divmod(number, 36 * 36)
        pairs.append(_PAIRS[pair])
    return "".join(reversed(pairs))


@lru_cache(maxsize=65_536)
def is_lei(text: str) -> bool:
    return bool(_LEI(text) and lei.is_valid(text))


@lru_cache(maxsize=65_536)
def is_isin(text: str) -> bool:
    """Only the check digit is asked of the library, whose list of prefixes may lag behind the agencies'."""
    return bool(_ISIN(text) and isin.calc_check_digit(text[:-1]) == text[-1])


def is_person(text: str, scheme: str) -> bool:
    return scheme in _PERSONS and bool(_PERSONS[scheme](text))
