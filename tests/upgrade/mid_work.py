"""Makes sure that a restored deployment has work in hand in every context, without which an upgrade proves nothing.

It reads the tables of format version 1, so it runs before any migration.
"""

import json

from tests.upgrade.outbox import undelivered


def require_mid_work(deployment, story, topics):
    for require in (_parcels, _failures, _held_messages, _seed_and_switch, _staged_file, _reports):
        require(deployment, story, topics)


def _parcels(deployment, story, topics):
    messages = undelivered(deployment.database)
    assert {each.stream for each in messages} == {"ice-feed", "trades", "treasury-entities", "treasury"}
    assert [each for each in messages if each.value in topics[each.topic]] == []
    keys = {(each.stream, each.key) for each in messages}
    assert ("ice-feed", story["legs"]["in the feed's outbox"]["ebury"]) in keys
    assert {("trades", story["legs"][part]["ebury"]) for part in ("in translate's outbox", "vanished")} <= keys


def _failures(deployment, story, _):
    def parts(query):
        found = {leg for (leg,) in deployment.database.rows(query)}
        return {part for part, leg in story["legs"].items() if leg["ice"] in found}

    open_failures = parts("SELECT leg_id FROM dfo_feed_failures WHERE status = 'open'")
    assert open_failures == {"mailed", "mended", "snoozed", "unmailed"}
    assert parts("SELECT leg_id FROM dfo_support_told") == {"mailed", "mended"}
    assert parts("SELECT leg_id FROM dfo_support_snoozes") == {"snoozed"}


def _held_messages(deployment, story, _):
    records = story["records"]
    assert sorted(deployment.database.rows("SELECT stream, kind, key FROM dfo_held")) == [
        ("treasury", "dead", records["malformed"]),
        ("treasury-entities.waiting", "waiting", records["unplaced"].rpartition(":")[2]),
        ("treasury.gate", "dead", records["dead at the gate"]),
        ("treasury.gate", "waiting", records["parked"]),
    ]


def _seed_and_switch(deployment, story, topics):
    rows, records = deployment.database.rows, story["records"]
    sent = {"{type}:{id}".format_map(json.loads(each)) for each in topics["ebury.treasury.quantum.outgoing"]}
    assert (records["seeded"],) in rows("SELECT name FROM dfo_gate_names WHERE present")
    assert (records["open sum"],) in rows("SELECT record FROM dfo_treasury_ledger WHERE due_at IS NOT NULL")
    assert sent.isdisjoint({records["seeded"], records["open sum"]})
    switches = [json.loads(switch) for (switch,) in rows("SELECT switch FROM dfo_treasury_switches")]
    assert ("fxDeal/spot", "service") in {(each["kind"], each["owner"]) for each in switches}


def _staged_file(deployment, story, _):
    folder = deployment.quantum_folder
    *earlier, (number, state, name, temporary) = deployment.database.rows(
        "SELECT number, state, name, staged_as FROM dfo_quantum_files ORDER BY number"
    )
    assert ({each[1] for each in earlier}, state) == ({"uploaded"}, "staged")
    assert (folder / temporary).exists() != (folder / "taken" / name).exists()
    assert (folder / f".sent-{number}.dfo-part").exists()
    assert {path.stem for path in folder.glob("dfo-receipts/*.json")} == {str(each + 1) for each in range(number)}


def _reports(deployment, story, _):
    states = dict(deployment.database.rows("SELECT key, state FROM dfo_regulatory_cases"))
    assert {part: states[leg["ebury"]] for part, leg in story["legs"].items() if leg["ebury"] in states} == {
        **dict.fromkeys(("reported", "corrected", "vanished"), "reported"),
        **dict.fromkeys(("in review", "resent"), "review"),
        **dict.fromkeys(("in doubt and taken", "in doubt and unsent"), "in-doubt"),
    }
    in_doubt = deployment.database.rows("SELECT id FROM dfo_regulatory_files")
    assert sorted(file in deployment.arm.register.files for (file,) in in_doubt) == [False, True]
