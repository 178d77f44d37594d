"""Writes the parts of docs/reference that come from the code. `make reference` runs it."""

from pathlib import Path

from tools.reference import commands, settings

FOLDER = Path(__file__).parents[2] / "docs" / "reference"
MARK = "<!-- `make reference` writes the rest of this page from the code. -->"
PAGES = {FOLDER / "commands.md": commands.blocks, FOLDER / "settings.md": settings.blocks}


def up_to_date(page):
    """Return the page as it should be: what a person wrote above the mark, and then what the code says."""
    written, _ = page.read_text(encoding="utf-8").split(MARK)
    return written + "\n\n".join([MARK, *PAGES[page]()]) + "\n"
