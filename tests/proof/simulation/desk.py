"""The people who edit ICE, and the record of every state that they leave it in."""

from datetime import datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

from attrs import evolve

from dfo_sandbox.ice import Counterparty
from tests.proof.checker import LegState
from tests.proof.simulation.stage import Stage

_PARTIES = (
    Counterparty(name="Harbour Textiles", external_id="EBPCLI1"),
    Counterparty(name="Northwind Imports", external_id="EBPCLI2"),
    Counterparty(name="Lumière Foods", external_id="EBPCLI3"),
    Counterparty(name="Meridian Bank", external_id=None, type="LiquidityProvider"),
)
_NOTIONALS = (Decimal("12345678901234567.89"), Decimal("1.10"), Decimal("1E-7"), "1,000,000.50", 250000)
_MISTAKES = (
    {"tradeCode": "EBFX123"},
    {"tradeCode": None},
    {"counterparty": "Nobody Ltd"},
    {"bookName": " "},
    {"instrument": {"notional": "1.000,50"}},
    {"instrument": {"notional": Decimal("NaN")}},
)
_WEIGHTS = {
    "new": 3, "amend": 5, "amend_twice": 2, "amend_many": 1, "copy": 2, "swap_ids": 2, "recode": 2, "mistype": 2,
    "fix": 3, "postdate": 1, "edit_directory": 2,
}  # fmt: skip
_SWEPT_WEIGHTS = _WEIGHTS | {"delete": 4, "delete_many": 0.5, "undelete": 2}


class Version(NamedTuple):
    leg: dict | None
    since: datetime
    updated: datetime | None
    created: datetime | None
    """The leg's two times on ICE's wall clock."""


class Desk:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._pick = stage.random.choice
        self._weights = _WEIGHTS if stage.scenario.needs == "windows" else _SWEPT_WEIGHTS
        self._trades = 0
        self.versions: dict[int, list[Version]] = {}
        self.states: list[LegState] = []
        self.directories = [_PARTIES]
        while len(self.versions) < stage.scenario.legs:
            self._book(stage.clock() - timedelta(days=1, hours=stage.random.randrange(48), minutes=self._trades))

    def act(self) -> None:
        [action] = self._stage.random.choices(list(self._weights), list(self._weights.values()))
        self._stage.note(f"desk: {action.replace('_', ' ')}")
        getattr(self, f"_{action}")()

    def live(self) -> list[dict]:
        return [versions[-1].leg for versions in self.versions.values() if versions[-1].leg]

    def _new(self) -> None:
        self._book(self._after_typing())

    def _amend(self, leg: dict | None = None) -> None:
        strike = Decimal(len(self.states)).scaleb(-4) + 1
        self._edit(leg or self._any(), instrument={"notional": self._pick(_NOTIONALS), "strike": strike})

    def _amend_twice(self) -> None:
        """Amend whichever leg was written last, with the same stamp if that is recent enough to be true."""
        last = self.states[-1]
        if last.leg is None or self._stage.clock() - last.since >= timedelta(seconds=1):
            self._amend()
        self._amend(self.states[-1].leg)

    def _amend_many(self) -> None:
        for leg in self.live()[:8]:
            self._amend(leg)

    def _copy(self) -> None:
        self._trades += 1
        created = self._stamp(self._after_typing())
        self._edit(self._any(), tradeLegId=self._trades * 1000 + 1, tradeId=self._trades, creationTime=created)

    def _swap_ids(self) -> None:
        one, other = self._stage.random.sample(self.live(), 2)
        self._edit(one, tradeCode=other["tradeCode"], tradeLegCode=other["tradeLegCode"])
        self._stage.clock.advance(seconds=self._pick((0, 5)))
        self._edit(other, tradeCode=one["tradeCode"], tradeLegCode=one["tradeLegCode"])

    def _recode(self) -> None:
        self._edit(self._any(), **_codes(self._stage.random.randint(1, self._trades + 2), 1))

    def _mistype(self) -> None:
        self._edit(self._any(), **self._pick(_MISTAKES))

    def _fix(self) -> None:
        """Put a leg back as a careful dealer would have booked it."""
        leg = self._pick([state.leg for state in self.states[-6:] if state.leg in self.live()] or self.live())
        self._edit(leg, **self._details(*divmod(leg["tradeLegId"], 1000)))

    def _postdate(self) -> None:
        ahead = self._pick((timedelta(minutes=3), timedelta(minutes=20), timedelta(days=27_000)))
        self._edit(self._any(), lastUpdateTime=self._stamp(self._stage.clock() + ahead))

    def _delete(self) -> None:
        if len(self.live()) > 3:
            self._write(self._any()["tradeLegId"], None)

    def _delete_many(self) -> None:
        for _ in range(3):
            self._delete()

    def _undelete(self) -> None:
        if gone := [versions[-2].leg for versions in self.versions.values() if versions[-1].leg is None]:
            leg = self._pick(gone)
            self._edit(leg, **self._pick(({}, {"lastUpdateTime": leg["lastUpdateTime"]})))

    def _edit_directory(self) -> None:
        party = self._pick(_PARTIES)
        moved = evolve(party, external_id=f"EBPCLI{len(self.directories)}0")
        lines = self._pick(([party], [moved], [moved], [evolve(party, external_id="TBC")], [party, moved], []))
        if directory := (*(line for line in self.directories[-1] if line.name != party.name), *lines):
            self.directories.append(directory)
            self._stage.note("directory states", directory)

    def _book(self, at: datetime) -> None:
        self._trades += 1
        for position in range(1, self._pick((2, 3))):
            leg_id, stamp = self._trades * 1000 + position, self._stamp(at)
            leg = {"tradeLegId": leg_id, "tradeId": self._trades, "creationTime": stamp, "lastUpdateTime": stamp}
            self._write(leg_id, leg | self._details(self._trades, position), at)

    def _details(self, trade: int, position: int) -> dict:
        return _codes(trade, position) | {
            "bookName": self._pick(("UK-CLIENTS", "ES-CLIENTS")),
            "counterparty": self._pick(_PARTIES).name,
            "instrument": {"notional": self._pick(_NOTIONALS)},
        }

    def _any(self) -> dict:
        """Recent legs are the likeliest to be touched again."""
        live = self.live()
        recent = [state.leg for state in self.states[-3:] if state.leg in live]
        return self._pick(self._pick((live, recent or live)))

    def _after_typing(self) -> datetime:
        """Trades are created seconds apart. More legs than ICE's cap in one second could never be listed."""
        return self._stage.clock.advance(seconds=4)

    def _stamp(self, at: datetime) -> str:
        return f"{at.astimezone(self._stage.zone):%Y-%m-%d %H:%M:%S}"

    def _edit(self, leg: dict, **changes: object) -> None:
        leg = leg | {"lastUpdateTime": self._stamp(self._stage.clock())} | changes
        self._write(leg["tradeLegId"], leg)

    def _write(self, leg_id: int, leg: dict | None, at: datetime | None = None) -> None:
        at = at or self._stage.clock()
        times = (leg and datetime.fromisoformat(leg[key]) for key in ("lastUpdateTime", "creationTime"))
        self.versions.setdefault(leg_id, []).append(Version(leg, at, *times))
        self.states.append(LegState(leg_id, leg, at))
        self._stage.note("leg states", leg or f"{leg_id} deleted")


def _codes(trade: int, position: int) -> dict[str, str]:
    return {"tradeCode": f"EBFX{trade:08}", "tradeLegCode": f"EBFX{trade:08}{position:03}"}
