"""The end of the feed's demo: what support would be sent."""

from pathlib import Path

from attrs import frozen
from sqlalchemy import Engine

from dfo_demo.environment import DemoEnvironment, forget
from dfo_mail.pages import digest_html, report_html
from dfo_postgres.feed.tables import episodes
from dfo_postgres.support import tables
from dfo_runner.cli.output import say
from dfo_runner.settings import Settings
from dfo_runner.support import migrate, open_notifier, open_store
from dfo_trade_engine.clock import Clock
from dfo_trade_engine.errors import DfoError
from dfo_trade_engine.support.digest import Digest
from dfo_trade_engine.support.quality import assess

VARIABLES = {"DFO_NOTIFY_TO": "support@example.com", "DFO_NOTIFY_GRACE_SECONDS": "300"}


def prepare(environment: DemoEnvironment, settings: Settings, engine: Engine) -> None:
    """Create support's tables, and clear what an earlier demo left in them."""
    migrate(settings, engine=engine)
    forget(engine, _stream(environment), episodes, tables.snoozes, tables.notices, tables.recipients, tables.told)


def leave_pages(environment: DemoEnvironment, settings: Settings, engine: Engine, clock: Clock) -> None:
    """Run the notifier with a file for a mail server, write the report, and say where both are."""
    digest, report = environment.file("digest.html"), environment.file("report.html")
    with open_notifier(
        settings,
        mailer=_FileMailer(digest),
        engine=engine,
        clock=clock,
        stream=_stream(environment),
        on_sent=lambda *_: None,
    ) as service:
        if not service.run(once=True):
            raise DfoError("Support was sent no digest of the open failures.")
    with open_store(settings) as store:
        report.write_text(report_html(assess(store, clock())), encoding="utf-8")
    say(f"Digest:    {digest} (the mail to support: open it in a browser)")
    say(f"Report:    {report}")


def _stream(environment: DemoEnvironment) -> str:
    return f"{environment.prefix}notify"


@frozen
class _FileMailer:
    path: Path

    def send(self, digest: Digest, address: str) -> None:
        self.path.write_text(digest_html(digest), encoding="utf-8")
