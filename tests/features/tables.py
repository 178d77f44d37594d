"""Reads a scenario's tables and phrases."""

import re

ACTIONS = {"creation": "create", "update": "update", "deletion": "delete"}
"""Quantum's name for each change."""
CHANGE = r"(?:the|an) (?P<change>creation|update|deletion)"


def rows_of(datatable):
    headings, *rows = datatable
    return [dict(zip(headings, row, strict=True)) for row in rows]


def assert_rows(datatable, found):
    """What was found, as dicts by heading, must be exactly the table's rows, in order."""
    expected = rows_of(datatable)
    shown = [{heading: each[heading] for heading in datatable[0]} for each in found]
    assert shown == expected, f"expected {expected}, found {shown}"


def one_of(name, phrases):
    """Return a pattern that matches any of the phrases, as the step's argument `name`."""
    return f"(?P<{name}>{'|'.join(map(re.escape, phrases))})"
