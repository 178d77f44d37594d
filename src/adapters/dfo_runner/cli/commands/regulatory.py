"""`dfo regulatory`: running it, going live, and a person's actions."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from datetime import datetime
from pathlib import Path

import click

from dfo_files.reference import read_references, read_reported
from dfo_runner.cli.commands import regulatory_views as views
from dfo_runner.cli.options import moment, signature_options
from dfo_runner.cli.output import Result
from dfo_runner.cli.services import run_verb
from dfo_runner.cli.session import Session, reporting
from dfo_runner.regulatory import arm_settings, open_context, open_reporting
from dfo_trade_engine.errors import SettingsError
from dfo_trade_engine.regulatory import accounting, going_live
from dfo_trade_engine.regulatory.domain.records import Case
from dfo_trade_engine.regulatory.enriching import Enricher
from dfo_trade_engine.regulatory.operator_actions import Operator
from dfo_trade_engine.regulatory.sender import ArmSender
from dfo_trade_engine.wording import count
lazy from dfo_runner.runtime.service import Service

_FILE = click.Path(path_type=Path)
_names = click.argument("names", nargs=-1, required=True, metavar="TRN...")


def _status(parts: tuple[Enricher, ArmSender | None]) -> Result:
    return views.status_told(accounting.status(parts[0].context))


@run_verb(_status)
def run(session: Session) -> AbstractContextManager[Service[tuple[Enricher, ArmSender | None]]]:
    """Follow the trades and report them. In shadow mode, the default, nothing is sent."""
    return open_reporting(session.settings, with_workers=True)


@reporting
@click.option(
    "--cut-over", type=moment, required=True, metavar="TIME", help="When the earlier system stopped reporting."
)
@click.option("--reported", required=True, type=_FILE, metavar="FILE", help="A CSV of its live reports: trade_id, trn.")
@signature_options
def go_live(session: Session, cut_over: datetime, reported: Path, by: str, why: str) -> Result:
    """Record the cut-over and import the TRNs already reported. Then run with DFO_REGULATORY_MODE=live."""
    host, trns = arm_settings(session.settings).host, read_reported(reported)
    with _operator(session, by, why) as operator:
        imported = going_live.go_live(operator, cut_over, host, trns)
    line = f"Imported {count(imported, 'TRN')}. Processes in live mode will report to {host}."
    return Result({"cut_over": cut_over, "arm": host, "imported": imported}, line)


@reporting
@_names
@click.option("--set", "values", multiple=True, required=True, metavar="FIELD=VALUE", help="No value takes it back.")
@signature_options
def correct(session: Session, names: Sequence[str], values: Sequence[str], by: str, why: str) -> Result:
    """Set lei, isin, trader, trader_decided, capacity, execution_time, buyer, quantity or price."""
    if not all("=" in value for value in values):
        raise SettingsError("--set takes FIELD=VALUE, such as capacity=DEAL.")
    fields = {name.strip(): text.strip() for name, _, text in (value.partition("=") for value in values)}
    with _operator(session, by, why) as operator:
        return _done(operator.correct(names, fields))


def _action(act: Callable[[Operator, Sequence[str]], list[Case]]) -> click.Command:
    def perform(session: Session, names: Sequence[str], by: str, why: str) -> Result:
        with _operator(session, by, why) as operator:
            return _done(act(operator, names))

    perform.__doc__ = act.__doc__
    return reporting(_names(signature_options(perform)))


@reporting
@click.argument("file", type=_FILE)
def check_reference(_: Session, file: Path) -> Result:
    """Show a CSV of reference data as it is read, with no services."""
    return views.references_told(read_references(file))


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


def _done(cases: Sequence[Case]) -> Result:
    lines = [f"{case.key} is now {case.state}." for case in cases]
    return Result({"cases": list(map(views.summary, cases))}, *lines)
