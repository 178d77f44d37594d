"""Builds each section when it is asked for, so that a command needs only the ones it uses."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from attrs import NOTHING

from dfo_runner.settings.sections import Option, options_of
from dfo_runner.settings.sources import from_file, from_variables
from dfo_runner.settings.values import convert
from dfo_trade_engine.errors import SettingsError


class Settings:
    """What the variables say, over what the TOML file says. Anything wrong raises `SettingsError`.

    `variables` stands in for the process's environment. `file` defaults to the one that DFO_CONFIG names.
    """

    def __init__(self, variables: Mapping[str, str] | None = None, *, file: str | Path | None = None) -> None:
        variables = os.environ if variables is None else variables
        file = file or variables.get("DFO_CONFIG", "").strip()
        self._given = (from_file(Path(file)) if file else {}) | from_variables(variables)

    def section[T](self, kind: type[T], **wired: object) -> T:
        """Return a whole section, by its class. `wired` gives the fields that are not settings."""
        options = options_of(kind)
        _require([option for option in options.values() if option not in self._given])
        values = {name: self.value(kind, name) for name, option in options.items() if option in self._given}
        return kind(**values, **wired)

    def value(self, kind: type, name: str) -> Any:
        """Return one setting, whatever else its section lacks."""
        option = options_of(kind)[name]
        field = option.field
        if option not in self._given:
            _require([option])
            return field.default
        value = convert(self._given[option], field.type)
        try:
            if field.validator:
                field.validator(None, field, value)
        except SettingsError as error:
            # The core knows its fields by their own names.
            complaint = str(error).removeprefix(f"{name} ").removeprefix(f"{option.variable} ")
            raise SettingsError(f"{self._given[option].label} {complaint}") from None
        return value


def _require(absent: list[Option]) -> None:
    if missing := [option.variable for option in absent if option.field.default is NOTHING]:
        raise SettingsError(f"{' and '.join(missing)} must be set.")
