"""Runs the examples in the docs."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]


def snippets(page, language="python"):
    """Return the fenced blocks of a page, named from the repository's root, by the heading that each is under."""
    text = (ROOT / page).read_text(encoding="utf-8")
    found, heading = {}, ""
    for match in re.finditer(r"^#+ ([^\n]*)$|^```(\w*)\n(.*?)^```$", text, re.DOTALL | re.MULTILINE):
        heading = match[1] or heading
        if match[2] == language:
            found[heading] = found.get(heading, "") + match[3]
    return found


def run_snippet(page, heading, **names):
    """Run the Python under a heading, with these names defined. Return the names that it leaves."""
    names = {"__name__": "snippet", **names}
    exec(compile(snippets(page)[heading], f"{page}: {heading}", "exec"), names)
    return names
