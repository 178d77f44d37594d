"""Who the counterparties named on legs are."""

import re
from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache
from hashlib import sha256
from typing import NamedTuple, Self

from dfo_trade_engine.events.exact_json import dumps_sorted, loads
from dfo_trade_engine.events.ice_trade_failure import Violation
from dfo_trade_engine.events.ice_trade_update import Client, LiquidityProvider
from dfo_trade_engine.feed.domain.mapping.text import name_key, tidy
from dfo_trade_engine.feed.domain.mapping.violations import violation

type Party = Client | LiquidityProvider

CLIENT = "client"
LIQUIDITY_PROVIDER = "liquidityprovider"


class Counterparty(NamedTuple):
    """One line of the directory, as someone typed it."""

    name: str
    id: str | None
    """Ebury's id. A liquidity provider needs none."""
    type: str
    """`Client` or `LiquidityProvider`. Case, spaces, hyphens and underscores do not matter."""


def party_type(text: str) -> str:
    """Return `CLIENT` or `LIQUIDITY_PROVIDER` for any spelling of the two."""
    return re.sub(r"[ _-]", "", name_key(text))


class Directory:
    """Counterparties by name, whatever the name's case, spacing and Unicode form."""

    def __init__(self, counterparties: Iterable[Counterparty]) -> None:
        entries: dict[str, dict[tuple[str, str], Counterparty]] = {}
        for name, id_, type_ in sorted(counterparties, key=lambda line: line.name):
            line = Counterparty(tidy(name), tidy(id_ or "") or None, party_type(type_))
            if line.name:
                entries.setdefault(name_key(name), {}).setdefault((line.id or "", line.type), line)
        self._entries: Mapping[str, tuple[Counterparty, ...]] = {
            key: tuple(lines[each] for each in sorted(lines)) for key, lines in entries.items()
        }

    def __len__(self) -> int:
        return len(self._entries)

    def resolve(self, name: str, client_id_pattern: str) -> Party | Violation:
        """Return the party that goes by the name, or why there is none."""
        return _resolve(name, self._entries.get(name_key(name), ()), client_id_pattern)

    def names_changed_in(self, other: Directory) -> set[str]:
        """Return the keys of the names that the other directory adds, removes or alters."""
        keys = self._entries.keys() | other._entries.keys()
        return {key for key in keys if self._entries.get(key) != other._entries.get(key)}

    def keeping(self, keys: Iterable[str], source: Directory) -> Directory:
        """Return this directory, but with these names as the source has them."""
        entries = {**self._entries, **{key: source._entries.get(key, ()) for key in keys}}
        return Directory(line for lines in entries.values() for line in lines)

    def spelling_of(self, key: str) -> str:
        return self._entries[key][0].name

    def digest_of(self, keys: Iterable[str]) -> str:
        return sha256(dumps_sorted({key: self._entries.get(key) for key in keys})).hexdigest()

    def to_bytes(self) -> bytes:
        return dumps_sorted(self._entries)

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        return cls(Counterparty(*line) for lines in loads(stored).values() for line in lines)

    @cached_property
    def digest(self) -> str:
        return self.digest_of(self._entries)


@lru_cache(maxsize=16_384)
def _resolve(name: str, lines: tuple[Counterparty, ...], client_id_pattern: str) -> Party | Violation:
    if len(lines) > 1:
        return violation("counterparty-ambiguous", "counterparty", name)
    if not lines or lines[0].type not in (CLIENT, LIQUIDITY_PROVIDER):
        return violation("counterparty-unknown", "counterparty", name)
    line = lines[0]
    if line.type == LIQUIDITY_PROVIDER:
        return LiquidityProvider(name=line.name, id=line.id)
    if line.id is None:
        return violation("client-id-missing", "counterparty", line.name)
    # Case is mended only where the pattern asks for it, since some systems' ids differ by case alone.
    for spelling in (line.id, line.id.upper()):
        if re.fullmatch(client_id_pattern, spelling):
            return Client(id=spelling)
    return violation("client-id-format", "counterparty", line.id, line.name)
