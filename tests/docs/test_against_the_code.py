"""The docs name only commands, settings and states that exist, and their tables leave none out."""

import re

import pytest
import yaml

from dfo_runner.settings.sections import all_options
from dfo_trade_engine.choices import choices
from dfo_trade_engine.regulatory.domain.records import State
from dfo_trade_engine.treasury.gateway.records import FileState
from tests.commands import every_command
from tests.compatibility.surface import (
    command_lines,
    command_mentions,
    fenced,
    pages,
    quoted,
    why_line_fails,
    why_mention_fails,
)
from tests.snippets import ROOT
from tools import reference

MANUAL = "\n".join(page.read_text(encoding="utf-8") for page in [*pages(ROOT), ROOT / "CONTRIBUTING.md"])


def read(page):
    return (ROOT / "docs" / page).read_text(encoding="utf-8")


@pytest.mark.parametrize("page", reference.PAGES, ids=lambda page: page.stem)
def test_a_generated_page_is_up_to_date(page):
    assert page.read_text(encoding="utf-8") == reference.up_to_date(page), "Run `make reference`."


def test_commands_parse():
    assert {line: why for line in command_lines(MANUAL) if (why := why_line_fails(line))} == {}
    assert {mention: why for mention in command_mentions(MANUAL) if (why := why_mention_fails(mention))} == {}


def test_settings_exist():
    real = {option.variable + ending for option in all_options() for ending in ("", "_FILE")}
    no_settings = {"DFO_CONFIG", "DFO_KAFKA_SERVICE_HOST", "DFO_TEST_ESMA_SCHEMAS"}
    assert set(re.findall(r"\bDFO_[A-Z_]*[A-Z]\b", MANUAL)) - real - no_settings == set()


def test_no_install_command_asks_an_index_for_our_name():
    """The name is not ours on any public index, so whoever took it could have their code installed."""
    assert re.findall(r"dfo-trade-engine\[[\w,]+\](?! @ )|install.* '?dfo-trade-engine'?(?: |$)", MANUAL, re.M) == []


def test_the_table_of_alerts_has_every_rule_with_its_severity():
    files = [yaml.safe_load(file.read_text(encoding="utf-8")) for file in ROOT.glob("deploy/alerts/*.yaml")]
    rules = [rule for file in files for group in file["groups"] for rule in group["rules"]]
    listed = dict(re.findall(r"^\| `(Dfo\w+)` \| (\w+) \|", read("runbooks/alerts.md"), re.MULTILINE))
    assert listed == {rule["alert"]: rule["labels"]["severity"] for rule in rules}


def test_the_table_of_recoveries_has_every_recovery():
    table = "\n".join(line for line in read("runbooks/recovery.md").splitlines() if line.startswith("|"))
    recoveries = {f"dfo {words}" for words in every_command() if words.endswith(("restore", "republish", "rebind"))}
    assert recoveries - set(quoted(table)) == {"dfo treasury service republish"}  # It only says that it cannot.


@pytest.mark.parametrize(
    ("page", "states"), [("reference/regulatory.md", State), ("guides/quantum-gateway.md", FileState)]
)
def test_a_state_diagram_has_the_codes_states(page, states):
    [diagram] = fenced(read(page), "mermaid")
    drawn = {state.replace("_", "-") for move in re.findall(r"(\w+) --> (\w+)", diagram) for state in move}
    assert drawn == set(choices(states)) <= set(quoted(read(page)))
