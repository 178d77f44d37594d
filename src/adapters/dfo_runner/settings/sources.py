"""Finds what the variables and the file say, and refuses names that look like mistakes.

typed-settings' own loaders are not used: they pass over a misspelt variable, take an empty one for a value
and fail on a byte order mark.
"""

import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path

from attrs import field, frozen

from dfo_runner.settings.sections import SECTIONS, Option, all_options, options_in
from dfo_trade_engine.errors import SettingsError

_SERVICE_LINK = re.compile(r".+_(SERVICE_HOST|SERVICE_PORT(_\w+)?|PORT_\d+_(TCP|UDP|SCTP)(_\w+)?)")
_ALMOST_THE_SAME = 0.9


@frozen(kw_only=True)
class Given:
    """A setting as it was written."""

    label: str
    """Names it in a message."""
    value: object = field(repr=False)
    is_pointer: bool
    """The value is the path of a file that holds the real one."""
    folder: Path = Path()
    """What a relative path starts from."""


def from_variables(environ: Mapping[str, str]) -> dict[Option, Given]:
    found = []
    for name, value in sorted(environ.items()):
        if not name.startswith("DFO_") or not value.strip() or _is_from_kubernetes(name, value):
            continue
        sections = [section for section in SECTIONS if name.startswith(f"DFO_{section.name.upper()}_")]
        if option := _by_variable(option for section in sections for option in options_in(section)).get(name):
            found.append((option, Given(label=name, value=value, is_pointer=name != option.variable)))
        elif name != "DFO_CONFIG" and not name.startswith("DFO_TEST_"):
            known = _by_variable(all_options())
            # The host service may have DFO_ variables of its own.
            if sections or get_close_matches(name.upper(), known, cutoff=_ALMOST_THE_SAME):
                raise SettingsError(f"{name} is not a setting. {_suggestion(name.upper(), known)}")
    return _once_each(found)


def _by_variable(options: Iterable[Option]) -> dict[str, Option]:
    return _with_pointers({option.variable: option for option in options}, "_FILE")


def from_file(path: Path) -> dict[Option, Given]:
    known = _with_pointers({option.key: option for option in all_options()}, "_file")
    found = []
    for key, value in _entries(path):
        if key not in known:
            raise SettingsError(f"{key} in {path} is not a setting. {_suggestion(key.lower(), known)}")
        if value != "":
            option = known[key]
            label = f"{key} in {path} ({option.variable})"
            found.append((option, Given(label=label, value=value, is_pointer=key != option.key, folder=path.parent)))
    return _once_each(found)


def read_text(path: Path, what: str) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise SettingsError(f"Cannot read {what}: {error.strerror}.") from None
    except ValueError:
        raise SettingsError(f"Cannot read {what}: it is not UTF-8 text. Save it as UTF-8.") from None


def _entries(path: Path) -> Iterator[tuple[str, object]]:
    try:
        document = tomllib.loads(read_text(path, f"the settings file {path}"))
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(f"The settings file {path} is not valid TOML: {error}.") from None
    for name, table in document.items():
        if isinstance(table, dict):
            yield from ((f"{name}.{key}", value) for key, value in table.items())
        else:
            yield name, table


def _is_from_kubernetes(name: str, value: str) -> bool:
    """A service named `dfo-kafka` puts DFO_KAFKA_PORT and the like in every pod of its namespace."""
    is_address = name.endswith("_PORT") and value.startswith(("tcp://", "udp://", "sctp://"))
    return is_address or bool(_SERVICE_LINK.fullmatch(name))


def _with_pointers(known: dict[str, Option], suffix: str) -> dict[str, Option]:
    return {name + suffix: option for name, option in known.items() if not name.endswith(suffix)} | known


def _once_each(found: Iterable[tuple[Option, Given]]) -> dict[Option, Given]:
    chosen: dict[Option, Given] = {}
    for option, given in found:
        if option in chosen:
            raise SettingsError(f"Set {chosen[option].label} or {given.label}, not both.")
        chosen[option] = given
    return chosen


def _suggestion(name: str, known: Iterable[str]) -> str:
    close = get_close_matches(name, list(known), n=1)
    return f"Did you mean {close[0]}?" if close else "docs/reference/settings.md lists them all."
