import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from attrs import NOTHING, evolve

from dfo_ice.settings import IceSettings
from dfo_kafka.settings import KafkaSettings
from dfo_runner.settings import Settings
from dfo_runner.settings.feed import feed_settings
from dfo_runner.settings.sections import all_options
from dfo_runner.settings.shared import DatabaseSettings, OutputSettings
from dfo_runner.wiring import destination
from dfo_trade_engine.errors import SettingsError
from dfo_trade_engine.feed.settings import FeedSettings
from tests.snippets import ROOT, snippets

ICE = {"DFO_ICE_URL": "https://ice.example.com", "DFO_ICE_TIMEZONE": "Europe/London"}


def feed(**variables):
    return feed_settings(Settings(ICE | variables))


@pytest.fixture
def from_file(tmp_path):
    def load(text, **variables):
        (tmp_path / "dfo.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return Settings({"DFO_CONFIG": str(tmp_path / "dfo.toml"), **variables})

    return load


def test_the_defaults_are_the_cores():
    settings = feed()
    assert settings == FeedSettings(mapping=settings.mapping)


def test_every_poll_setting_reaches_the_core():
    numbers = {"INTERVAL_SECONDS": "1", "OVERLAP_SECONDS": "2", "SWEEP_SECONDS": "3", "RECONCILE_SECONDS": "4.5"}
    numbers |= {"SLICE_SIZE": "5", "TRUSTED_BELOW": "6"}
    settings = feed(**{f"DFO_POLL_{name}": value for name, value in numbers.items()}, DFO_ICE_BATCH_SIZE="7")
    second = timedelta(seconds=1)
    assert settings == evolve(
        FeedSettings(mapping=settings.mapping, slice_size=5, trusted_below=6, batch_size=7),
        interval=second,
        overlap=2 * second,
        sweep_interval=3 * second,
        reconcile_interval=4.5 * second,
    )


@pytest.mark.parametrize(
    "text", ["2025-09-01", "2025-09-01 00:00", "2025-09-01T00:00:00Z", "2025-09-01T02:00:00+02:00"]
)
def test_a_start_is_utc_unless_it_says_otherwise(text):
    assert feed(DFO_POLL_START=text).start == datetime(2025, 9, 1, tzinfo=UTC)


def test_lists_and_patterns_survive_in_variables():
    pattern = r"[A-Z]{2,4}:(?P<desk>\w+), ${x}"
    settings = feed(
        DFO_ICE_BOOKS="EPUK: Client, EPBE",
        DFO_MAPPING_OMIT_FIELDS='["a,b", "c"]',
        DFO_MAPPING_PORTFOLIO_PATTERN=pattern,
    )
    assert settings.books == ("EPUK: Client", "EPBE")
    assert (settings.mapping.omit_fields, settings.mapping.portfolio_pattern) == (("a,b", "c"), pattern)


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("DFO_POLL_INTERVAL_SECONDS", "s3cret"),
        ("DFO_POLL_INTERVAL_SECONDS", "0"),
        ("DFO_POLL_OVERLAP_SECONDS", "nan"),
        ("DFO_POLL_SWEEP_SECONDS", "1e300"),
        ("DFO_POLL_SLICE_SIZE", "1.5"),
        ("DFO_POLL_START", "01/02/2025"),
        ("DFO_POLL_START", "2999-01-01"),
        ("DFO_POLL_START", "0001-01-01"),
        ("DFO_BRAKE_LEGS", "-1"),
        ("DFO_ICE_TIMEZONE", "London"),
        ("DFO_ICE_TIMEZONE", " "),
        ("DFO_ICE_BOOKS", "[1]"),
        ("DFO_ICE_BOOKS", "A,,B"),
        ("DFO_MAPPING_LEG_ID_SOURCE", "both"),
        ("DFO_MAPPING_CLIENT_ID_PATTERN", "("),
        ("DFO_MAPPING_OMIT_FIELDS", "tradeLegId"),
        ("DFO_TOPICS_ICE_TRADE_UPDATES", "ebury.dfo.ice-trade-failures"),
    ],
)
def test_a_wrong_value_is_one_line_that_names_its_variable(variable, value):
    with pytest.raises(SettingsError, match=variable) as raised:
        feed(**{variable: value})
    assert "s3cret" not in str(raised.value) and "\n" not in str(raised.value)


def test_a_malformed_secret_is_not_quoted():
    with pytest.raises(SettingsError, match="DFO_KAFKA_OPTIONS") as raised:
        Settings({"DFO_KAFKA_OPTIONS": "{'ssl_password': 's3cret'}"}).section(KafkaSettings)
    assert "s3cret" not in str(raised.value)


def test_all_that_a_section_lacks_is_named_at_once():
    with pytest.raises(SettingsError, match="DFO_ICE_URL and DFO_ICE_TIMEZONE must be set"):
        Settings({}).section(IceSettings)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("DFO_POLL_INTERVAL", "DFO_POLL_INTERVAL_SECONDS"), ("DFO_PLOL_OVERLAP_SECONDS", "DFO_POLL_OVERLAP_SECONDS")],
)
def test_a_misspelt_variable_is_refused_with_a_suggestion(typed, meant):
    with pytest.raises(SettingsError, match=f"{typed} is not a setting. Did you mean {meant}"):
        Settings({typed: "1"})


def test_variables_of_kubernetes_tests_and_the_host_are_left_alone():
    others = {
        "DFO_KAFKA_PORT": "tcp://10.0.0.1:9092",
        "DFO_KAFKA_PORT_9092_TCP_ADDR": "10.0.0.1",
        "DFO_DATABASE_SERVICE_HOST": "10.0.0.2",
        "DFO_ICE_GATEWAY_SERVICE_PORT_HTTPS": "443",
        "DFO_TEST_KAFKA": "127.0.0.1:9092",
        "DFO_PRICING_MODEL": "local",
    }
    assert Settings(others).section(KafkaSettings) == KafkaSettings()


def test_a_variable_beats_the_file_unless_it_is_empty(from_file):
    text = "[poll]\nslice_size = 10\ntrusted_below = 20\nstart = 2025-09-01"
    settings = feed_settings(from_file(text, **ICE, DFO_POLL_SLICE_SIZE="11", DFO_POLL_TRUSTED_BELOW=""))
    assert (settings.slice_size, settings.trusted_below, settings.start.tzinfo) == (11, 20, UTC)


def test_a_file_saved_on_windows_is_read(from_file):
    settings = from_file("\ufeff[ice]\r\nbooks = ['Añil']\r\nallow_plain_http = true\r\n", **ICE).section(IceSettings)
    assert (settings.books, settings.allow_plain_http) == (("Añil",), True)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("[poll]\nslice-size = 1", "Did you mean poll.slice_size"),
        ("[pol]\nstart = 2025-01-01", "Did you mean poll.start"),
        ("[poll]\nslice_size = true", r"poll.slice_size in .* \(DFO_POLL_SLICE_SIZE\) must be a whole number"),
        ("[ice]\npassword = s3cret", "not valid TOML.*line 2"),
        ("[poll]".encode("utf-16"), "Save it as UTF-8"),
    ],
)
def test_a_fault_in_the_file_is_named(from_file, text, complaint):
    with pytest.raises(SettingsError, match=complaint) as raised:
        feed_settings(from_file(text, **ICE))
    assert "s3cret" not in str(raised.value)


def test_a_missing_file_is_not_taken_for_an_empty_one(tmp_path):
    with pytest.raises(SettingsError, match="No such file"):
        Settings({}, file=tmp_path / "absent.toml")


def test_paths_in_the_file_start_from_its_folder(from_file, tmp_path):
    (tmp_path / "url").write_bytes(b"sqlite:///s3cret \r\n")
    settings = from_file("[database]\nurl_file = 'url'\n[output]\ndir = 'out'")
    assert settings.section(OutputSettings).dir == tmp_path / "out"
    assert settings.section(DatabaseSettings).url == "sqlite:///s3cret "
    assert "s3cret" not in repr([vars(settings), settings.section(DatabaseSettings)])


def test_a_secrets_file_must_exist_hold_something_and_have_no_rival(tmp_path):
    (tmp_path / "empty").write_text("\n")
    for variables in (
        {"DFO_DATABASE_URL_FILE": str(tmp_path / "s3cret")},
        {"DFO_DATABASE_URL_FILE": str(tmp_path / "empty")},
        {"DFO_DATABASE_URL_FILE": __file__, "DFO_DATABASE_URL": "s3cret"},
    ):
        with pytest.raises(SettingsError, match="DFO_DATABASE_URL_FILE") as raised:
            Settings(variables).section(DatabaseSettings)
        assert "s3cret" not in str(raised.value)


def test_there_is_exactly_one_destination():
    assert destination(Settings({"DFO_OUTPUT_DIR": "out"})) == Path("out")
    with pytest.raises(SettingsError, match="exactly one"):
        destination(Settings({"DFO_OUTPUT_DIR": "out", "DFO_KAFKA_BOOTSTRAP_SERVERS": "127.0.0.1:9092"}))


def test_the_manual_lists_every_setting_with_its_default():
    manual = (ROOT / "docs/reference/settings.md").read_text(encoding="utf-8")
    rows = dict(re.findall(r"^\| `(DFO_\w+)` \| (.*?) \|", manual, re.MULTILINE))
    assert set(rows) == {option.variable for option in all_options()}
    for option in all_options():
        default, cell = option.field.default, rows[option.variable]
        if default is NOTHING:
            assert cell == "required"
        elif isinstance(default, str | int | float) and default != "":
            written = Settings({option.variable: cell.strip("`")})
            assert written.value(option.section.kind, option.field.name) == default, option.variable


def test_the_manuals_file_is_valid(from_file, tmp_path):
    (tmp_path / "secrets").mkdir()
    for name in ("ice-password", "database-url"):
        (tmp_path / "secrets" / name).write_text("s3cret")
    [example] = snippets("docs/reference/settings.md", "toml").values()
    settings = from_file(example)
    assert settings.section(IceSettings).password == "s3cret"
    assert feed_settings(settings).books and destination(settings).options
