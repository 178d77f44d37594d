"""Each runbook of the feed in docs/runbooks, typed from its own code block."""

import json

from dfo_trade_engine.feed.polling import poll
from tests.system.commands import folder_values
from tests.system.recovery.site import runbook

AHEAD = "holds messages that this database has no record of"
LOST = "has lost messages that this database delivered"


def last_values(records):
    return sorted({record.key: record.value for record in records}.values())


def values(records):
    return sorted(record.value for record in records)


def in_version_order(records):
    return sorted(records, key=lambda record: json.loads(record.value)["version"])


def test_an_empty_database_is_refused_and_then_carries_on_from_the_topics(site):
    site.change(DFO_DATABASE_URL=site.new_database())
    site.desk.do("amend", site.desk.book.leg_ids()[0])
    site.desk.do("delete", site.desk.book.leg_ids()[-10])
    site.dfo.run("migrate")
    site.refuses("poll", saying=AHEAD)

    site.follow("A lost or older feed database")

    site.trade()
    site.settle()
    assert site.offences() == []


def test_an_older_backup_is_refused_and_then_reuses_no_version(site):
    backup = site.back_up()
    site.trade()
    site.change(DFO_DATABASE_URL=backup)
    site.desk.do("amend", site.desk.book.leg_ids()[0])
    site.refuses("poll", saying=AHEAD)
    site.refuses("republish", saying="Run `dfo restore`")

    site.follow("A lost or older feed database")

    assert site.offences() == []


def test_a_deleted_topic_is_refused_and_then_refilled_with_the_same_bytes(site):
    before = site.read()
    site.broker.delete(site.topic("updates"))
    site.refuses("poll", saying="does not exist")
    site.dfo.run("migrate")
    site.refuses("poll", saying=LOST)
    site.refuses("restore", saying=LOST)

    site.follow("A lost feed topic")

    assert values(site.read()["updates"]) == last_values(before["updates"])
    site.trade()
    assert site.offences(wiped_updates=before["updates"], fault_free=False) == []


def test_added_partitions_are_refused_until_every_key_is_in_its_new_one(site):
    before = site.read()["updates"]
    site.broker.add_partitions(site.topic("updates"), 5)
    site.refuses("poll", saying="had 3 partitions and now has 5")

    site.follow("A lost feed topic")

    assert values(site.read()["updates"]) == sorted(values(before) + last_values(before))
    site.trade()
    assert site.offences(updates=in_version_order(site.read()["updates"]), fault_free=False) == []


def test_another_topic_is_refused_until_it_is_rebound_and_filled(site):
    before = site.read()["updates"]
    site.change(DFO_TOPICS_ICE_TRADE_UPDATES=site.topic("updates") + ".new")
    site.dfo.run("migrate")
    site.refuses("poll", saying="run `dfo rebind`", status=2)

    site.follow("Moving the feed")

    assert values(site.read()["updates"]) == last_values(before)
    site.trade()
    assert site.offences(wiped_updates=before, fault_free=False) == []


def test_a_folder_is_refused_until_it_is_rebound_and_filled(site, tmp_path):
    before, folder = site.read(), tmp_path / "out"
    site.change(
        DFO_KAFKA_BOOTSTRAP_SERVERS="",
        DFO_OUTPUT_DIR=str(folder),
        DFO_TOPICS_ICE_TRADE_UPDATES="",
        DFO_TOPICS_ICE_TRADE_FAILURES="",
    )
    assert "run `dfo rebind`" in site.dfo.run("poll", status=2).complaint
    assert folder_values(folder) == [[], []]

    site.follow("Moving the feed")

    assert list(map(sorted, folder_values(folder))) == [last_values(records) for records in before.values()]


def test_a_mass_deletion_waits_at_the_brake_until_it_is_confirmed(site):
    before = site.read()
    for leg_id in site.desk.book.leg_ids()[10:50]:
        site.desk.do("delete", leg_id)
    site.settle()
    _, confirm = runbook("The brake")
    assert site.dfo.run(*confirm, typed="n\n", status=1).stdout.count("40 deleted") == 1
    assert site.read() == before

    preview, _ = site.follow("The brake", typed="y\n")

    deleted = [record.key for record in site.read()["updates"] if json.loads(record.value)["status"] == "deleted"]
    assert len(deleted) > 20 and all(key in preview.stdout for key in deleted)
    assert site.run(poll).alerts == ()
    assert site.offences() == []
