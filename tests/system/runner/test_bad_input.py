import pytest

from dfo_runner.feed import open_feed
from dfo_runner.settings import Settings
from dfo_sandbox.ice import Desk, Reply
from dfo_trade_engine.feed.polling import poll
from tests.system.commands import Dfo, folder_values, kafka_variables, local_variables
from tools.services.server import free_port


def cursor(dfo):
    with open_feed(Settings(dfo.variables)) as feed, feed.repo.reading() as state:
        return state.bookmarks.progress().cursor


def poll_here(dfo):
    with open_feed(Settings(dfo.variables)) as feed:
        return poll(feed)


@pytest.mark.parametrize(
    ("call", "reply"),
    [
        ("SearchTrades", Reply.html_page()),
        ("SearchTrades", Reply.failure()),
        ("GetTrades", Reply.cut_off()),
        ("GetCounterparties", Reply.server_error()),
    ],
    ids=["html", "failure-in-a-200", "cut-off", "server-error"],
)
def test_a_bad_reply_is_one_line_and_the_cursor_holds(dfo, ice, book, faults, call, reply):
    poll_here(dfo)
    before = cursor(dfo)
    Desk(book).amend()
    ice.script(call, reply, times=100)
    failed = dfo.run("poll", status=1)
    assert call in failed.complaint and len(failed.logs) == 1
    assert (failed.stdout, cursor(dfo)) == ("", before)
    ice.clear_scripts()
    assert poll_here(dfo).published == 1
    assert faults() == []


@pytest.mark.parametrize("service", ["ICE", "database", "Kafka"])
def test_a_dead_service_is_one_line_with_no_secret(dfo, service):
    nobody = f"127.0.0.1:{free_port()}"
    variables = {
        "ICE": {"DFO_ICE_URL": f"http://{nobody}"},
        "database": {"DFO_DATABASE_URL": f"postgresql://dfo:s3cret-db@{nobody}/dfo"},
        "Kafka": kafka_variables(nobody, "test.") | {"DFO_KAFKA_DEADLINE_SECONDS": "0.5"},
    }
    failed = dfo.given(**variables[service]).run("poll", status=1)
    assert "127.0.0.1" in failed.complaint and len(failed.logs) == 1
    assert "s3cret" not in failed.stderr


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("DFO_ICE_TIMEZONE", ""),
        ("DFO_ICE_PASWORD", "s3cret-typo"),
        ("DFO_DATABASE_URL", "postgresql:s3cret"),
        ("DFO_OUTPUT_DIR", ""),
    ],
)
def test_a_wrong_setting_is_one_line_that_names_it_and_ends_even_a_run(dfo, variable, value):
    failed = dfo.given(**{variable: value}).run("run", status=2)
    assert variable in failed.complaint and len(failed.logs) == 1
    assert "s3cret" not in failed.stderr


def test_a_refused_login_names_the_settings_and_no_secret(dfo):
    failed = dfo.given(DFO_ICE_PASSWORD="s3cret-wrong").run("poll", "--verbose", status=1)
    assert "DFO_ICE_PASSWORD" in failed.complaint and "s3cret" not in failed.stderr


def test_a_poll_asks_for_a_migration_which_needs_no_ice(dfo, tmp_path):
    (tmp_path / "new").mkdir()
    variables = local_variables(tmp_path / "new")
    assert "dfo migrate" in dfo.given(**variables).run("poll", status=1).complaint
    assert Dfo(tmp_path, variables).run("migrate").stdout == "Up to date: feed, consuming, support.\n"


def test_a_database_refuses_another_ice_or_destination_until_it_is_rebound(dfo, ice, tmp_path, faults):
    poll_here(dfo)
    before = cursor(dfo)
    other_ice = dfo.given(DFO_ICE_URL=f"http://localhost:{ice.port}")
    other_folder = dfo.given(DFO_OUTPUT_DIR="elsewhere")
    for trial in (other_ice, other_folder):
        assert "dfo rebind" in trial.run("poll", status=2).complaint
    assert (cursor(dfo), folder_values(tmp_path / "elsewhere")) == (before, [[], []])

    assert other_folder.run("rebind", "--json").json == {"delivered": 150}
    other_folder.run("poll")
    assert faults("elsewhere") == []


def test_text_from_ice_cannot_drive_the_terminal(dfo, book):
    book.edit(book.leg_ids()[0], {"counterparty": "[red]Acme\x1b[2J", "tradeDescription": "x"})
    book.edit(book.leg_ids()[1], {"tradeDescription": "\x9b2J\u202e"})
    in_words, in_json = dfo.run("poll", "--dry-run").stdout, dfo.run("poll", "--dry-run", "--json").stdout
    assert "[red]Acme" in in_words and r"\u009b2J\u202e" in in_json
    assert (in_words + in_json).replace("\n", "").isprintable()


def test_a_name_that_the_terminal_cannot_encode_is_spelt_out_and_json_stays_utf8(dfo, book):
    book.edit(book.leg_ids()[0], {"counterparty": "Łódź"})
    dfo = dfo.given(PYTHONIOENCODING="koi8-r")
    assert r"\u0141" in dfo.run("poll", "--dry-run").stdout
    assert "Łódź" in dfo.run("poll", "--dry-run", "--json").stdout
