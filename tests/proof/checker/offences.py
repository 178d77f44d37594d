"""The ways in which a history can break the guarantees."""

from enum import StrEnum
from typing import NamedTuple


class Kind(StrEnum):
    LOST = "lost"
    OUT_OF_ORDER = "out of order"
    FALSE_DELETION = "false deletions"
    DUPLICATE = "duplicates"
    WRONG_CONTENT = "wrong content"


class Offence(NamedTuple):
    kind: Kind
    detail: str
