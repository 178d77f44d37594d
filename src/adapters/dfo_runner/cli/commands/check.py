"""`dfo check`."""

import shutil
import sys
import textwrap
from collections import Counter

import click
from attrs import asdict

from dfo_runner.checking import SETTINGS, run_checks
from dfo_runner.cli.options import json_option
from dfo_runner.cli.output import Result, printable, say
from dfo_runner.cli.session import Session, command
from dfo_trade_engine.feed.checking.findings import Finding
from dfo_trade_engine.identifiers import IceLegId

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red", "cannot-tell": "cyan"}


@command
@click.option(
    "--sample", type=click.IntRange(1, 100_000), default=2_000, show_default=True, help="How many new legs to read."
)
@click.option(
    "--edited",
    type=click.IntRange(0, 2**63 - 1),
    metavar="LEG_ID",
    help="ICE's id of a leg that you edited in the last ten minutes. It proves the zone.",
)
@json_option
def check(session: Session, sample: int, edited: IceLegId | None, as_json: bool) -> None:
    """It changes nothing and goes on after a failure. It exits with 1 if a check failed, or 2 if a setting is wrong."""
    settings, findings = session.settings, []
    for finding in run_checks(settings, sample=sample, edited=edited):
        findings.append(finding)
        if not as_json:
            _print(finding)
    verdicts = Counter(finding.verdict for finding in findings)
    tally = ", ".join(f"{number} {verdict.replace('-', ' ')}" for verdict, number in verdicts.items())
    document = {"passed": not verdicts["failed"], "findings": [asdict(finding) for finding in findings]}
    Result(document, "", f"{tally}. Nothing was changed.").show(as_json=as_json)
    if failed := {finding.check for finding in findings if finding.verdict == "failed"}:
        raise click.exceptions.Exit(2 if SETTINGS.name in failed else 1)


def _print(finding: Finding) -> None:
    lead = f"{finding.verdict.replace('-', ' '):<12}{finding.check:<14}"
    words = printable(finding.message + (f" Look at: {', '.join(finding.settings)}." if finding.settings else ""))
    width = max(shutil.get_terminal_size().columns - len(lead), 40)
    first, *rest = textwrap.wrap(words, width, break_long_words=False) if sys.stdout.isatty() else [words]
    click.secho(lead, fg=_COLOURS[finding.verdict], nl=False)
    say(first)
    for line in rest:
        say(" " * len(lead) + line)
