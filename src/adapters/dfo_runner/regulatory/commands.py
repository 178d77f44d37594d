"""`dfo regulatory`: running it, going live, and a person's actions."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from dfo_files.reference import read_references, read_reported
from dfo_runner.cli.options import json_option
from dfo_runner.cli.output import show
from dfo_runner.cli.session import Session, command
from dfo_runner.regulatory import views
from dfo_runner.regulatory.wiring import arm_settings, open_context, open_reporting
from dfo_runner.settings.values import parse_time
from dfo_trade_engine.errors import SettingsError
from dfo_trade_engine.regulatory import accounting, going_live
from dfo_trade_engine.regulatory.domain.records import Case
from dfo_trade_engine.regulatory.operator_actions import Operator
from dfo_trade_engine.wording import count

_FILE = click.Path(path_type=Path)
_names = click.argument("names", nargs=-1, required=True, metavar="TRN...")


def _signed(function: Callable[..., Any]) -> Callable[..., Any]:
    by = click.option("--by", required=True, metavar="NAME", help="Who is doing it, for the audit trail.")
    why = click.option("--why", required=True, metavar="REASON", help="Why, for the audit trail.")
    return by(why(json_option(function)))


@command
@click.option("--once", is_flag=True, help="Stop at the end of the topics, once all that can be sent has gone.")
@json_option
def run(session: Session, once: bool, as_json: bool) -> None:
    """Follow the trades and report them. In shadow mode, the default, nothing is sent."""
    with open_reporting(session.settings) as service:
        if not once:
            service.run(session.stop)
            return
        service.run_once(session.stop)
        views.show_status(accounting.status(service.enricher.context), as_json)


@command
@click.option("--cut-over", required=True, metavar="TIME", help="When the earlier system stopped reporting.")
@click.option("--reported", required=True, type=_FILE, metavar="FILE", help="A CSV of its live reports: trade_id, trn.")
@_signed
def go_live(session: Session, cut_over: str, reported: Path, by: str, why: str, as_json: bool) -> None:
    """Record the cut-over and import the TRNs already reported. Then run with DFO_REGULATORY_MODE=live."""
    try:
        moment = parse_time(cut_over)
    except ValueError, OverflowError:
        raise SettingsError("--cut-over must be a time such as 2025-09-01T06:00:00Z.") from None
    host, trns = arm_settings(session.settings).host, read_reported(reported)
    with _operator(session, by, why) as operator:
        imported = going_live.go_live(operator, moment, host, trns)
    line = f"Imported {count(imported, 'TRN')}. Processes in live mode will report to {host}."
    show({"cut_over": moment, "arm": host, "imported": imported}, line, as_json=as_json)


@command
@_names
@click.option("--set", "values", multiple=True, required=True, metavar="FIELD=VALUE", help="No value takes it back.")
@_signed
def correct(session: Session, names: Sequence[str], values: Sequence[str], by: str, why: str, as_json: bool) -> None:
    """Set lei, isin, trader, trader_decided, capacity, execution_time, buyer, quantity or price."""
    if not all("=" in value for value in values):
        raise SettingsError("--set takes FIELD=VALUE, such as capacity=DEAL.")
    fields = {name.strip(): text.strip() for name, _, text in (value.partition("=") for value in values)}
    with _operator(session, by, why) as operator:
        _show_done(operator.correct(names, fields), as_json)


def _action(act: Callable[[Operator, Sequence[str]], list[Case]]) -> click.Command:
    def perform(session: Session, names: Sequence[str], by: str, why: str, as_json: bool) -> None:
        with _operator(session, by, why) as operator:
            _show_done(act(operator, names), as_json)

    perform.__doc__ = act.__doc__
    return command(_names(_signed(perform)))


@command
@click.argument("file", type=_FILE)
@json_option
def check_reference(_: Session, file: Path, as_json: bool) -> None:
    """Show a CSV of reference data as it is read, with no services."""
    views.show_references(read_references(file), as_json)


@click.group(
    commands={
        "run": run,
        "status": views.status,
        "list": views.list_cases,
        "show": views.show_case,
        "reconcile": views.reconcile,
        "correct": correct,
        "resend": _action(Operator.resend),
        "cancel": _action(Operator.cancel),
        "dismiss": _action(Operator.dismiss),
        "go-live": go_live,
        "check-reference": check_reference,
    }
)
def regulatory() -> None:
    """A trade's id will do in place of its TRN. Start with `dfo regulatory status`."""


@contextmanager
def _operator(session: Session, by: str, why: str) -> Iterator[Operator]:
    with open_context(session.settings) as context:
        yield Operator(context=context, by=by, why=why)


def _show_done(cases: Sequence[Case], as_json: bool) -> None:
    lines = [f"{case.key} is now {case.state}." for case in cases]
    show({"cases": list(map(views.summary, cases))}, *lines, as_json=as_json)
