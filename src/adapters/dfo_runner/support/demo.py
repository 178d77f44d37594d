"""The end of the feed's demo: what support would be sent."""

from pathlib import Path

from attrs import frozen
from sqlalchemy import Engine, delete

from dfo_mail.pages import digest_html, report_html
from dfo_postgres.consuming.tables import held, positions, versions
from dfo_postgres.feed.tables import episodes
from dfo_postgres.support import tables
from dfo_postgres.transactions import transaction
from dfo_runner.cli.output import say
from dfo_runner.cli.stage import Stage
from dfo_runner.settings import Settings
from dfo_runner.support.books import migrate, open_store
from dfo_runner.support.wiring import open_notifier
from dfo_trade_engine.clock import Clock
from dfo_trade_engine.errors import DfoError
from dfo_trade_engine.support.digest import Digest
from dfo_trade_engine.support.quality import assess

VARIABLES = {"DFO_NOTIFY_TO": "support@example.com", "DFO_NOTIFY_GRACE_SECONDS": "300"}


def prepare(stage: Stage, settings: Settings, engine: Engine) -> None:
    """Create support's tables, and clear what an earlier demo left in them."""
    migrate(settings, engine=engine)
    with transaction(engine) as session:
        for table in (episodes, tables.snoozes, tables.notices, tables.recipients, tables.told):
            session.execute(delete(table))
        for table in (positions, versions, held):
            session.execute(delete(table).where(table.c.stream == _stream(stage)))


def leave_pages(stage: Stage, settings: Settings, engine: Engine, clock: Clock) -> None:
    """Run the notifier with a file for a mail server, write the report, and say where both are."""
    digest, report = stage.file("digest.html"), stage.file("report.html")
    with open_notifier(
        settings, mailer=_FileMailer(digest), engine=engine, clock=clock, stream=_stream(stage), on_sent=lambda *_: None
    ) as service:
        if not service.run_once():
            raise DfoError("Support was sent no digest of the open failures.")
    with open_store(settings) as store:
        report.write_text(report_html(assess(store, clock())), encoding="utf-8")
    say(f"Digest:    {digest} (the mail to support: open it in a browser)")
    say(f"Report:    {report}")


def _stream(stage: Stage) -> str:
    return f"{stage.prefix}notify"


@frozen
class _FileMailer:
    path: Path

    def send(self, digest: Digest, address: str) -> None:
        self.path.write_text(digest_html(digest), encoding="utf-8")
