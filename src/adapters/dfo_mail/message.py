"""Makes a mail of a digest."""

from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime, make_msgid

from dfo_mail.pages import digest_html, digest_text, report_html
from dfo_trade_engine.support.digest import Digest

SUBJECT_PREFIX = "[DFO]"


def compose(digest: Digest, sender: str, address: str) -> EmailMessage:
    message = EmailMessage(SMTP.clone(cte_type="7bit"))
    message["From"] = sender
    message["To"] = address
    message["Subject"] = f"{SUBJECT_PREFIX} {digest.subject}"
    message["Date"] = format_datetime(digest.at)
    message["Message-ID"] = make_msgid(domain=sender.partition("@")[2])
    message["Auto-Submitted"] = "auto-generated"
    message.set_content(digest_text(digest))
    message.add_alternative(digest_html(digest), subtype="html")
    if digest.report:
        name = f"dfo-report-{digest.at:%Y-%m-%d}.html"
        message.add_attachment(report_html(digest.report), subtype="html", filename=name)
    return message
