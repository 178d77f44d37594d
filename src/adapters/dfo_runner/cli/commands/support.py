"""`dfo notify` and `dfo report`."""

from contextlib import AbstractContextManager
from pathlib import Path

import click

from dfo_mail.pages import report_html
from dfo_runner.cli.options import json_option
from dfo_runner.cli.output import Result, say, say_json, write_file
from dfo_runner.cli.services import run_verb, service_group
from dfo_runner.cli.session import Session, command
from dfo_runner.support import STREAM, open_notifier, open_store
from dfo_runner.wiring import system_clock
from dfo_trade_engine.errors import SettingsError
from dfo_trade_engine.events.codec import encode, unstructure
from dfo_trade_engine.support.quality import Quality, assess
from dfo_trade_engine.wording import count
lazy from dfo_runner.runtime.service import Service

_DEFAULT_FILE = "dfo-report.html"


def _mailed(mails: int) -> Result:
    return Result({"outcome": "done", "mails": mails}, f"Sent {count(mails, 'mail')}." if mails else "No mail is due.")


@run_verb(_mailed, standing_by={"mails": 0})
def _run(session: Session) -> AbstractContextManager[Service[int]]:
    """It follows the failures topic until stopped. Any number may run: one sends, and the rest stand by."""
    return open_notifier(session.settings)


notify = service_group(_run, lambda _: [STREAM])


@command
@click.option("--output", metavar="FILE", help=f"Where to write the page, or - to print it. Default: {_DEFAULT_FILE}.")
@click.option("--days", type=click.IntRange(2, 366), default=30, show_default=True, help="The length of the trend.")
@json_option
def report(session: Session, output: str | None, days: int, as_json: bool) -> None:
    """The page is one file that needs no network. With --json, its figures are printed in its place."""
    if as_json and output:
        raise SettingsError("Choose either --json or --output.")
    with open_store(session.settings) as store:
        quality = assess(store, system_clock(), days)
    if as_json:
        say_json(encode(_figures(quality)))
    elif output == "-":
        click.echo(report_html(quality).encode())
    else:
        write_file(path := Path(output or _DEFAULT_FILE), report_html(quality))
        say(f"Wrote {path}: {count(len(quality.cases), 'open failure')}, {quality.live:,} live.")


def _figures(quality: Quality) -> dict[str, object]:
    counts = {name: getattr(quality, name) for name in ("published", "live", "stale", "snoozed")}
    lists = {"byCause": quality.by_cause, "byBook": quality.by_book, "byAge": quality.by_age, "trend": quality.trend}
    return {
        "at": unstructure(quality.at),
        "freshness": unstructure(quality.freshness),
        "open": len(quality.cases),
        **counts,
        **{name: [unstructure(each) for each in items] for name, items in (lists | {"steps": quality.steps}).items()},
    }
