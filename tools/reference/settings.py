"""Every setting. Its name, default and choices come from its field, and its meaning from there or settings.toml."""

import ast
import inspect
import tomllib
from datetime import datetime
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Literal, TypeAliasType, get_args, get_origin

from attrs import NOTHING, Factory

from dfo_runner.settings.sections import all_options
from tools.reference.markdown import one_of, paragraph, table


def blocks():
    unplaced = {option.variable: option for option in all_options()}
    for heading, notes in tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")).items():
        sections, introduction = notes.pop("sections"), notes.pop("introduction", "")
        options = [unplaced.pop(each.variable) for name in sections for each in _options_in(name)]
        rows = [
            (f"`{each.variable}`", _default(each), _meaning(each, notes.pop(each.variable, "+"))) for each in options
        ]
        if notes:
            raise ValueError(f"settings.toml describes {', '.join(notes)}, which {heading!r} does not have.")
        yield f"## {heading}"
        if introduction:
            yield paragraph(introduction)
        yield table(("Variable", "Default", "Meaning"), rows)
    if unplaced:
        raise ValueError(f"settings.toml has no heading for the section of {', '.join(unplaced)}.")


def _options_in(section):
    return [option for option in all_options() if option.section.name == section]


def _default(option):
    match option.field.default:
        case default if default is NOTHING:
            return "required"
        case None | "" | () | Factory():
            return ""
        case bool(default):
            return f"`{default}`".lower()
        case float(default):
            return f"`{default:g}`"
        case datetime() as default:
            return f"`{default.isoformat().removesuffix('T00:00:00+00:00')}`"
        case tuple(default):
            return f"`{', '.join(default)}`"
        case default:
            return f"`{default}`"


def _meaning(option, note):
    if note.startswith("+"):
        note = f"{_docstrings(option.section.kind).get(option.field.name, '')} {note.removeprefix('+')}".strip()
    if not note:
        raise ValueError(f"{option.variable} needs a docstring on its field, or a line in settings.toml.")
    choices = _choices(option.field.type)
    if any(f"`{choice}`" not in note for choice in choices):
        note += f" It takes {one_of(choices)}."
    return note


def _choices(kind):
    if isinstance(kind, TypeAliasType):
        return _choices(kind.__value__)
    if get_origin(kind) is Literal:
        return get_args(kind)
    return [choice for part in get_args(kind) for choice in _choices(part)]


@cache
def _docstrings(kind):
    """Python does not keep a field's docstring, so it is read from the source."""
    [definition] = ast.parse(inspect.getsource(kind)).body
    return {
        field.target.id: following.value.value
        for field, following in pairwise(definition.body)
        if isinstance(field, ast.AnnAssign) and isinstance(following, ast.Expr)
    }
