"""Invented identifiers with the right check digits. The same key always gets the same one."""

from hashlib import sha256

from stdnum import isin
from stdnum.iso7064 import mod_97_10


def _lei(name: str) -> str:
    stem = f"TEST00{_digest(name)[:12]}"
    return f"{stem}{mod_97_10.calc_check_digits(stem)}"


def _digest(key: str) -> str:
    return sha256(key.encode()).hexdigest().upper()


FIRM_LEI = _lei("the firm")


def invent_reference(kind: str, key: str) -> dict[str, str] | None:
    if kind == "counterparty":
        return {"id": _lei(key)}
    if kind == "instrument":
        stem = f"EZ{_digest(key)[:9]}"
        return {"id": f"{stem}{isin.calc_check_digit(stem)}"}
    if kind == "trader":
        return {"id": f"GBTEST{_digest(key)[:6]}", "scheme": "NIDN", "country": "GB", "capacity": "DEAL"}
    return None
