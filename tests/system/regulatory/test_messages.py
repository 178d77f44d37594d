from contextlib import closing
from decimal import Decimal

import pytest
from attrs import evolve
from msgspec.structs import replace

from dfo_arm.client import HttpArm
from dfo_arm.reading import read_advice
from dfo_arm.schemas import Schemas, parse
from dfo_arm.settings import ArmSettings
from dfo_arm.writing import write_file
from dfo_files.reference import read_references, read_reported
from dfo_sandbox.arm import ArmServer
from dfo_trade_engine.errors import InputError, SettingsError
from dfo_trade_engine.regulatory.domain.feedback import FeedbackError, outcomes
from dfo_trade_engine.regulatory.domain.records import Person
from dfo_trade_engine.regulatory.ports import ArmError, NotTakenError
from dfo_trade_engine.testing.contracts.regulatory import REPORT, a_file
from tests.unit.regulatory.rig import OPTION, Rig, invented

ADVICE = (
    '<Document xmlns="urn:iso:std:iso:20022:tech:xsd:auth.031.001.01"><FinInstrmRptgStsAdvc><StsAdvc>'
    "<MsgRptIdr>F1</MsgRptIdr><MsgSts><Sts>ACPT</Sts></MsgSts></StsAdvc></FinInstrmRptgStsAdvc></Document>"
)


def test_every_form_of_report_and_the_sandboxs_feedback_pass_the_schemas(arm, esma_folder):
    person = Person(id="FR19800101JANE#DOE##", scheme="CONCAT", country="FR")
    other = replace(REPORT, trader=person, capacity="AOTC", trader_decided=False, client_branch=None, package="P1")
    extremes = replace(REPORT, quantity=(Decimal("1E+6"), "EUR"), price=(Decimal("1E-13"), "USD"), isin="EZTESTFWD019")
    arm.register.pending_isins.add(extremes.isin)
    file = a_file("F1", A=REPORT, B=other, C=extremes, D=None)
    with closing(HttpArm(ArmSettings(url=arm.url, schemas=esma_folder))) as checked:
        assert [each.status for each in outcomes(checked.submit(file), file)] == ["ACPT", "ACPT", "PDNG", "RJCT"]
        refusal = checked.submit(a_file("F2", E=replace(REPORT, isin="none")))
    assert (refusal.status, refusal.rules[0][0], list(arm.register.files)) == ("RJCT", "NOT-SENT", ["F1"])


def test_a_folder_without_the_schemas_is_refused(tmp_path):
    with pytest.raises(SettingsError, match=r"exactly one head\.003"):
        Schemas(tmp_path)


def test_text_stays_text():
    markup = '"</Id><Cxl/>&amp;'
    root = parse(
        write_file(a_file("F1", A=replace(REPORT, isin=markup, package=markup, price=(Decimal(1), markup))), markup)
    )
    assert root.find(".//{*}Cxl") is None
    assert root.findtext(".//{*}FinInstrm/{*}Id") == root.find(".//{*}Amt").get("Ccy") == markup


def test_the_time_keeps_its_microseconds_and_the_amounts_their_digits():
    root = parse(write_file(a_file("F1", A=REPORT), "ARM"))
    found = [root.findtext(f".//{{*}}{name}") for name in ("TradDt", "NmnlVal", "Amt", "Buyr//{*}LEI", "Sellr//{*}LEI")]
    assert found == ["2025-03-04T09:15:07.123456Z", "1234567890123.45678", "1.265", REPORT.counterparty, REPORT.firm]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("</Document>", ""),
        ("auth.031", "auth.016"),
        ("ACPT", "FINE"),
        ("<Sts>ACPT</Sts>", "<Sts>ACPT</Sts><Sts>RJCT</Sts>"),
        ("<MsgRptIdr>F1</MsgRptIdr>", ""),
        ("</Sts>", "</Sts><Sttstcs><TtlNbOfRcrds>-1</TtlNbOfRcrds></Sttstcs>"),
        ("<Document", '<!DOCTYPE Document [<!ENTITY word "ACPT">]><Document'),
    ],
)
def test_malformed_feedback_is_refused(old, new):
    assert read_advice(ADVICE.encode()).status == "ACPT"
    with pytest.raises(FeedbackError):
        read_advice(ADVICE.replace(old, new).encode())


def test_late_feedback_is_asked_for_and_malformed_feedback_only_raises_an_alert(arm):
    rig = Rig()
    arm.faults.late_feedback, arm.faults.feedback = True, b"<html>Maintenance"
    arm.register.unknown_isins.add(invented(OPTION).id)
    with closing(HttpArm(ArmSettings(url=arm.url))) as client:
        rig.sender = evolve(rig.sender, arm=client)
        rig.book()
        rig.turn()
        received = rig.case()
        rig.run()
        assert (received.state, rig.case()) == ("pending", received)
        assert [alert.kind for alert in rig.status().alerts] == ["bad-feedback"]
        arm.faults.feedback = None
        rig.run()
    assert rig.case().reasons == ("CON-412: The instrument is not in reference data",)
    assert [alert.kind for alert in rig.status().alerts] == ["reports-in-review"]


def test_a_closed_port_is_no_doubt_and_a_silent_arm_is_one():
    with ArmServer() as server:
        url = server.url
        server.faults.dropped_replies = 1
        with closing(HttpArm(ArmSettings(url=url))) as arm, pytest.raises(ArmError, match="no whole reply"):
            arm.submit(a_file("F1", A=REPORT))
    with closing(HttpArm(ArmSettings(url=url))) as arm, pytest.raises(NotTakenError):
        arm.submit(a_file("F1", A=REPORT))


@pytest.mark.parametrize("url", ["http://arm.example", "https://me:secret@arm.example", "https://a:b", "arm"])
def test_an_unsafe_url_is_refused_and_not_quoted(url):
    with pytest.raises(SettingsError, match=r"^DFO_ARM_URL must be https") as raised:
        ArmSettings(url=url)
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize(
    ("read", "text", "complaint"),
    [
        (read_references, "kind,key,id\nclient,A,1", "line 2: the kind"),
        (read_references, "kind,key,id,scope\ntrader,A,1,commercial-payments", "line 2: the scope"),
        (read_references, "kind,key,id\ntrader,A,1\nTrader,a,2", "line 3: .* says otherwise"),
        (read_reported, "trade_id,trn\nA,1.2E+17", "line 2: a spreadsheet has rounded"),
        (read_reported, "trade_id,trn\nA,X-1", "line 2: the TRN"),
        (read_reported, "trade_id,trn\nA,X1\nA,X2", "line 3: .* another TRN"),
    ],
)
def test_a_doubtful_file_is_refused_at_its_line(read, text, complaint, tmp_path):
    (tmp_path / "file.csv").write_text(text)
    with pytest.raises(InputError, match=complaint):
        read(tmp_path / "file.csv")
