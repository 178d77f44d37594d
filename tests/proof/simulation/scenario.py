"""What a seed chooses before the first poll."""

from datetime import UTC, datetime, timedelta
from random import Random
from typing import Literal

from attrs import frozen

OVERLAP = timedelta(minutes=15)

_ERAS = (
    ("UTC", "2025-06-02 10:00"),
    ("America/Los_Angeles", "2025-06-02 06:30"),
    ("Europe/London", "2025-10-25 23:30"),  # The hour from 01:00 is about to come twice.
    ("Europe/London", "2025-10-26 00:30"),
    ("Europe/Madrid", "2025-03-30 00:20"),  # The hour from 02:00 is about to be skipped.
)


@frozen(kw_only=True)
class Scenario:
    seed: int
    zone: str
    start: datetime
    legs: int
    rounds: int
    needs: Literal["windows", "sweeps", "reconciliation"]
    """The least that must absorb the faults. Anything more is never due, so it cannot hide a miss."""
    slice_size: int
    batch_size: int
    trusted_below: int
    brake: int
    latency: timedelta

    cap: int | None
    exclusive_bounds: bool
    refuses_deleted: bool
    search_lag: timedelta
    lists_old_stamp: bool
    """Until an edit is searchable, the leg is listed under its old time. Otherwise it is not listed."""
    stale_for: timedelta
    flakiness: float
    """How often ICE's reply is empty, halved, refused or short of a leg."""
    skews: tuple[timedelta, timedelta]
    """How far each poller's clock is ahead of ICE's."""

    mishaps: tuple[str, ...]
    """What may strike a process at a port call: `crash`, `error` or `pause`."""
    disaster: Literal["database lost", "database rolled back", "topics lost"] | None
    crash_at: int | None = None
    """Also crash at this port call, counted from the start of the history."""

    @property
    def fault_free(self) -> bool:
        return not self.mishaps and not self.disaster and self.crash_at is None


def scenario_for(seed: int) -> Scenario:
    random = Random(seed)
    pick = random.choice
    zone, start = pick(_ERAS)
    needs = pick(("windows", "windows", "sweeps", "reconciliation", "reconciliation"))
    is_wild = needs == "reconciliation"
    mishaps = pick(((), ("crash", "error"), ("pause",), ("crash", "error", "pause")))
    has_wild_clock = is_wild and random.random() < 0.2
    trusted_below = pick((4, 6, 100))

    def minutes(*choices: float) -> timedelta:
        return timedelta(minutes=pick(choices))

    return Scenario(
        seed=seed,
        zone=zone,
        start=datetime.fromisoformat(start).replace(tzinfo=UTC) + timedelta(seconds=random.randrange(1800)),
        legs=random.randint(4, 10),
        rounds=random.randint(6, 18),
        needs=needs,
        slice_size=pick((2, 3, 5, 2000)),
        batch_size=pick((1, 2, 3, 250)),
        trusted_below=trusted_below,
        brake=pick((1, 2, 200)),
        latency=timedelta(milliseconds=pick((0, 7, 150, 2000))),
        cap=pick((None, trusted_below + 1, trusted_below + 3)),
        exclusive_bounds=pick((False, True)),
        refuses_deleted=pick((False, True)),
        search_lag=minutes(0, 7, 11) if needs == "windows" else minutes(0, 7, 25, 50),
        lists_old_stamp=pick((False, True)),
        # A stale state that stands for the overlap, by the pollers' clocks, is believed by design.
        stale_for=minutes(0) if has_wild_clock else minutes(0, 4, 10),
        flakiness=pick((0, 0.05, 0.2)) if is_wild else 0,
        skews=(minutes(0, 0.02, -2, 2), minutes(-180, -20, 20, 180) if has_wild_clock else minutes(0, -2, 2)),
        mishaps=mishaps,
        disaster=pick((None, "database lost", "database rolled back", "topics lost")) if mishaps and is_wild else None,
    )
