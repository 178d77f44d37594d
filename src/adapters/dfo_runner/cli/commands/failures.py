"""`dfo failures`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
lazy from rich.box import HORIZONTALS
lazy from rich.console import Console
lazy from rich.table import Table
lazy from rich.text import Text

from dfo_runner.cli.options import json_option
from dfo_runner.cli.output import say, say_json, write_file
from dfo_runner.cli.session import Session, command
from dfo_runner.cli.spreadsheet import to_csv
from dfo_runner.support import open_store
from dfo_runner.wiring import system_clock
from dfo_trade_engine.errors import SettingsError
from dfo_trade_engine.events.codec import encode, unstructure
from dfo_trade_engine.support import failure_list
from dfo_trade_engine.support.cases import Case
from dfo_trade_engine.support.failure_list import Selection
from dfo_trade_engine.support.quality import staleness
from dfo_trade_engine.support.wording import moment, span
from dfo_trade_engine.wording import count, visible

_ROWS_SHOWN = 50
_PIPED_WIDTH = 200


@command
@click.argument("ids", nargs=-1)
@click.option("--cause", metavar="CODE", help="Only this cause, such as client-id-missing, or any with this in it.")
@click.option("--book", metavar="TEXT", help="Only books with this in their name.")
@click.option("--counterparty", metavar="TEXT", help="Only counterparties with this in their name.")
@click.option("--live", "only_live", is_flag=True, help="Only legs that have yet to expire or be delivered.")
@click.option(
    "--older-than",
    "older_than_days",
    type=click.IntRange(0, 36_500),
    metavar="DAYS",
    help="Only failures open this long.",
)
@click.option("--snoozed/--awake", default=None, help="Only those that are snoozed, or only those that are not.")
@click.option(
    "--limit", type=click.IntRange(1), help=f"The most legs to list. Default: all, or {_ROWS_SHOWN} in a table."
)
@click.option("--snooze", "days", type=int, metavar="DAYS", help="Keep the selected failures out of the mail.")
@click.option("--by", default="", metavar="NAME", help="Who snoozes them.")
@click.option("--why", default="", metavar="REASON", help="Why they are snoozed.")
@click.option("--wake", is_flag=True, help="End the snoozes of the selected failures.")
@click.option("--csv", "as_csv", is_flag=True, help="Print the result as CSV.")
@click.option("--output", type=click.Path(path_type=Path), metavar="FILE", help="Save the result as CSV, for Excel.")
@json_option
def failures(
    session: Session,
    limit: int | None,
    days: int | None,
    by: str,
    why: str,
    wake: bool,
    as_csv: bool,
    output: Path | None,
    as_json: bool,
    **conditions: Any,
) -> None:
    """Live legs come first. IDS are Ebury ids, trade codes or ICE's numbers, and narrow the list."""
    if as_json and (as_csv or output):
        raise SettingsError("Choose either JSON or CSV.")
    if (days is None and (by or why)) or (days is not None and wake):
        raise SettingsError("Give either --snooze with --by and --why, or --wake.")
    selection, now = Selection(**conditions), system_clock()
    with open_store(session.settings, writing=wake or days is not None) as store:
        if days is not None:
            cases = failure_list.snooze(store, selection, now, days=days, by=by, why=why)
            summary = f"Snoozed {count(len(cases), 'failure')} for {count(days, 'day')}."
        elif wake:
            cases = failure_list.wake(store, selection, now)
            summary = f"Woke {count(len(cases), 'failure')}."
        else:
            cases = failure_list.open_cases(store, selection, now)
            summary = _summary(cases, selection)
        warning = staleness(store.feed.freshness(), now)
    if as_json:
        documents = [_document(case) for case in cases[:limit]]
        say_json(encode({"count": len(cases), "warning": warning, "failures": documents}))
        return
    if output:
        write_file(output, to_csv(cases[:limit]), "utf-8-sig")  # Without the mark, Excel guesses the encoding.
        say(f"{summary} Saved {count(len(cases[:limit]), 'row')} to {output}.")
    elif as_csv:
        click.echo(to_csv(cases[:limit]).encode(), nl=False)
    else:
        shown = cases[: limit or _ROWS_SHOWN]
        _print_table(shown)
        say(summary + (f" These are the first {len(shown):,}: --limit or --csv gives more." if shown != cases else ""))
    if warning:
        say(warning, fg="yellow", err=as_csv)


def _summary(cases: Sequence[Case], selection: Selection) -> str:
    if not cases:
        return "No open failures." if selection == Selection() else "No open failure matches."
    live, snoozed = sum(case.is_live for case in cases), sum(case.snooze is not None for case in cases)
    return f"{count(len(cases), 'open failure')}: {live:,} live, {snoozed:,} snoozed."


def _document(case: Case) -> dict[str, Any]:
    extra = {"live": case.is_live, "nextDate": case.next_date, "snooze": case.snooze and unstructure(case.snooze)}
    return {**unstructure(case.failure), **extra}


def _print_table(cases: Sequence[Case]) -> None:
    def cell(first: str, *rest: str | None, style: str = "") -> Text:
        return Text("\n").join([Text(visible(first), style), *(Text(visible(each), "dim") for each in rest if each)])

    table = Table(box=HORIZONTALS, show_edge=False, show_lines=True, pad_edge=False, padding=(0, 0))
    for title in ("Leg", "Counterparty, book", "Next date, age", "What to do"):
        table.add_column(title, overflow="fold", no_wrap=title.startswith(("Leg", "Next")))
    for case in cases:
        failure, snooze = case.failure, case.snooze
        due = str(case.next_date or ("may be live" if case.is_live else "matured"))
        advice = [
            Text.assemble(visible(each.message), (f" [{visible(each.code)}]", "dim")) for each in failure.violations
        ]
        if snooze:
            advice.append(cell(f"Snoozed until {moment(snooze.until)} by {snooze.by}: {snooze.why}", style="cyan"))
        table.add_row(
            cell((case.code or "no code")[:20], f"ICE {failure.trade_leg_id}", style="bold"),
            cell(failure.leg.counterparty or "-", failure.leg.book_name),
            cell(due, span(case.age), style="yellow" if case.is_live else ""),
            Text("\n").join(advice),
        )
    if cases:
        Console(width=None if sys.stdout.isatty() else _PIPED_WIDTH).print(table)
        say()
