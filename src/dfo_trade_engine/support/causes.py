"""Names each kind of violation, says where it is put right, and groups failures by it."""

from collections import defaultdict
from collections.abc import Iterable

from attrs import frozen

from dfo_trade_engine.support.cases import Case

_LEG = "On the leg in ICE"
DIRECTORY = "In the counterparty directory"

KNOWN = {
    "trade-code-missing": ("No trade code", _LEG),
    "trade-code-format": ("Malformed trade code", _LEG),
    "leg-code-missing": ("No leg code", _LEG),
    "leg-code-format": ("Malformed leg code", _LEG),
    "leg-code-mismatch": ("Leg code of another trade", _LEG),
    "leg-id-conflict": ("Two legs with one id", "On either leg in ICE"),
    "counterparty-missing": ("No counterparty", _LEG),
    "counterparty-unknown": ("Unknown counterparty", "On the leg in ICE, or in the counterparty directory"),
    "counterparty-ambiguous": ("Counterparties with one name", DIRECTORY),
    "client-id-missing": ("Client with no Ebury ID", DIRECTORY),
    "client-id-format": ("Malformed client ID", DIRECTORY),
    "portfolio-format": ("Missing or misnamed portfolio", "On the leg or its portfolio in ICE"),
    "timestamp-invalid": ("Unreadable time", _LEG),
    "timestamp-in-future": ("Time in the future", _LEG),
    "amount-invalid": ("Unreadable amount", _LEG),
    "currency-invalid": ("Unknown currency", _LEG),
    "date-invalid": ("Unreadable date", _LEG),
    "date-order": ("Dates out of order", _LEG),
    "unreadable": ("Unreadable leg", _LEG),
    "too-large": ("Oversized leg", _LEG),
    "rule-failed": ("A rule that broke", "With the team that runs the feed"),
}
"""The title of each built-in code, and where it is fixed."""


@frozen(kw_only=True)
class Cause:
    code: str
    title: str
    where: str
    cases: tuple[Case, ...]

    @property
    def live(self) -> int:
        return sum(case.is_live for case in self.cases)


def describe(code: str) -> tuple[str, str]:
    """Return the title and the place, for the code of a user's own rule too."""
    return KNOWN.get(code) or (code.replace("-", " ").capitalize(), _LEG)


def by_cause(cases: Iterable[Case]) -> list[Cause]:
    """Keep the order of the cases, among the causes and within each. A leg is under every cause that it has."""
    grouped: defaultdict[str, list[Case]] = defaultdict(list)
    for case in cases:
        for code in case.codes:
            grouped[code].append(case)
    return [
        Cause(code=code, title=describe(code)[0], where=describe(code)[1], cases=tuple(members))
        for code, members in grouped.items()
    ]
