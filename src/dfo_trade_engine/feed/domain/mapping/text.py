"""Mends the slips of typing and pasting that cannot change what a name or a code means."""

import unicodedata
from functools import lru_cache

_INVISIBLE = frozenset({"Cc", "Cf", "Cs"})


def tidy(text: str) -> str:
    """Settle the Unicode form, drop invisible characters, and leave single spaces between words."""
    if not (text.isascii() and text.isprintable()):
        text = "".join(
            character
            for character in unicodedata.normalize("NFKC", text)
            if character.isspace() or unicodedata.category(character) not in _INVISIBLE
        )
    return " ".join(text.split())


def tidy_code(text: str) -> str:
    return tidy(text).replace(" ", "").upper()


@lru_cache(maxsize=16_384)
def name_key(name: str) -> str:
    """Return the form under which two spellings of a name are the same."""
    return unicodedata.normalize("NFKC", tidy(name).casefold())
