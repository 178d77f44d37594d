import subprocess
import sys
from pathlib import Path

import pytest
import typed_settings

from dfo_ice.settings import IceSettings
from dfo_trade_engine.errors import SettingsError

USUAL = {"url": "https://ICE.test:8443/gateway", "timezone": "Europe/London", "username": "dfo", "password": "s3cret"}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("url", url) for url in ("ice.test", "ftp://ice.test", "https://", "https://ice.test:x", "https://[", "")),
        *(("url", url) for url in ("https://dfo:s3cret@ice.test", "https://ice.test?key=s3cret", "http://ice.test")),
        *(("timezone", zone) for zone in ("", "BST", "Europe", "../UTC", "localtime", "+01:00")),
        *(("time_format", text) for text in ("%Y-%m-%d", "%Y-%m-%d %I:%M:%S", "%Q")),
        *(("time_format", f"%Y-%m-%d %H:%M:%S{zone}") for zone in ("%z", "%:z", " %Z")),
        ("books", "UK-CLIENTS"),
        ("books", ("A", " B")),
        ("password", None),
        ("concurrency", 0),
        ("batch_size", -1),
        ("timeout_seconds", float("nan")),
        ("requests_per_second", 0),
        ("search_path", ".elsewhere.test/search"),
        ("window_query", '{"from": "{start}"}'),
        ("creation_query", '{"values": [{start}, {end}]}'),
    ],
)
def test_a_wrong_setting_is_named_and_no_secret_is_shown(name, value):
    with pytest.raises(SettingsError, match=f"DFO_ICE_{name.upper()}") as caught:
        IceSettings(**USUAL | {name: value})
    assert "s3cret" not in str(caught.value)


@pytest.mark.parametrize("host", ["127.0.0.1.ice.test", "localhost.ice.test", "192.0.2.1"])
def test_plain_http_off_the_machine_needs_consent_or_no_login(host):
    plain = USUAL | {"url": f"http://{host}"}
    with pytest.raises(SettingsError, match="unencrypted"):
        IceSettings(**plain)
    assert IceSettings(**plain, allow_plain_http=True).host == host
    assert IceSettings(**plain | {"username": None, "password": None}).host == host


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1", "[::1]"])
def test_plain_http_is_fine_on_loopback(host):
    assert IceSettings(**USUAL | {"url": f"http://{host}:8080"}).is_loopback


def test_settings_load_from_the_environment_and_hide_the_password(monkeypatch):
    for name, value in (USUAL | {"ca_file": "/ca.pem", "requests_per_second": "2.5", "books": "A"}).items():
        monkeypatch.setenv(f"DFO_ICE_{name.upper()}", value)
    settings = typed_settings.load_settings(IceSettings, [typed_settings.EnvLoader("DFO_ICE_")])
    assert settings == IceSettings(**USUAL, ca_file=Path("/ca.pem"), requests_per_second=2.5, books=("A",))
    assert settings.host == "ice.test" and "s3cret" not in repr(settings)


def test_settings_need_no_http_library():
    code = "import sys, dfo_ice.settings; sys.exit(bool({'httpx', 'tenacity'} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
