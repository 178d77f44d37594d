import sqlite3
from contextlib import closing

import pytest

from dfo_demo.environment import open_environment
from dfo_demo.feed import play
from dfo_sandbox.ice import Desk
from dfo_sandbox.ice.desk import Action
from dfo_trade_engine.errors import DfoError
from tests.system.commands import Dfo

STORY = (
    "500 published",
    "A new package",
    "version 2: active",
    "rejected: instrument.notional",
    "failure resolved: fixed",
    "An idle poll",
    "nothing new",
    "version 2: deleted",
    "has no Ebury ID",
    "failure resolved: fixed",
    "no differences",
    "dfo-demo/dfo-demo.ebury.dfo.ice-trade-updates.jsonl",
)


def test_the_demo_repeats_whatever_the_settings_and_keeps_other_files(tmp_path):
    dfo = Dfo(tmp_path, {"DFO_OUTPUT_DIR": "real", "DFO_ICE_NONSENSE": "1", "DFO_CONFIG": "absent.toml"})
    dfo.run("demo")
    (notes := tmp_path / "dfo-demo" / "notes.jsonl").write_text("mine")
    rest = dfo.run("demo").stdout
    for words in STORY:
        assert words in rest
        rest = rest.partition(words)[2]
    assert notes.read_text() == "mine"
    assert [path.name for path in tmp_path.iterdir()] == ["dfo-demo"]


def test_the_demo_leaves_a_file_of_the_same_name_that_it_did_not_make(tmp_path):
    (tmp_path / "dfo-demo").mkdir()
    (theirs := tmp_path / "dfo-demo" / "state.sqlite").write_text("mine")
    assert "not made by a demo" in Dfo(tmp_path, {}).run("demo", status=2).complaint
    assert theirs.read_text() == "mine"


def test_the_demo_refuses_a_database_in_real_use_and_changes_nothing(dfo, tmp_path):
    def dump():
        with closing(sqlite3.connect(tmp_path / "state.sqlite")) as database:
            return list(database.iterdump())

    dfo.run("poll")
    before = dump()
    assert "real use" in dfo.run("demo", "--database", dfo.variables["DFO_DATABASE_URL"], status=2).complaint
    assert dump() == before


def test_the_demo_fails_if_the_output_differs_from_the_book(tmp_path, monkeypatch, capsys):
    def edit_unseen(desk, name):
        book = desk._book
        oldest = next(book.legs())
        book.edit(oldest["tradeLegId"], {"tradeName": "Unseen", "lastUpdateTime": oldest["lastUpdateTime"]})
        return Action(name="unseen", sentence="", leg_ids=())

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Desk, "change_client_id", edit_unseen)
    with pytest.raises(DfoError, match="does not match"), open_environment(None, None) as environment:
        play(environment)
    assert "Unseen" in capsys.readouterr().out
