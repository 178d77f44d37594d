"""Every command, as `--help` describes it."""

import textwrap

import click

from dfo_runner.cli.registry import COMMANDS
from tests.commands import every_command
from tools.reference.markdown import one_of, paragraph, table

EVERYWHERE = {"--config", "--verbose"}
SHARED = {"--json", "--once", "--wait", "--by", "--why"}
"""The top of the page explains these, so a command's table leaves them out."""


def blocks():
    found = every_command()
    yield "## Every command"
    rows = [(users, ", ".join(f"[`{name}`](#dfo-{name})" for name in names)) for users, names in COMMANDS.items()]
    yield table(("Who", "Commands"), rows)
    for words, command in found.items():
        yield f"{'####' if ' ' in words else '###'} dfo {words}"
        yield from _described(words, command)


def _described(words, command):
    parameters = [each for each in command.params if EVERYWHERE.isdisjoint(each.opts)]
    if not isinstance(command, click.Group) or command.invoke_without_command:
        yield f"```text\n{_usage(words, parameters)}\n```"
    yield paragraph(command.help)
    rows = [(f"`{_spelling(each)}`", meaning) for each in parameters if (meaning := _meaning(each))]
    if rows:
        yield table(("Option or argument", "Meaning"), rows)


def _usage(words, parameters):
    ordered = sorted(parameters, key=lambda each: (isinstance(each, click.Option), not each.required, _is_shared(each)))
    parts = [_spelling(each) if each.required else f"[{_spelling(each)}]" for each in ordered]
    # A no-break space keeps each option on one line with its value.
    line = " ".join(["dfo", words, *(part.replace(" ", "\N{NO-BREAK SPACE}") for part in parts)])
    wrapped = textwrap.fill(line, 100, subsequent_indent="    ", break_on_hyphens=False)
    return wrapped.replace("\N{NO-BREAK SPACE}", " ")


def _spelling(parameter):
    if isinstance(parameter, click.Argument):
        name = (parameter.metavar or parameter.name.upper()).strip("[].")
        return f"{name}..." if parameter.nargs == -1 else name
    flags = " | ".join([*parameter.opts, *parameter.secondary_opts])
    if parameter.is_flag:
        return flags
    is_number = isinstance(parameter.type, click.types.IntParamType | click.types.FloatParamType)
    return f"{flags} {parameter.metavar or ('N' if is_number else parameter.name.upper())}"


def _is_shared(parameter):
    return not SHARED.isdisjoint(parameter.opts) and not parameter.secondary_opts


def _meaning(parameter):
    if _is_shared(parameter):
        return ""
    sentences = [getattr(parameter, "help", None) or ""]
    if isinstance(parameter.type, click.Choice):
        sentences.append(f"One of {one_of(parameter.type.choices)}.")
    if type(parameter.default) in (int, float, str):
        sentences.append(f"Default: `{parameter.default}`.")
    return " ".join(sentences).strip()
