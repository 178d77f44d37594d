"""Makes text that came from ICE fit to show."""

import html
import json
from collections import deque
from urllib.parse import quote, quote_plus

_MAX_LENGTH = 300
_SECRETS_KEPT = 32


class Redactor:
    """Knows the login and the latest tokens, since an error reply may repeat the request."""

    def __init__(self, *credentials: str | None) -> None:
        self._credentials = [each for each in credentials if each]
        self._tokens: deque[str] = deque(maxlen=_SECRETS_KEPT)

    def add_token(self, token: str) -> None:
        self._tokens.append(token)

    def clean(self, text: str) -> str:
        """Return one short, printable line with no secret in it."""
        spellings = {form for secret in (*self._credentials, *self._tokens.copy()) for form in _spellings(secret)}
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
