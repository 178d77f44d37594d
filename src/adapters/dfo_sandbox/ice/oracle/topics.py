"""Reading a topic as a consumer would: the last event of each key, and every break in the order."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, Literal

import msgspec


class _Ice(msgspec.Struct, rename="camel", gc=False):
    trade_leg_id: int


class Update(msgspec.Struct, rename="camel", gc=False):
    id: str
    version: int
    idempotency_key: str
    status: Literal["active", "deleted", "replaced"]
    last_update_time: str
    ice: _Ice


class Failure(msgspec.Struct, rename="camel", gc=False):
    trade_leg_id: int
    version: int
    status: Literal["open", "resolved"]
    violations: list[msgspec.Raw]


def last_updates(values: Iterable[bytes], found: list[str]) -> dict[str, tuple[Update, bytes]]:
    """Return each id's last event and its bytes, adding what is wrong on the way to `found`."""
    last: dict[str, tuple[Update, bytes]] = {}
    for value in values:
        if not (event := _read(value, Update, found)):
            continue
        previous = last.get(event.id)
        if not _is_new(event.id, (event, value), previous, found):
            continue
        if event.idempotency_key != f"{event.id}:{event.version}":
            found.append(f"{event.id} version {event.version} has the key {event.idempotency_key!r}.")
        if previous and not _rises(previous[0].last_update_time, event.last_update_time):
            found.append(f"{event.id} version {event.version} does not move lastUpdateTime forward.")
        last[event.id] = event, value
    return last


def open_failures(values: Iterable[bytes], found: list[str]) -> set[int]:
    """Return the legs whose last failure event is open, adding what is wrong on the way to `found`."""
    last: dict[int, tuple[Failure, bytes]] = {}
    for value in values:
        if not (event := _read(value, Failure, found)):
            continue
        name = f"The failure of leg {event.trade_leg_id}"
        if _is_new(name, (event, value), last.get(event.trade_leg_id), found):
            if event.status == "open" and not event.violations:
                found.append(f"{name} is open with no violations.")
            last[event.trade_leg_id] = event, value
    return {leg_id for leg_id, (event, _) in last.items() if event.status == "open"}


def _read(value: bytes, kind: type[Update | Failure], found: list[str]) -> Any:
    try:
        return msgspec.json.decode(value, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        found.append(f"An event on the {kind.__name__.lower()}s topic is unreadable ({error}): {value[:80]!r}.")
        return None


def _is_new(
    name: str,
    current: tuple[Update | Failure, bytes],
    previous: tuple[Update | Failure, bytes] | None,
    found: list[str],
) -> bool:
    version = current[0].version
    if previous is None:
        if version != 1:
            found.append(f"{name} starts at version {version}.")
    elif current[1] == previous[1]:
        return False
    elif version == previous[0].version:
        found.append(f"{name} repeats version {version} with different bytes.")
    elif version != previous[0].version + 1:
        found.append(f"{name} goes from version {previous[0].version} to {version}.")
    return True


def _rises(earlier: str, later: str) -> bool:
    try:
        return datetime.fromisoformat(earlier) < datetime.fromisoformat(later)
    except ValueError, TypeError:
        return False
