"""The one place where a driver's errors become ours."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Engine
from sqlalchemy.exc import SQLAlchemyError

from dfo_trade_engine.errors import StorageError

_UNDEFINED_TABLE = "42P01"
_MAY_QUOTE_A_VALUE = ("22", "P0")
"""The SQLSTATE classes of data exceptions and of errors raised by triggers."""


class DisconnectedError(StorageError):
    """A connection that was open has broken."""


@contextmanager
def translated(engine: Engine) -> Iterator[None]:
    """Drivers raise `ValueError` too: for text that they cannot encode, and when a pooler cuts a COPY short."""
    try:
        yield
    except (SQLAlchemyError, engine.dialect.loaded_dbapi.Error, ValueError, OverflowError) as error:
        kind = DisconnectedError if getattr(error, "connection_invalidated", False) else StorageError
        reason = _reason(getattr(error, "orig", None) or error)
        # The cause is dropped because it quotes rows.
        raise kind(f"{describe(engine)} failed: {_without_password(reason, engine)}") from None


def describe(engine: Engine) -> str:
    url = engine.url
    place = f" at {url.host}:{url.port or 5432}" if url.host else ""
    return f"The database {url.database}{place}" if url.database else f"The database{place}"


def _reason(error: BaseException) -> str:
    state = getattr(error, "sqlstate", None) or ""
    if state.startswith(_MAY_QUOTE_A_VALUE) or isinstance(error, UnicodeError):
        return f"a value was refused ({type(error).__name__})."
    if isinstance(error, ValueError):
        return "the driver could not finish a statement."
    # Details, which show rows, start on the second line.
    line = " ".join(str(error).partition("\n")[0].split()).rstrip(".") or type(error).__name__
    if state == _UNDEFINED_TABLE or line.startswith("no such table"):
        return f"{line}. Run `dfo migrate`."
    return f"{line}."


def _without_password(text: str, engine: Engine) -> str:
    for password in (engine.url.password, *engine.url.normalized_query.get("password", ())):
        if password:
            text = text.replace(password, "***")
    return text
