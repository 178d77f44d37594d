"""Each stored state is migrated and carried on once. The tests then judge that one run, from the outside."""

import json
import re
from collections import Counter, defaultdict
from decimal import Decimal
from types import SimpleNamespace

import pytest

from dfo_sandbox import bos, ice
from tests.upgrade import commands
from tests.upgrade.carrying_on import carry_on
from tests.upgrade.mid_work import require_mid_work
from tests.upgrade.outbox import undelivered

UPDATES, FAILURES, TRADES = (
    f"ebury.dfo.{name}" for name in ("ice-trade-updates", "ice-trade-failures", "trade-updates")
)
ENTITIES, INSTRUMENTS = "ebury.treasury.broker-deal-entities", "ebury.treasury.quantum.outgoing"


@pytest.fixture(scope="module")
def before(deployment, story):
    topics = deployment.topics.values()
    require_mid_work(deployment, story, topics)
    return SimpleNamespace(
        topics=topics,
        undelivered=undelivered(deployment.database),
        files=[name for (name,) in deployment.database.rows("SELECT name FROM dfo_quantum_files ORDER BY number")],
    )


@pytest.fixture(scope="module", autouse=True)
def after(deployment, story, before):
    return carry_on(deployment, story)


def events(topics, topic):
    return [json.loads(value) for value in topics[topic]]


def keys(topics, topic):
    return [event["idempotencyKey"] for event in events(topics, topic)]


def test_every_undelivered_message_goes_out_once_with_its_stored_bytes(before, after):
    assert [each for each in before.undelivered if after.topics[each.topic].count(each.value) != 1] == []


@pytest.mark.parametrize("topic", [UPDATES, FAILURES, TRADES, ENTITIES, INSTRUMENTS])
def test_a_topic_keeps_what_it_had_and_repeats_nothing(before, after, topic):
    assert set(before.topics[topic]) < set(after.topics[topic])
    assert [key for key, times in Counter(keys(after.topics, topic)).items() if times > 1] == []


def test_the_feed_ends_with_what_ice_holds(deployment, after):
    assert ice.differences(ice.expect(deployment.ice.book), after.topics[UPDATES], after.topics[FAILURES]) == []


def test_the_feed_publishes_nothing_but_its_outbox_and_the_new_edits(story, before, after):
    def added(topic):
        return set(keys(after.topics, topic)) - set(keys(before.topics, topic))

    legs = story["legs"]
    updates = {"in the feed's outbox": 1, "corrected": 2, "mended": 1}
    assert added(UPDATES) == {f"{legs[part]['ebury']}:{version}" for part, version in updates.items()}
    assert added(FAILURES) == {f"{legs['unmailed']['ice']}:1", f"{legs['mended']['ice']}:2"}


def test_support_is_mailed_only_the_failure_that_is_neither_mailed_nor_snoozed(deployment, story):
    named = [[part for part, leg in story["legs"].items() if str(leg["ice"]) in mail] for mail in deployment.inbox]
    assert named == [["unmailed"]]


def test_each_event_of_the_feed_gives_one_trade_event(after):
    assert sorted(keys(after.topics, TRADES)) == sorted(keys(after.topics, UPDATES))


def test_broker_deals_go_on_from_their_versions_and_the_waiting_one_is_placed(story, after):
    versions = defaultdict(list)
    for event in events(after.topics, ENTITIES):
        versions[f"fxDeal:broker_deal:{event['id']}"].append(event["version"])
    assert versions == {story["records"]["rerated"]: [1, 2], story["records"]["unplaced"]: [1]}


def test_what_waited_has_gone_and_the_dead_letter_is_still_held_once(story, after):
    held = {(stream, kind): n for stream, kinds in after.held.items() for kind, n in kinds.items() if n}
    assert held == {("treasury", "dead"): 1}
    assert [letter["key"] for letter in after.treasury_letters] == [story["records"]["malformed"]]


def test_quantum_ends_with_the_books_of_bos(story, after):
    """They include the parked and the dead-lettered deal, the open sum, and a deal that needs the seed and switch."""
    expected = {tuple(record.split(":", 1)): fields for record, fields in story["finally in Quantum"].items()}
    assert bos.differences(expected, after.quantum) == []


def test_quantum_ends_with_the_valid_legs_of_ice(deployment, story, after):
    book, records = deployment.ice.book, after.quantum.records
    absent = ("vanished", "mailed", "snoozed", "unmailed")
    legs = {f"FXDEAL:{leg['ebury']}": book.leg(leg["ice"]) for part, leg in story["legs"].items() if part not in absent}
    assert {name for name, each in records.items() if name.startswith("FXDEAL:") and each.subtype == "ice"} == set(legs)
    for name, leg in legs.items():
        in_ice = {each["value"].replace(",", "") for each in leg["fields"] if each["code"].endswith("Notional")}
        in_quantum = {records[name].fields[side] for side in ("buyAmount", "sellAmount")}
        assert set(map(Decimal, in_quantum)) == set(map(Decimal, in_ice)), name


def test_no_instrument_says_again_what_quantum_was_last_told(after):
    last = {}
    for event in events(after.topics, INSTRUMENTS):
        record, said = (event["type"], event["id"]), (event["action"] == "delete", event["fields"])
        assert last.get(record) != said, event["idempotencyKey"]
        last[record] = said


def test_quantum_imports_each_instrument_once_and_in_order(after):
    assert [key for key in after.quantum.imported if not key.startswith("legacy:")] == keys(after.topics, INSTRUMENTS)


def test_the_staged_file_reaches_quantum_once_under_its_name(deployment, before, after):
    ours = [name for name in after.quantum.files if "legacy" not in name]
    assert ours[: len(before.files)] == before.files
    assert ours == sorted(set(ours))
    assert [path.name for path in deployment.quantum_folder.glob(".*.dfo-part")] == [f".sent-{len(ours)}.dfo-part"]


def test_the_stored_receipts_keep_a_new_database_from_sending_anything_again(deployment, tmp_path):
    for command in (commands.MIGRATE_GATEWAY, commands.RECOVER_GATEWAY, commands.UPLOAD):
        deployment.run(command, DFO_DATABASE_URL=f"sqlite:///{tmp_path / 'new.sqlite'}")
    assert list(deployment.quantum_folder.glob("*.qxt")) == []


def test_the_arm_has_had_just_what_each_trade_calls_for_under_one_trn(deployment, story):
    parts = {leg["ebury"][:-3]: part for part, leg in story["legs"].items()}
    owners, histories = {}, defaultdict(list)
    for records in deployment.arm.register.files.values():
        for record in records:
            if record.new:
                owners[record.id] = parts[re.search(r"<CmplxTradCmpntId>(\w+)<", record.new.decode())[1]]
            histories[record.id].append(record.code or ("report" if record.new else "cancellation"))
    once = ("reported", "in review", "in doubt and taken", "in doubt and unsent", "mended")
    assert sorted((owners[trn], history) for trn, history in histories.items()) == sorted(
        [
            *((part, ["report"]) for part in (*once, "in the feed's outbox", "in translate's outbox")),
            *((part, ["report", "cancellation", "report"]) for part in ("corrected", "resent")),
            ("vanished", ["report", "cancellation"]),
        ]
    )


def test_no_file_goes_to_the_arm_twice(deployment):
    assert len(deployment.arm.receipts) == len(deployment.arm.register.files)


def test_a_report_in_review_still_waits_for_a_person(story, after):
    assert [case["id"] for case in after.reviews] == [story["legs"]["in review"]["ebury"]]
