"""Where credentials go, and where they never do."""

import json
import logging
import ssl
import traceback
from urllib.parse import quote

import httpx
import pytest
import trustme

from dfo_sandbox.ice import Reply
from dfo_trade_engine.errors import SettingsError
from dfo_trade_engine.feed.ports import IceError
from dfo_trade_engine.testing.contracts.ice import EVERYTHING


@pytest.fixture(autouse=True)
def _no_waits(monkeypatch):
    monkeypatch.setattr("dfo_ice.pacing.Pace.back_off", lambda *_: None)


@pytest.fixture
def bystander(raw_server):
    """The URL of another server, and the requests that reached it."""
    seen = []
    return f"http://127.0.0.1:{raw_server(lambda handler: seen.append(handler.body))}", seen


@pytest.fixture
def proxied(monkeypatch, bystander):
    monkeypatch.setenv("http_proxy", bystander[0])
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    return bystander[1]


@pytest.mark.parametrize("status", [200, 401, 429, 503])
def test_an_echoed_secret_reaches_no_error_and_no_log(connect, server, caplog, status):
    caplog.set_level(logging.DEBUG)
    echo = f"\x1b[31m{server.password}\n{json.dumps(server.password)} {quote(server.password, safe='')} t0ken-1"
    server.script("Authenticate", Reply(body=b'{"token": "t0ken-1"}'), times=9)
    server.script("SearchTrades", Reply.failure(echo + "x" * 999, status=status, request_id="t0ken-1"), times=9)
    with pytest.raises(IceError) as caught:
        connect(retry_seconds=1).search(EVERYTHING)
    shown = "".join(traceback.format_exception(caught.value)) + caplog.text
    assert "s3cret" not in shown and "t0ken" not in shown
    assert "***" in str(caught.value) and str(caught.value).isprintable() and len(str(caught.value)) < 500


def test_a_server_that_echoes_the_request_in_place_of_http_leaks_nothing(connect, raw_server):
    port = raw_server(lambda handler: handler.wfile.write(handler.body + b"\r\n\r\n"))
    with pytest.raises(IceError) as caught:
        connect(url=f"http://127.0.0.1:{port}").search(EVERYTHING)
    assert "s3cret" not in "".join(traceback.format_exception(caught.value))


def test_a_redirect_is_not_followed_even_by_a_client_that_would(connect, server, bystander):
    url, seen = bystander
    server.script("Authenticate", Reply(status=307, headers={"Location": url}))
    with httpx.Client(follow_redirects=True, trust_env=False) as client, pytest.raises(IceError, match="redirects"):
        connect(client).search(EVERYTHING)
    assert seen == []


def test_a_loopback_call_ignores_a_proxy_in_the_environment(connect, proxied):
    assert connect().search(EVERYTHING) == []
    assert proxied == []


def test_a_hosts_client_may_not_take_credentials_through_a_proxy_unencrypted(connect, proxied):
    with httpx.Client() as client, pytest.raises(SettingsError, match="through the proxy"):
        connect(client)


def test_a_hosts_own_credentials_may_not_leave_unencrypted(connect):
    client = httpx.Client(auth=("host", "secret"), transport=httpx.MockTransport(lambda _: httpx.Response(200)))
    with pytest.raises(SettingsError, match="ALLOW_PLAIN_HTTP"):
        connect(client, url="http://gateway.test", username=None, password=None)


def test_a_hosts_client_is_used_and_left_as_it_was(connect, server):
    sent = []
    hooks = {"request": [sent.append], "response": [httpx.Response.raise_for_status]}
    server.script("SearchTrades", Reply.failure(status=401))
    with httpx.Client(headers={"X-Team": "dfo"}, event_hooks=hooks, trust_env=False) as client:
        before = dict(client.headers)
        with connect(client) as ice:
            assert ice.search(EVERYTHING) == []
        assert not client.is_closed and dict(client.headers) == before
    assert [request.headers["X-Team"] for request in sent] == ["dfo"] * 4


def test_a_private_certificate_is_trusted_only_with_its_ca_file(connect, raw_server, tmp_path):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    reply = b'HTTP/1.0 200 OK\r\nContent-Length: 31\r\n\r\n{"token": "t", "tradeLegs": []}'
    url = f"https://127.0.0.1:{raw_server(lambda handler: handler.wfile.write(reply), tls)}"
    assert connect(url=url, ca_file=tmp_path / "ca.pem").search(EVERYTHING) == []
    with pytest.raises(IceError, match="CERTIFICATE_VERIFY_FAILED"):
        connect(url=url).search(EVERYTHING)
    with pytest.raises(SettingsError, match="DFO_ICE_CA_FILE"):
        connect(url=url, ca_file=tmp_path / "missing.pem")
