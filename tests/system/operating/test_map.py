"""The mapping as another team meets it."""

import json
from decimal import Decimal

import pytest

from dfo_trade_engine import InputError, read_legs
from dfo_trade_engine.events.exact_json import dumps, loads
from dfo_trade_engine.testing.builders import A_CLIENT, a_leg
from tests.snippets import run_snippet
from tests.system.commands import Dfo, folder_values

LEG = '{"tradeLegId": 1, "status": "Live", "amount": 12345678901234567.890}'
REPLY = f'{{"status": "Success",\n "tradeLegs": [{LEG}]}}'


def save(folder, *legs):
    (folder / "reply.json").write_bytes(dumps({"status": "Success", "tradeLegs": legs}))
    (folder / "counterparties.csv").write_text(f"name,id,type\n{A_CLIENT.name},{A_CLIENT.id},Client\n")
    return Dfo(folder, {"DFO_ICE_TIMEZONE": "UTC", "DFO_COUNTERPARTIES_FILE": "counterparties.csv"})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_saved_form_gives_the_same_exact_legs(encoding):
    forms = [f"[{LEG}, {LEG}]", f"{LEG}\r\n\r\n{LEG}\r\n", f"{REPLY}\n{REPLY}", f"[{REPLY}, {REPLY}]"]
    for form in forms:
        assert [str(leg["amount"]) for leg in read_legs(form.encode(encoding))] == ["12345678901234567.890"] * 2


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ('{"status": "Failure", "message": "No access", "tradeLegs": []}', "Failure.*No access"),
        (f'[{REPLY}, {{"errorMessage": "Busy", "tradeLegs": []}}]', "Busy"),
        ('{"status": "Success"}', "without the list"),
        ('{"counterparties": []}', "neither"),
        (f"{LEG}\n{LEG[:20]}", "line 2"),
        (" \n", "empty"),
        ('{"tradeLegId": "Müller"}'.encode("cp1252"), "UTF-8"),
        ("[" * 100_000, "too deep"),
    ],
    ids=range(8),
)
def test_anything_else_is_refused_with_its_cause(document, cause):
    with pytest.raises(InputError, match=cause):
        read_legs(document)


def test_the_manuals_examples_run(tmp_path, monkeypatch, capsys):
    save(tmp_path, a_leg(), a_leg(tradeLegId=7001, tradeCode="TBC"))
    monkeypatch.chdir(tmp_path)
    names = run_snippet("docs/guides/mapping.md", "As a library")
    good, bad = map(json.loads, capsys.readouterr().out.splitlines())
    assert good["ebury"]["client"] == {"id": A_CLIENT.id} and good["ice"]["instrument"]["notional"] == "250000.00"
    assert (bad["valid"], bad["tradeLegId"], bad["violations"][0]["code"]) == (False, 7001, "trade-code-format")
    large = a_leg()
    large["instrument"]["notional"] = Decimal("50000000.01")
    result = run_snippet("docs/guides/mapping.md", "Rules of your own", **names | {"raw": large})["result"]
    assert [each.code for each in result.violations] == ["notional-too-large"]


def test_the_command_maps_as_the_feed_does(book, poll_once, tmp_path):
    poll_once()
    dfo = save(tmp_path, *book.legs())
    rows = [f"{party.type};{party.name};{party.external_id or ''}" for party in book.counterparties()]
    (tmp_path / "own.csv").write_text("\r\n".join(["Type;Name;ID", *rows]), encoding="utf-8-sig")
    typed = (tmp_path / "reply.json").read_text(encoding="utf-8")
    printed = dfo.run("map", "-", "--zone", book.zone.key, "--counterparties", "own.csv", "--strict", typed=typed)

    def contents(lines):
        keys = ("creationTime", "lastUpdateTime", "ebury", "ice")
        return {each["id"]: [each[key] for key in keys] for each in map(loads, lines)}

    assert contents(printed.stdout.splitlines()) == contents(folder_values(tmp_path / "out")[0])


def test_rejections_and_contested_ids_are_errors_only_when_strict(tmp_path):
    dfo = save(tmp_path, a_leg(tradeLegId=7001), a_leg(tradeLegId=8001, tradeCode="EBFX00000007"), 5)
    outcome = dfo.run("map", "reply.json", "--brief")
    assert "a leg is rejected" in outcome.stdout and "7001, 8001 all ask for EBFX00000007001" in outcome.stderr
    assert "2 valid, 1 rejected" in dfo.run("map", "reply.json", "--strict", status=1).complaint


def test_the_zone_is_never_guessed(tmp_path):
    assert "--zone" in save(tmp_path).given(DFO_ICE_TIMEZONE="").run("map", "reply.json", status=2).complaint
