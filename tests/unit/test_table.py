import pytest

from dfo_files.counterparties import CsvDirectory
from dfo_files.table import read_table
from dfo_trade_engine.errors import InputError

PLAIN = 'name,client_id\n"Müller, Söhne",007\nAcme,\n'


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


def rows(path, **options):
    return list(read_table(path, ["name", "client_id"], ["note"], **options))


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        PLAIN.rstrip(),
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        ("\ufeff" + PLAIN).encode("utf-16-be"),
        PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        "sep=;\nname;client_id\nMüller, Söhne;007\nAcme;\n",
        "name\tclient_id\nMüller, Söhne\t007\nAcme\t\n",
        ' Client ID ,Other, "NAME",\n007 ,x, "Müller, Söhne",\n,y,Acme,\n',
        '"Clients; as of today\n\n,\nname,client_id\n\n"Müller, Söhne",007\n,,,\n  \nAcme,\n\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(saved, content):
    assert [row.cells for row in rows(saved(content))] == [
        {"name": "Müller, Söhne", "client_id": "007", "note": ""},
        {"name": "Acme", "client_id": "", "note": ""},
    ]


def test_a_row_knows_the_line_that_it_starts_on(saved):
    found = rows(saved('Title\nname,client_id,note\n\nA,1,"two\nlines"\nB,2,\n'))
    assert [(row.line, row["note"]) for row in found] == [(4, "two\nlines"), (6, "")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", " has no header"),
        ("Title\nname,id\nA,1\n", ", line 2: the header lacks 'client_id'"),
        ("name,client_id,Name\n", ", line 1: the header has more than one column 'name'"),
        (PLAIN + "Smith, Jones,\n", ", line 4: the header has 2 cells but this row has 3. Put quotes"),
        (PLAIN + "Smi", ", line 4: .* cut short"),
        (PLAIN + '"Smith,1\nJones,2\n', ", line 4: a quote is unclosed"),
        (PLAIN + '"Smith,1\n"Jones",2\n', ", line 4: a quote is unclosed"),
        pytest.param(PLAIN + "x" * 200_000 + ",1\n", ", line 4: .* too long", id="huge cell"),
        (PLAIN.encode("cp1252"), ", line 2: this is not UTF-8"),
        ("name,client_id\n".encode("utf-16-le"), ", line 1: this is not UTF-8"),
    ],
)
def test_a_bad_table_names_the_file_the_line_and_the_cause(saved, content, message):
    with pytest.raises(InputError, match=r"table\.csv" + message):
        rows(saved(content))


def test_a_file_that_is_too_large_or_missing_is_refused(saved, tmp_path):
    with pytest.raises(InputError, match="larger than the limit of 10 bytes"):
        rows(saved(PLAIN), max_bytes=10)
    with pytest.raises(InputError, match=r"gone\.csv cannot be read: No such file"):
        rows(tmp_path / "gone.csv")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("Acme;EBP1;Customer", "the type is 'Customer'"),
        ("Acme;EBP1;", "the type is ''"),
        (";EBP1;Client", "the name is blank"),
        *((f"Acme;{id_};Client", "a spreadsheet has rounded the id") for id_ in ("1.2E+11", "1,2E+11", "1e+15")),
    ],
)
def test_a_bad_counterparty_is_an_error_on_its_line(saved, line, message):
    with pytest.raises(InputError, match=f"line 3: {message}"):
        CsvDirectory(saved(f"name;id;type\nBank;12E45;liquidity provider\n{line}\n")).counterparties()
