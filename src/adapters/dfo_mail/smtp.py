"""A `Mailer` over SMTP."""

import smtplib
import ssl
from contextlib import closing, suppress

from dfo_mail.message import compose
from dfo_mail.settings import SmtpSettings
from dfo_trade_engine.errors import SettingsError
from dfo_trade_engine.events.ice_trade_failure import quote
from dfo_trade_engine.support.digest import Digest
from dfo_trade_engine.support.ports import MailError, MailRefusedError


class SmtpMailer:
    def __init__(self, settings: SmtpSettings) -> None:
        self._settings = settings
        try:
            self._tls = ssl.create_default_context(cafile=settings.ca_file)
        except OSError:
            raise SettingsError("DFO_SMTP_CA_FILE must be a readable file of PEM certificates.") from None

    def send(self, digest: Digest, address: str) -> None:
        settings = self._settings
        message = compose(digest, settings.sender, address)
        try:
            with closing(self._connect()) as server:
                if settings.security == "starttls":
                    server.starttls(context=self._tls)
                if settings.username:
                    server.login(settings.username, settings.password)
                server.send_message(message, settings.sender, [address])
                with suppress(OSError):  # The mail is accepted, and to fail now would send it twice.
                    server.quit()
        except OSError as error:
            kind, what = _explain(error, address)
            host, port = settings.address
            what = what.replace(settings.password, "***") if settings.password else what
            raise kind(f"The mail server {host}:{port} {what.rstrip('.')}.") from None

    def _connect(self) -> smtplib.SMTP:
        settings = self._settings
        # With no name given, smtplib looks ours up, and that has no deadline.
        name, seconds = settings.sender.partition("@")[2], settings.timeout_seconds
        if settings.security == "tls":
            return smtplib.SMTP_SSL(*settings.address, name, timeout=seconds, context=self._tls)
        return smtplib.SMTP(*settings.address, name, timeout=seconds)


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
