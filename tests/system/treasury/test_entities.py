import sys
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from itertools import count, pairwise
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import validate
from sqlalchemy import delete, inspect

from dfo_files.client_history import read_client_history
from dfo_postgres import SqlConsumerState, create_database_engine, migrate
from dfo_postgres.columns import metadata
from dfo_postgres.treasury.entities import SqlEntitiesTransaction
from dfo_runner.treasury import entities_readers, reporting_of
from dfo_trade_engine.consuming import Consumer
from dfo_trade_engine.errors import InputError
from dfo_trade_engine.events import exact_json
from tests.properties.profiles import scaled
from tests.snippets import ROOT, run_snippet
from tests.system.commands import Dfo, local_variables
from tests.system.treasury.bos_rig import Bos, Reporter, period
from tools.services import fresh_database

SCHEMA = ROOT / "src" / "dfo_trade_engine" / "events" / "schemas" / "broker-deal-ebury-entity.v1.json"
HISTORY = (period("Old", "EPUK-ES", 0, 5), period("Old", "EPBE-ES", 5))
EXPECTED = {
    "1": ("EBU LP", "EPUK-ES", None),
    "2": ("EBU LP", "EPBE-FR", None),
    "3": ("EPUK", "EPUK-UK", None),
    "4": ("EPUK", "EPUK-UK", None),
    "6": ("EBU LP", "EPBE-NL", None),
    "7": ("EBU LP", "EPBE-ES", None),
}


def story():
    bos = Bos()
    return [
        bos.client("Old", "EPBE-ES", 10, "r"),
        bos.client("New", "EPUK-FR", 11),
        bos.client("New", "EPBE-FR", 12, "u"),
        bos.client("Old", "EPBE-NL", 13, "u"),
        bos.client("New", "EPBE-DE", 20, "u"),
        bos.trade("forward_deal:1", "Old", 2),
        bos.trade("spot_deal:1", "New", 15),
        bos.trade("spot_deal:2", "Old", 15),
        bos.trade("spot_deal:3", "Old", 7),
        bos.trade("drawdown:1", "Old", 16, "1"),
        bos.deal("1", "r"),
        *(bos.deal(deal, is_mirror=deal == "3") for deal in "234567"),
        bos.deal("1", "u", rate=Decimal("1.3")),
        bos.deal("5", "d"),
        bos.allocation(1, "1", "drawdown:1", 17),
        bos.allocation(2, "2", "spot_deal:1", 17),
        bos.allocation(3, "2", "spot_deal:2", 18),
        bos.allocation(4, "3", "spot_deal:1", 18),
        bos.allocation(5, "4", "spot_deal:2", 18),
        bos.allocation(6, "5", "spot_deal:99", 18),
        bos.allocation(7, "7", "spot_deal:3", 18),
        bos.allocation(5, "6", "spot_deal:2", 19, "u"),
        bos.change("broker_deal_allocation", "d", 3),
    ]


@st.composite
def deliveries(draw):
    """Batches in which each row's changes first come in order, as its partition has them, and may come again."""
    changes = story()
    rows = {}
    for change in changes:
        rows.setdefault((change.topic, change.key), []).append(change)
    order = [rows[change.topic, change.key].pop(0) for change in draw(st.permutations(changes))]
    for first in draw(st.lists(st.integers(0, len(order) - 1), max_size=10)):
        order.insert(draw(st.integers(first + 1, len(order))), order[first])
    cuts = [0, *sorted(draw(st.sets(st.integers(1, len(order) - 1), min_size=2, max_size=6))), len(order)]
    batches = [order[start:end] for start, end in pairwise(cuts)]
    batches.insert(draw(st.integers(0, len(batches))), HISTORY)
    return batches


@pytest.fixture(scope="module")
def engine(postgres_server_url):
    with fresh_database(postgres_server_url) as url:
        engine = create_database_engine(url)
        migrate(engine, ["treasury"])
        yield engine
        engine.dispose()


def emptied(engine):
    with engine.begin() as connection:
        for name in metadata.tables.keys() & inspect(connection).get_table_names():
            connection.execute(delete(metadata.tables[name]))
    return engine


@pytest.fixture
def reporter(engine, tmp_path):
    return Reporter(tmp_path, emptied(engine))


def assert_is_the_end_of_the_story(reporter):
    assert reporter.view == EXPECTED
    last = {}
    for event in reporter.events:
        before = last.get(event["id"], {"version": 0})
        assert event["version"] == before["version"] + 1
        assert (
            before | {name: event[name] for name in ("version", "idempotencyKey", "changedAt", "isSnapshot")} != event
        )
        assert event["changedAt"] >= before.get("changedAt", "")
        last[event["id"]] = event
    assert {deal: (event["entity"], event["branch"], None) for deal, event in last.items()} == EXPECTED | {
        "5": (None, None, None)
    }
    assert (last["1"]["terms"]["rate"], last["5"]["status"]) == ("1.3", "deleted")


def consumer_of(reporter):
    """Another process of the reporter's, which is handed its records and relays nothing."""
    reporting = reporting_of(reporter.settings)
    repo = SqlConsumerState(reporter.engine, reporting.settings.stream, SqlEntitiesTransaction)
    return Consumer(
        repo=repo, readers=entities_readers(reporter.settings), handle=reporting.handle, clock=reporting.clock
    )


@settings(max_examples=scaled(20))
@given(batches=deliveries())
def test_the_end_is_the_same_for_any_interleaving_and_repetition(engine, tmp_path_factory, batches):
    reporter = Reporter(tmp_path_factory.mktemp("story"), emptied(engine))
    reporter.run()
    consumer, offsets = consumer_of(reporter), count()
    for batch in batches:
        if batch is HISTORY:
            reporter.load(*batch)
        else:
            consumer.consume([change.record(next(offsets)) for change in batch])
    reporter.run()
    assert_is_the_end_of_the_story(reporter)


def test_processes_that_read_different_topics_at_once_see_each_others_facts(reporter):
    def follow(topic):
        consumer = consumer_of(reporter)
        for offset, change in enumerate(each for each in story() if each.topic == topic):
            consumer.consume([change.record(offset)])

    reporter.run()
    with ThreadPoolExecutor(4) as pool:
        for job in [
            pool.submit(reporter.load, *HISTORY),
            *(pool.submit(follow, t) for t in {c.topic for c in story()}),
        ]:
            job.result()
    reporter.run()
    assert_is_the_end_of_the_story(reporter)


def test_a_first_run_publishes_only_once_it_has_read_everything(reporter):
    bos = Bos()
    reporter.write(bos.client("Acme", "EPUK-ES"))
    consumer_of(reporter).consume([bos.deal("1").record()])
    reporter.run(bos.allocation(1, "1", "spot_deal:1"), bos.trade("spot_deal:1", "Acme", 1))
    [event] = reporter.events
    assert (event["branch"], event["trade"]) == ("EPUK-ES", {"kind": "spot_deal", "id": "1"})


def test_the_commands_show_waits_import_history_and_restore_without_a_wrong_event(reporter, tmp_path):
    dfo, bos = Dfo(tmp_path, reporter.variables), Bos()
    reporter.write(*story(), bos.deal("9", provider=None, buy_currency="SECRET"))
    first = dfo.run("treasury", "entities", "--once", "--json")
    assert first.json["held"] == 1 and "SECRET" not in first.stderr
    [wait] = dfo.run("treasury", "waiting", "--json").json["waiting"]
    assert (wait["waits_for"], wait["items"], wait["example"]) == ("history:Old", 2, "1")

    (tmp_path / "past.csv").write_text("Client ID;Branch;Valid From\nOld;EPBE-ES;2024-01-06\nOld;EPUK-ES;2024-01-01\n")
    assert dfo.run("treasury", "import-history", "past.csv", "--json").json == {"periods": 2, "clients": 1, "events": 2}
    assert reporter.load(*HISTORY) == 0
    reporter.run()
    assert_is_the_end_of_the_story(reporter)
    for event in (sent := reporter.events):
        validate(event, exact_json.loads_strictly(SCHEMA.read_bytes()))

    dfo.run("treasury", "entities", "restore")
    assert reporter.view == {}
    reporter.run()
    assert (reporter.events, reporter.view) == (sent, EXPECTED)


@pytest.mark.parametrize(
    ("rows", "complaint"),
    [
        ("", "no rows"),
        ("A,X,01/02/2024,", "line 2: valid_from must be written like"),
        ("A,,2024-01-01,", "line 2: branch must"),
        ("A,X,2024-01-02,2024-01-02", "line 2: valid_to must be after"),
        ("A,X,2024-01-01,2024-03-01\nA,Y,2024-02-01,", "line 3: the period overlaps that of line 2"),
        ("A,X,2024-01-01,\nA,Y,2024-01-01,", "line 3: the period overlaps"),
    ],
)
def test_doubtful_history_is_refused_with_its_line(tmp_path, rows, complaint):
    (file := tmp_path / "past.csv").write_text(f"client_id,branch,valid_from,valid_to\n{rows}")
    with pytest.raises(InputError, match=complaint):
        read_client_history(file)


def test_a_period_with_no_end_lasts_until_the_next_and_a_repeated_row_counts_once(tmp_path):
    rows = "A,Y,2024-01-06T01:00+01:00\nA,X,2024-01-01\nA,X,2024-01-01"
    (file := tmp_path / "past.csv").write_text(f"client_id,branch,valid_from\n{rows}")
    assert read_client_history(file) == [period("A", "X", 0, 5), period("A", "Y", 5)]


def test_the_example_books_files_that_arrive_in_any_order(tmp_path):
    engine = create_database_engine((variables := local_variables(tmp_path))["DFO_DATABASE_URL"])
    migrate(engine, ["consuming"])

    def arrive(action, *rows):
        (tmp_path / "file.tsv").write_text("\r\n".join(["Trade Id\tSecurity\tQuantity", *rows]), newline="")
        python = Dfo(tmp_path, variables, Path(sys.executable))
        return python.run(ROOT / "examples" / "create_before_update.py", action, "file.tsv").stdout.splitlines()

    assert arrive("update", "1\tABC Security\t1600", "1\tABC Security\t1700", "3\tXYZ\t5") == ["Waiting: 3"]
    assert arrive("create", "1\tABC Security\t1500") == [
        "create 1: 1500 of ABC Security",
        "update 1: 1600 of ABC Security",
        "update 1: 1700 of ABC Security",
        "Waiting: 1",
    ]
    with engine.connect() as connection:
        assert connection.exec_driver_sql("SELECT * FROM booked_trades").all() == [("1", "ABC Security", "1700")]
    engine.dispose()


@pytest.mark.parametrize(("page", "heading"), [("gate", "The prerequisite gate"), ("treasury-entities", "The rule")])
def test_the_snippets_in_the_docs_hold(page, heading):
    run_snippet(f"docs/guides/{page}.md", heading)
