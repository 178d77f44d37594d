"""`dfo regulatory`: the commands that only look."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime

import click
from attrs import asdict
from msgspec import to_builtins

from dfo_arm.settings import ArmSettings
from dfo_arm.writing import write_file
from dfo_runner.cli.options import json_option, limit_option
from dfo_runner.cli.output import Result, table_of
from dfo_runner.cli.session import Session, command, reporting
from dfo_runner.regulatory import open_context
from dfo_runner.wiring import open_publisher
from dfo_trade_engine.choices import choices
from dfo_trade_engine.errors import DfoError
from dfo_trade_engine.events.topics import Topics
from dfo_trade_engine.regulatory import accounting
from dfo_trade_engine.regulatory.domain.records import Case, File, Message, Report, State, TrailEntry
from dfo_trade_engine.regulatory.operator_actions import find
from dfo_trade_engine.regulatory.reference import Need, Reference
from dfo_trade_engine.regulatory.unit_of_work import ReportingContext

_NAMED = 20


@reporting
def status(session: Session) -> Result:
    """Show reports by state, and those at risk or late on both clocks. Exit with 1 if any is late."""
    with open_context(session.settings) as context:
        found = accounting.status(context)
    result = status_told(found)
    result.status = int(any(lateness.late for lateness in found.clocks.values()))
    return result


@reporting
@click.option("--state", "states", multiple=True, type=click.Choice(choices(State)), help="Default: held and review.")
@limit_option(50, 1_000_000)
def list_cases(session: Session, states: Sequence[State], limit: int) -> Result:
    """List what needs a person, with every reason, the most urgent first."""
    with open_context(session.settings) as context:
        cases, total = accounting.most_urgent(context, states or ("held", "review"), limit)
    lines = [line for case in cases for line in _heading(case, context)]
    return Result({"total": total, "cases": list(map(summary, cases))}, *lines, f"{len(cases):,} of {total:,}.")


@command
@click.argument("name", metavar="TRN")
@click.option("--xml", is_flag=True, help="Print the report as it would be sent now.")
@json_option
def show_case(session: Session, name: str, xml: bool, as_json: bool) -> None:
    """Show one report and its whole audit trail."""
    with open_context(session.settings) as context, context.repo.reading() as state:
        [case] = find(state.cases, [name])
        trail = state.trail.of(case.key)
    if xml:
        click.echo(write_file(_preview(case, context), session.settings.value(ArmSettings, "recipient")), nl=False)
    else:
        facts = {"version": case.version, "corrections": case.corrections, "report": _in_full(case.verdict.report)}
        entries = [_in_full(entry) for entry in trail]
        Result({**summary(case), **facts, "trail": entries}, *_heading(case, context), "", *story(trail)).show(
            as_json=as_json
        )


@command
@json_option
def reconcile(session: Session, as_json: bool) -> None:
    """Read the topics afresh, and show that every trade is reported, excluded or held. Exit with 1 if one is not."""
    topics = session.settings.section(Topics)
    with open_context(session.settings) as context, open_publisher(session.settings) as place:
        found = accounting.reconcile(
            context, place.read(topics.trade_updates, {}), place.read(topics.ice_trade_failures, {})
        )
    Result(asdict(found), *reconciliation_lines(found)).show(as_json=as_json)
    if found.unaccounted:
        raise DfoError(
            f"Not accounted for ({len(found.unaccounted):,}): {', '.join(found.unaccounted[:_NAMED])}. "
            "If `dfo regulatory run` is behind, let it catch up."
        )


def status_told(found: accounting.Status) -> Result:
    mode = f"Live, with the cut-over at {_time(found.cut_over)}." if found.cut_over else "In shadow: nothing is sent."
    clocks = [
        (name, each.at_risk, each.late, found.counters.get(f"sent-late-{name}", 0))
        for name, each in found.clocks.items()
    ]
    return Result(
        asdict(found),
        mode,
        "",
        *table_of(("State", "Reports"), list(found.states.items())),
        "",
        *table_of(("Clock", "At risk", "Late", "Sent late"), clocks),
        *(f"Alert: {alert.message}" for alert in found.alerts),
    )


def references_told(references: Mapping[Need, Reference]) -> Result:
    rows = [{"kind": kind, "key": key, **asdict(reference)} for (kind, key), reference in references.items()]
    lines = table_of(list(rows[0]), [list(row.values()) for row in rows]) if rows else ["The file has no rows."]
    return Result({"references": rows}, *lines)


def reconciliation_lines(found: accounting.Reconciliation) -> Iterator[str]:
    for title, counts in (("Trades", found.trades), ("Legs that the feed refused", found.refused_legs)):
        parts = ", ".join(f"{number:,} {state}" for state, number in sorted(counts.items()))
        yield f"{title}: {parts or 'none'}."
    yield from (f"Excluded, {number:,}: {reason}" for reason, number in found.exclusions.items())
    yield f"Unreadable messages: {found.unreadable:,}. Not accounted for: {len(found.unaccounted):,}."


def summary(case: Case) -> dict[str, object]:
    return {
        "id": case.key,
        **{name: getattr(case, name) for name in ("trn", "state", "reasons", "owed_since", "skewed")},
    }


def story(trail: Sequence[TrailEntry]) -> Iterator[str]:
    for entry in trail:
        yield f"{_time(entry.at)}  {entry.state:<9}  {entry.what}{f' ({entry.by}: {entry.why})' if entry.by else ''}"
        details = (*entry.reasons, _content(entry.report)) if entry.report else entry.reasons
        yield from (f"{'':33}{detail}" for detail in details)


def _heading(case: Case, context: ReportingContext) -> Iterator[str]:
    yield f"{case.key}  {case.trn}  {case.state}{'  (clock skew)' if case.skewed else ''}"
    if case.owed_since:
        internal, legal = context.deadlines.internal(case.owed_since), context.deadlines.legal(case.owed_since)
        yield f"  Due {_time(internal)} (internal) and {_time(legal)} (legal)."
    yield from (f"  {reason}" for reason in case.reasons)


def _content(report: Report) -> str:
    (quantity, currency), (price, quoted_in) = report.quantity, report.price
    side = "Bought from" if report.firm_buys else "Sold to"
    return f"{side} {report.counterparty}: {quantity:f} {currency} of {report.isin} at {price:f} {quoted_in}"


def _in_full(record: TrailEntry | Report | None) -> dict[str, object] | None:
    """Storage leaves out what has its default, and a reader should not have to know those."""
    if record is None:
        return None
    values = {name: getattr(record, name) for name in record.__struct_fields__}
    return {name: _in_full(each) if isinstance(each, Report) else to_builtins(each) for name, each in values.items()}


def _preview(case: Case, context: ReportingContext) -> File:
    if (report := case.verdict.report) is None:
        raise DfoError(f"{case.key} has no report to show: it is {case.state}.")
    message, now = Message(key=case.key, trn=case.trn, firm=report.firm, revision=0, report=report), context.clock()
    return File(id="PREVIEW", created_at=now, submitter=context.settings.submitter, messages=(message,), ask_at=now)


def _time(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M:%S}Z"
