"""Against a real SMTP server, with real certificates."""

import asyncio
import email
import email.policy
import signal
import socket
import ssl
import threading
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from dfo_common import deadline
from dfo_mail.settings import SmtpSettings
from dfo_mail.smtp import SmtpMailer
from dfo_postgres import SqlConsumerState
from dfo_runner.settings import Settings
from dfo_runner.support import STREAM
from dfo_runner.wiring import open_engine
from dfo_trade_engine.errors import SettingsError
from dfo_trade_engine.support.ports import MailError
from dfo_trade_engine.support.settings import NotifySettings
from dfo_trade_engine.testing.contracts.mailer import DIGEST, MailerContract
from tests.system.commands import Dfo
from tests.system.support.office import HOSTILE, TYPO, Inbox
from tests.system.trickling import trickle, trickling_server

pytestmark = pytest.mark.filterwarnings("ignore:Session.login_data is deprecated")

AUTHORITY = trustme.CA()
LOGIN = {"DFO_SMTP_USERNAME": "dfo", "DFO_SMTP_PASSWORD": "s3cret-smtp"}


class Postbox:
    def __init__(self):
        self.mails, self.logins, self.refused = [], [], set()
        self.data_reply = "250 OK"
        self.is_down = False

    def authenticate(self, server, session, envelope, mechanism, given):
        self.logins.append(given.password)
        return AuthResult(success=given.password == b"s3cret-smtp", handled=False)

    async def handle_MAIL(self, server, session, envelope, address, options):  # noqa: N802
        if self.is_down:
            return "421 Service not available"
        envelope.mail_from = address
        return "250 OK"

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        if address in self.refused:
            return "450 Mailbox busy"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        if self.data_reply.startswith("250"):
            self.mails.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return self.data_reply


@pytest.fixture
def postbox():
    return Postbox()


@pytest.fixture
def serve(postbox, tmp_path):
    """Start a server, and return the variables that reach it."""
    AUTHORITY.cert_pem.write_to_path(ca_file := tmp_path / "ca.pem")

    def serve(security="starttls", name="127.0.0.1"):
        AUTHORITY.issue_cert(name).configure_cert(context := ssl.create_default_context(ssl.Purpose.CLIENT_AUTH))
        tls = {"starttls": {"tls_context": context}, "tls": {"ssl_context": context}, "none": {}}[security]
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        options = {"authenticator": postbox.authenticate, "auth_require_tls": False, "server_hostname": "mail.test"}
        (server := Controller(postbox, "127.0.0.1", port, **options, **tls)).start()
        running.callback(server.stop)
        return {
            "DFO_SMTP_HOST": "127.0.0.1",
            "DFO_SMTP_PORT": str(port),
            "DFO_SMTP_SENDER": "dfo@example.com",
            "DFO_SMTP_CA_FILE": str(ca_file),
            **LOGIN,
        }

    with ExitStack() as running:
        yield serve


@pytest.fixture
def send(office):
    """Run the notifier while a failure is due."""
    office.book(7001, counterparty=f"Ñandú {HOSTILE}\r\nBcc: x@example.com")
    office.poll()
    office.clock.advance(minutes=15)

    def send(variables, **more):
        with office.notifier(**variables | more) as service:
            return service.run(once=True)

    return send


class TestSmtpMailer(MailerContract):
    @pytest.fixture(params=["starttls", "tls"])
    def mailer(self, request, serve):
        return SmtpMailer(Settings(serve(request.param) | {"DFO_SMTP_SECURITY": request.param}).section(SmtpSettings))

    @pytest.fixture
    def mail_server(self, postbox):
        return SimpleNamespace(
            received=lambda: [(mail["To"], mail["Subject"]) for mail in postbox.mails],
            refuse=postbox.refused.add,
            set_down=lambda is_down: setattr(postbox, "is_down", is_down),
        )


class TestInbox(MailerContract):
    @pytest.fixture
    def mailer(self):
        return Inbox()

    @pytest.fixture
    def mail_server(self, mailer):
        return SimpleNamespace(
            received=lambda: [(to, digest.subject) for to, digest in zip(mailer.addresses, mailer, strict=True)],
            refuse=mailer.refused.add,
            set_down=lambda is_down: setattr(mailer, "is_down", is_down),
        )


def plain_mailer(port, seconds):
    settings = {"host": "127.0.0.1", "sender": "dfo@example.com", "security": "none"}
    return SmtpMailer(SmtpSettings(**settings, port=port, timeout_seconds=seconds))


def converse(connection, heard, until):
    """Answer as a willing mail server, up to the command at which to stop."""
    if until == "greeting":
        return
    connection.sendall(b"220 ready\r\n")
    with connection.makefile("rb") as lines:
        for line in lines:
            heard.append(command := line[:4].decode().lower())
            if command == until:
                return
            if command == "data":
                connection.sendall(b"354 go on\r\n")
                heard.append(b"".join(iter(lines.readline, b".\r\n")))
            connection.sendall(b"250 OK\r\n")


@pytest.mark.parametrize("step", ["greeting", "ehlo", "data"])
def test_a_trickling_server_is_cut_off_at_the_deadline(step):
    def answer(connection):
        converse(connection, [], until=step)
        trickle(connection)

    with trickling_server(answer) as server:
        with pytest.raises(MailError, match=r"timed out after 0\.5 s"):
            plain_mailer(server.port, 0.5).send(DIGEST, "fx@example.com")
        assert server.was_cut.wait(5)


def test_a_mail_that_was_accepted_counts_as_sent_though_the_farewell_trickles():
    heard = []

    def answer(connection):
        converse(connection, heard, until="quit")
        trickle(connection)

    with trickling_server(answer) as server:
        plain_mailer(server.port, 2).send(DIGEST, "fx@example.com")
        assert heard[-1] == "quit" and server.was_cut.wait(5)


def test_a_slow_start_leaves_the_server_its_whole_time_to_accept(serve, postbox, monkeypatch):
    elapsed = [0]
    monkeypatch.setattr(deadline, "time", SimpleNamespace(monotonic=lambda: elapsed[0]))

    def taking(seconds, step):
        async def slowly(server, session, envelope, *more):
            await asyncio.sleep(2 * deadline.GLANCE_SECONDS)
            elapsed[0] += seconds
            await asyncio.sleep(2 * deadline.GLANCE_SECONDS)
            return await step(server, session, envelope, *more)

        return slowly

    postbox.handle_RCPT, postbox.handle_DATA = taking(15, postbox.handle_RCPT), taking(15, postbox.handle_DATA)
    port = int(serve("none")["DFO_SMTP_PORT"])
    plain_mailer(port, 20).send(DIGEST, "fx@example.com")
    assert (elapsed, len(postbox.mails)) == ([30], 1)


def test_a_mail_is_not_sent_over_a_connection_that_opens_after_the_deadline(monkeypatch):
    connect, given_up, heard = socket.create_connection, threading.Event(), []
    monkeypatch.setattr(socket, "create_connection", lambda *given: given_up.wait(10) and connect(*given))
    with trickling_server(lambda connection: converse(connection, heard, until="quit")) as server:
        with pytest.raises(MailError, match="timed out"):
            plain_mailer(server.port, 0.1).send(DIGEST, "fx@example.com")
        given_up.set()
        assert server.ended.wait(5) and heard == []


@pytest.mark.parametrize("security", ["starttls", "tls"])
def test_a_digest_is_text_and_html_and_the_daily_one_has_the_report(serve, send, postbox, office, security):
    variables = serve(security) | {"DFO_SMTP_SECURITY": security}
    send(variables)
    office.clock.advance(days=1)
    send(variables)
    first, daily = postbox.mails
    assert first["Subject"] == "[DFO] 1 leg to fix in ICE (1 live)" and first["Bcc"] is None
    text, html = (first.get_body([kind]).get_content() for kind in ("plain", "html"))
    assert f"Ñandú {HOSTILE}" in text and "EBFX00000007001" in text
    assert "&lt;script&gt;" in html and "<script" not in html
    [report] = daily.iter_attachments()
    assert report.get_filename() == "dfo-report-2024-06-04.html" and "<svg" in report.get_content()
    assert [part for part in first.walk() if part.is_attachment()] == []


@pytest.mark.parametrize(
    ("server", "changes", "complaint"),
    [
        ({}, {"DFO_SMTP_CA_FILE": ""}, "is not trusted"),
        ({"security": "tls"}, {"DFO_SMTP_CA_FILE": "", "DFO_SMTP_SECURITY": "tls"}, "is not trusted"),
        ({"name": "other.test"}, {}, "is not trusted"),
        ({"security": "none"}, {}, "STARTTLS extension not supported"),
    ],
)
def test_a_server_that_is_not_proven_gets_no_password_and_no_mail(serve, send, postbox, server, changes, complaint):
    with pytest.raises(MailError, match=complaint):
        send(serve(**server), **changes)
    assert postbox.logins == postbox.mails == []


def test_a_refused_login_a_refused_mail_and_a_silent_server_lose_nothing(serve, send, postbox):
    variables = serve()
    with pytest.raises(MailError, match="refused the login") as refusal:
        send(variables, DFO_SMTP_PASSWORD="mistyped")
    assert "mistyped" not in str(refusal.value)
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(MailError, match="timed out"):
        send(variables, DFO_SMTP_PORT=str(silent.getsockname()[1]), DFO_SMTP_TIMEOUT_SECONDS="0.1")
    postbox.data_reply = "451 Try later"
    with pytest.raises(MailError, match="451 Try later"):
        send(variables)
    postbox.data_reply = "250 OK"
    assert (send(variables), len(postbox.mails)) == (1, 1)


def test_a_refused_recipient_gets_it_later_and_the_others_only_once(serve, send, postbox, office):
    def alerts():
        with open_engine(office.settings) as engine, SqlConsumerState(engine, STREAM).reading() as state:
            return [alert.kind for alert in state.alerts.all()]

    variables = serve() | {"DFO_NOTIFY_TO": "a@example.com, b@example.com"}
    postbox.refused = {"a@example.com"}
    with pytest.raises(MailError, match=r"refused a@example\.com: 450"):
        send(variables)
    assert alerts() == ["unsent-mail"]
    postbox.refused = set()
    office.clock.advance(hours=1)
    send(variables)
    assert [mail["To"] for mail in postbox.mails] == ["b@example.com", "a@example.com"]
    assert alerts() == []


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DFO_SMTP_SECURITY", "none"),
        ("DFO_SMTP_HOST", "mail.test:587"),
        ("DFO_SMTP_SENDER", "a@example.com\nBcc: b@example.com"),
        ("DFO_NOTIFY_TO", "a@example.com; b@example.com"),
        ("DFO_NOTIFY_TIMEZONE", "Europe"),
        ("DFO_NOTIFY_DAILY_HOUR", "24"),
    ],
)
def test_a_wrong_setting_is_named(name, value):
    sound = {"DFO_SMTP_HOST": "mail.test", "DFO_SMTP_SENDER": "a@example.com", "DFO_NOTIFY_TO": "b@example.com"}
    with pytest.raises(SettingsError, match=name):
        Settings(sound | LOGIN | {name: value}).section(SmtpSettings if "SMTP" in name else NotifySettings)


def test_the_command_outlasts_a_refusal_while_a_second_stands_aside(open_office, serve, postbox, tmp_path):
    office = open_office(start=datetime.now(UTC) - timedelta(hours=1))
    office.book(7001, **TYPO)
    office.poll()
    quick = {"DFO_NOTIFY_CHECK_SECONDS": "0.1", "DFO_MONITOR_PORT": "0"}
    dfo = Dfo(tmp_path, office.variables | serve() | quick)
    postbox.data_reply = "451 Try later"
    with dfo.start("notify") as running:
        running.wait_for("451 Try later")
        assert dfo.run("notify", "--once", "--json").json == {"outcome": "lease-held", "mails": 0}
        postbox.data_reply = "250 OK"
        running.wait_for("Mailed fx@example.com")
        outcome = running.finish(signal.SIGTERM)
    assert (outcome.status, len(postbox.mails)) == (0, 1) and "s3cret" not in outcome.stderr
