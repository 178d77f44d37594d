"""The checks that settings share, as attrs validators.

A message names the variable if the settings' class has a `PREFIX` such as `DFO_ICE`, and otherwise the field.
"""

from collections.abc import Callable, Collection
from typing import Any
from zoneinfo import ZoneInfo

from attrs import Attribute

from dfo_trade_engine.errors import SettingsError

type Validator = Callable[[Any, Attribute[Any], Any], None]

A_DAY = 86_400


def require(holds: object, settings: object, name: str, complaint: str) -> None:
    """Raise a `SettingsError` about the field unless the condition holds. For rules that span several fields."""
    if not holds:
        prefix = getattr(settings, "PREFIX", None)
        label = f"{prefix}_{name.upper()}" if prefix else name
        raise SettingsError(f"{label} {complaint}.")


def must_be(expected: str, passes: Callable[[Any], object], *, quoting: bool = False) -> Validator:
    """Refuse a value for which `passes` is false or raises. Ask for `quoting` only where no secret could be pasted."""

    def check(settings: object, attribute: Attribute[Any], value: object) -> None:
        if value is None and attribute.default is None:
            return
        try:
            holds = passes(value)
        except ValueError, LookupError, OSError:
            holds = False
        require(holds, settings, attribute.name, f"must be {expected}" + (f", not {value!r}" if quoting else ""))

    return check


def between(low: float, high: float) -> Validator:
    return must_be(f"from {low} to {high}", lambda value: low <= value <= high, quoting=True)


def above_zero(at_most: float | None = None) -> Validator:
    if at_most is None:
        return must_be("above 0", lambda value: value > 0, quoting=True)
    return must_be(f"above 0 and at most {at_most}", lambda value: 0 < value <= at_most, quoting=True)


def one_of(allowed: Collection[str]) -> Validator:
    return must_be(f"one of {', '.join(allowed)}", lambda value: value in allowed)


# Some systems offer the host's own zone as `localtime`, which would differ from one machine to the next.
time_zone = must_be(
    "an IANA time zone such as Europe/London or UTC", lambda name: ZoneInfo(name).key != "localtime", quoting=True
)
