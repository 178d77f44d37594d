import pytest
from hypothesis import given
from hypothesis import strategies as st

from dfo_quantum.settings import PLACEHOLDER_LAYOUT, QuantumSettings
from dfo_sandbox.quantum import Quantum
from dfo_trade_engine.errors import InputError, SettingsError
from dfo_trade_engine.testing.instruments import an_instrument
from dfo_trade_engine.treasury.gateway.comparing import compare
from dfo_trade_engine.treasury.gateway.layout import parse_layout

TEXT = PLACEHOLDER_LAYOUT.read_text()
LAYOUT = parse_layout(TEXT)
AWKWARD = st.text(st.sampled_from("a1é€=|\t\r\n\x00\x1a\x85\u2028株") | st.characters(), max_size=4)
SET, DEAL = an_instrument("dealSet:A"), an_instrument("fxDeal:1", "create", "dealSet:A")


def edited(old, new):
    assert old in TEXT
    return parse_layout(TEXT.replace(old, new))


def lines(*instruments):
    return b"".join(map(LAYOUT.line, instruments))


@given(id_=AWKWARD, amount=AWKWARD)
def test_an_id_or_an_amount_is_written_exactly_or_not_at_all(id_, amount):
    try:
        line = LAYOUT.line(an_instrument(f"fxDeal:{id_}", fields={"amount": amount}))
    except InputError:
        assert not (id_ + amount).isascii() or not (id_ + amount).isprintable()
    else:
        [text] = line.decode("cp1252").splitlines()
        cells = text.split("\t")
        assert (len(cells), cells[2], cells[7]) == (8, id_, f"amount={amount}")


@given(name=AWKWARD)
def test_free_text_never_corrupts_a_line(name):
    [text] = LAYOUT.line(an_instrument(fields={"name": name})).decode("cp1252").splitlines()
    assert text.count("\t") == 7


def test_free_text_keeps_all_that_can_be_written():
    assert LAYOUT.line(an_instrument(fields={"name": "Mu\u0308ller\r\n株"})).endswith(b"name=M\xfcller ?\r\n")


def test_a_record_may_have_columns_of_its_own():
    layout = edited('"FXDEAL"', '"FX", columns = ["@type", "@id", "@action", "amount", "desk?"]')
    assert layout.line(an_instrument("fxDeal:1", fields={"amount": "1.50", "other": "x"})) == b"FX\t1\tNEW\t1.50\t\r\n"
    assert layout.line(an_instrument("fxDeal:1", "delete")) == b"FX\t1\tDELETE\t\t\r\n"
    with pytest.raises(InputError, match="lacks the field 'amount'"):
        layout.line(an_instrument("fxDeal:1"))


@pytest.mark.parametrize(
    ("instrument", "complaint"),
    [
        (an_instrument("bond:1"), "no record of type 'bond'"),
        (an_instrument(fields={"a=b": "c"}), "holds '='"),
        (an_instrument("fxDeal:1", "create", "dealSet:A|B"), "A prerequisite holds"),
        (an_instrument(fields={"name": "x" * 1_000_000}), "a file may have 1,000,000"),
    ],
)
def test_what_cannot_be_written_is_named(instrument, complaint):
    with pytest.raises(InputError, match=complaint):
        LAYOUT.line(instrument)


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("cp1252", "utf-16", "encoding"),
        ("cp1252", "dos", "encoding"),
        (r'"\t"', r"'\t'", "separator"),
        (r'"\r\n"', '"CRLF"', "line_end"),
        ("{number:09d}", "{number}", "file_name"),
        ("DFO_{number", "../{number", "file_name"),
        ("{number:09d}", "{count}", "file_name"),
        ("free_text", "freetext", "freetext"),
        ('"@id", ', "", "@id"),
        ('"@key"', '"@kye"', "may start with @"),
        ('"AMEND"', '"NEW"', "actions"),
        ('"CASHFLOW"', '"FXDEAL"', "code of their own"),
        ("[actions]", "[actions", "not valid TOML"),
    ],
)
def test_a_layout_that_could_corrupt_a_file_is_refused(old, new, complaint):
    with pytest.raises(SettingsError, match=complaint):
        edited(old, new)


def test_going_live_names_all_that_it_needs():
    with pytest.raises(SettingsError, match=r"CUT_OVER, DFO_QUANTUM_LAYOUT, .*KNOWN_HOSTS"):
        QuantumSettings(mode="live")


def test_records_match_however_they_are_split_and_whatever_their_source():
    legacy = [("1", lines(an_instrument("fxDeal:1", source="other")) + b"\x1a"), ("2", lines(SET))]
    result = compare(LAYOUT, [("a", lines(SET, DEAL))], legacy)
    assert (result.matching, result.differences) == (2, [])


def test_a_missing_record_and_a_doubled_one_are_differences():
    result = compare(LAYOUT, [("a", lines(SET, SET))], [("1", lines(SET, DEAL))])
    assert [(each.record, each.kind, each.ours, each.legacy) for each in result.differences] == [
        ("dealSet:A", "only-ours", "a:2", None),
        ("fxDeal:1", "only-legacy", None, "1:2"),
    ]


@pytest.mark.parametrize("content", [b"BOND\t1\r\n", b"FXDEAL\tNEW\r\n", b"\x81"])
def test_a_legacy_file_of_another_layout_is_named(content):
    with pytest.raises(InputError, match=r"old\.qxt"):
        compare(LAYOUT, [], [("old.qxt", content)])


@pytest.mark.parametrize(
    ("second", "reason", "doubles"),
    [
        (lines(an_instrument("dealSet:B"), an_instrument("cashFlow:1", "create", "fxDeal:2")), "needs FXDEAL:2", 0),
        (lines(an_instrument("dealSet:A", "delete")), "still refer", 0),
        (lines(an_instrument("dealSet:B", "update")), "does not exist", 0),
        (lines(SET), "exists already", 1),
        (lines(an_instrument("dealSet:B"))[:-1], "cut short", 0),
    ],
)
def test_the_sandbox_refuses_a_whole_file_for_one_bad_record(tmp_path, second, reason, doubles):
    quantum = Quantum(tmp_path)
    (tmp_path / "1.qxt").write_bytes(lines(SET, DEAL))
    (tmp_path / "2.qxt").write_bytes(second)
    quantum.import_files()
    [rejection] = quantum.rejections
    assert reason in rejection.reason and (tmp_path / "errors" / "2.qxt").exists()
    assert (set(quantum.records), quantum.double_imports) == ({"DEALSET:A", "FXDEAL:1"}, doubles)
