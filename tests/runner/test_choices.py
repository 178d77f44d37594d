"""Lists that come from a `Literal`. Spelt out here, since a wrong way to read one gives an empty list and no error."""

from typing import Literal

import pytest
from click.testing import CliRunner

from dfo_runner.cli.root import dfo
from dfo_runner.settings import Settings
from dfo_trade_engine.choices import choices
from dfo_trade_engine.errors import SettingsError
from dfo_trade_engine.treasury.service.settings import ServiceSettings

START = {"DFO_TREASURY_START": "2025-09-01"}


def test_choices_are_read_through_an_alias_and_anything_else_is_refused():
    type Side = Literal["buy", "sell"]
    type Either = Side | None
    assert choices(Side) == choices(Literal["buy", "sell"]) == ("buy", "sell")
    with pytest.raises(TypeError):
        choices(Either)


@pytest.mark.parametrize(
    ("command", "offered"),
    [
        ("regulatory list", "enriching held review queued in-doubt pending reported cancelled excluded dismissed"),
        ("held list", "retrying dead waiting review"),
        ("treasury switch", "bos service"),
    ],
)
def test_a_command_offers_every_choice(command, offered):
    manual = CliRunner().invoke(dfo, [*command.split(), "--help"]).output
    [listed] = [word for word in manual.split() if "|" in word]
    assert sorted(listed.strip("[]").split("|")) == sorted(offered.split())


def test_the_treasury_service_reads_every_input_by_default():
    inputs = Settings(START).section(ServiceSettings).inputs
    assert inputs == ("bos-instruments", "bos-changes", "broker-deals", "ice-trades")


def test_a_setting_takes_its_choices_and_names_them_when_wrong():
    given = {"DFO_TREASURY_AGGREGATE_PERIOD": "week", "DFO_TREASURY_INPUTS": "ice-trades, bos-changes"}
    settings = Settings(START | given).section(ServiceSettings)
    assert (settings.aggregate_period, settings.inputs) == ("week", ("ice-trades", "bos-changes"))
    with pytest.raises(SettingsError, match=r"must be one of day, week, month\."):
        Settings(START | {"DFO_TREASURY_AGGREGATE_PERIOD": "year"}).section(ServiceSettings)
