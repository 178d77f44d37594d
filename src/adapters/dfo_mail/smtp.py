"""A `Mailer` over SMTP."""

import smtplib
import socket
import ssl
import threading
from collections.abc import Buffer
from contextlib import closing
from email.message import EmailMessage

from dfo_common.deadline import cut_when_late, renew_deadline, within
from dfo_common.tls import tls_context
from dfo_mail.message import compose
from dfo_mail.settings import SmtpSettings
from dfo_trade_engine.events.ice_trade_failure import quote
from dfo_trade_engine.support.digest import Digest
from dfo_trade_engine.support.ports import MailError, MailRefusedError


class _Smtp(smtplib.SMTP):
    def _get_socket(self, host: str, port: int, timeout: float) -> socket.socket:
        """Cut at the deadline, or a mail that was given up could still arrive beside its repeat."""
        cut_when_late(connection := socket.create_connection((host, port), timeout))
        return connection

    def send(self, s: Buffer | str) -> None:
        super().send(s)
        if isinstance(s, bytes) and s.endswith(b"\r\n.\r\n"):
            renew_deadline()  # The server has the whole mail, so a slow start must not make us miss its acceptance.


class _SmtpOverTls(smtplib.SMTP_SSL, _Smtp):
    pass


class SmtpMailer:
    def __init__(self, settings: SmtpSettings) -> None:
        self._settings = settings
        self._tls = tls_context(settings.ca_file, settings.PREFIX)

    def send(self, digest: Digest, address: str) -> None:
        settings, accepted = self._settings, threading.Event()
        message = compose(digest, settings.sender, address)
        try:
            within(settings.timeout_seconds, lambda: self._deliver(message, address, accepted), name="dfo-mail")
        except OSError as error:
            if accepted.is_set():  # Only the farewell failed, and to fail now would send the mail twice.
                return
            kind, what = _explain(error, address)
            host, port = settings.address
            what = what.replace(settings.password, "***") if settings.password else what
            raise kind(f"The mail server {host}:{port} {what.rstrip('.')}.") from None

    def _deliver(self, message: EmailMessage, address: str, accepted: threading.Event) -> None:
        settings = self._settings
        with closing(self._connect()) as server:
            if settings.security == "starttls":
                server.starttls(context=self._tls)
            if settings.username:
                server.login(settings.username, settings.password)
            server.send_message(message, settings.sender, [address])
            accepted.set()
            server.quit()

    def _connect(self) -> smtplib.SMTP:
        settings = self._settings
        # With no name given, smtplib looks ours up, which can take all the time there is.
        name, seconds = settings.sender.partition("@")[2], settings.timeout_seconds
        if settings.security == "tls":
            return _SmtpOverTls(*settings.address, name, timeout=seconds, context=self._tls)
        return _Smtp(*settings.address, name, timeout=seconds)


def _explain(error: OSError, address: str) -> tuple[type[MailError], str]:
    match error:
        case smtplib.SMTPRecipientsRefused():
            return MailRefusedError, f"refused {address}: {_reply(*error.recipients[address])}"
        case smtplib.SMTPDataError():
            return MailRefusedError, f"refused the mail to {address}: {_reply(error.smtp_code, error.smtp_error)}"
        case smtplib.SMTPAuthenticationError():
            return MailError, f"refused the login ({error.smtp_code}). Check DFO_SMTP_USERNAME and DFO_SMTP_PASSWORD"
        case smtplib.SMTPResponseException():
            return MailError, f"answered {_reply(error.smtp_code, error.smtp_error)}"
        case smtplib.SMTPNotSupportedError():
            return MailError, f"was sent nothing: {error} Check DFO_SMTP_SECURITY and DFO_SMTP_PORT"
        case ssl.SSLCertVerificationError():
            return MailError, f"is not trusted: {error.verify_message}. Check DFO_SMTP_HOST and DFO_SMTP_CA_FILE"
        case ssl.SSLError():
            return MailError, f"did not agree on TLS ({error.reason}). Check DFO_SMTP_SECURITY and DFO_SMTP_PORT"
    return MailError, f"cannot be reached: {quote(error.strerror or error)}"


def _reply(code: int, text: bytes | str) -> str:
    return f"{code} {quote(text.decode(errors='replace') if isinstance(text, bytes) else text)}"
