"""Makes text that came from ICE fit to show."""

import html
import json
from collections import deque
from urllib.parse import quote, quote_plus

_MAX_LENGTH = 300
_TOKENS_KEPT = 32


class Redactor:
    """Knows the password and the latest tokens, since an error reply may repeat the request."""

    def __init__(self, password: str | None) -> None:
        self._password = password
        self._tokens: deque[str] = deque(maxlen=_TOKENS_KEPT)

    def add_token(self, token: str) -> None:
        self._tokens.append(token)

    def clean(self, text: str) -> str:
        """Return one short, printable line with no secret in it."""
        secrets = (self._password, *self._tokens.copy())
        spellings = {spelling for secret in secrets if secret for spelling in _spellings(secret)}
        for spelling in sorted(spellings, key=len, reverse=True):
            text = text.replace(spelling, "***")
        shown = "".join(character if character.isprintable() else " " for character in text[:_MAX_LENGTH])
        return " ".join(shown.split()) + ("..." if len(text) > _MAX_LENGTH else "")


def _spellings(secret: str) -> tuple[str, ...]:
    return (
        secret,
        json.dumps(secret)[1:-1],
        json.dumps(secret, ensure_ascii=False)[1:-1],
        repr(secret)[1:-1],
        html.escape(secret),
        quote(secret, safe="", errors="replace"),
        quote_plus(secret, errors="replace"),
    )
