"""What the docs and examples tell users to import and to type, and whether it works.

`python -m tests.compatibility.surface`, in a checkout's root, prints all of that for `released/`.
"""

import ast
import json
import re
import shlex
from pathlib import Path
from pkgutil import resolve_name

import click

from dfo_runner.cli.root import dfo
from dfo_runner.settings.sections import all_options
from tests.commands import every_command

_FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)


def pages(root):
    return [root / "README.md", *sorted(root.glob("docs/**/*.md"))]


def fenced(text, *languages):
    return [body for language, body in _FENCED.findall(text) if language in languages]


def prose(text):
    return _FENCED.sub("", text)


def quoted(text):
    """Return what is between backticks, outside the fenced blocks."""
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose(text))]


def imports(root):
    """Return each name that a snippet or an example imports from our packages, in full."""
    programs = [body for page in pages(root) for body in fenced(page.read_text(encoding="utf-8"), "python")]
    programs += [example.read_text(encoding="utf-8") for example in root.glob("examples/*.py")]
    found = set()
    for node in (node for program in programs for node in ast.walk(ast.parse(program))):
        if isinstance(node, ast.ImportFrom):
            found |= {f"{node.module}.{each.name}" for each in node.names}
        elif isinstance(node, ast.Import):
            found |= {each.name for each in node.names}
    return {name for name in found if name.startswith("dfo_")}


def dotted_names(text):
    return {span for span in quoted(text) if re.fullmatch(r"dfo_\w+(\.\w+)+", span)}


def command_lines(text):
    """Return the whole commands in the shell blocks, less any prompt, variables and comment."""
    lines = "".join(fenced(text, "sh", "console")).replace("\\\n", "").splitlines()
    found = (re.fullmatch(r" *(?:\$ |\w+=\S+ |\S+/bin/|kubectl .* -- )*(dfo .*)", line) for line in lines)
    return {shlex.join(shlex.split(match[1], comments=True)) for match in found if match}


def command_mentions(text):
    """Return the commands in prose and tables, which may have placeholders and leave out what is required."""
    return {span for span in quoted(text) if span.startswith("dfo ")}


def why_name_fails(name):
    try:
        resolve_name(name)
    except (ImportError, AttributeError) as error:
        return str(error)
    return None


def why_line_fails(line):
    """Parse the line as `dfo` would, and run nothing. A file that it names need not exist."""
    command, words = dfo, shlex.split(line)[1:]
    try:
        while isinstance(command, click.Group) and words and not words[0].startswith("-"):
            _, command, words = command.resolve_command(click.Context(command), words)
        command.make_context(line, words)
    except click.UsageError as error:
        is_a_path = type(error) is click.BadParameter and isinstance(error.param.type, click.Path)
        return None if is_a_path else error.format_message()
    return None


def why_mention_fails(mention):
    command, words = dfo, re.sub(r"[\[\]]", "", mention).split()[1:]
    while isinstance(command, click.Group) and words and words[0][0].islower():
        if words[0] not in command.commands:
            return f"There is no command {words[0]}."
        _, command, words = command.resolve_command(click.Context(command), words)
    unknown = {word for word in words if word.startswith("-")} - {"--help", *_flags(command)}
    return f"There is no option {', '.join(sorted(unknown))}." if unknown else None


def _flags(command):
    options = [each for each in command.params if isinstance(each, click.Option)]
    return sorted(flag for each in options for flag in (*each.opts, *each.secondary_opts))


def record(root):
    text = "\n".join(page.read_text(encoding="utf-8") for page in pages(root))
    text += "".join(f"\n```sh\n{usage}\n```\n{usage}" for usage in _usage_of_examples(root))
    # The docs abbreviate, as in "`dfo translate restore`, `republish`", so every command and option is recorded too.
    grammar = {" ".join(["dfo", words, *_flags(command)]) for words, command in every_command().items()}
    return {
        "names": sorted(imports(root) | dotted_names(text) | public_names(root)),
        "command lines": sorted(command_lines(text)),
        "command mentions": sorted(command_mentions(text) | grammar),
        "settings": sorted(option.variable for option in all_options()),
    }


def public_names(root):
    """Return the names in the list that users may import, in full. Release 0.1.0 had no such list."""
    page = root / "docs" / "reference" / "python.md"
    rows = re.findall(r"^\| `(dfo_[\w.]+)` \| (.*?) \|", page.read_text("utf-8") if page.exists() else "", re.MULTILINE)
    return {f"{module}.{name}" for module, names in rows for name in quoted(names)}


def _usage_of_examples(root):
    return [ast.get_docstring(ast.parse(each.read_text(encoding="utf-8"))) for each in root.glob("examples/*.py")]


if __name__ == "__main__":
    print(json.dumps(record(Path.cwd()), indent=2))
