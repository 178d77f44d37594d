"""Tells a statement that failed because of a message from one that failed because of the database."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Engine
from sqlalchemy.exc import DBAPIError, StatementError

from dfo_postgres.errors import translated
from dfo_trade_engine.errors import InputError, StorageError

_REFUSALS = ("21", "22", "23", "54", "P0001")
"""SQLSTATEs: a row touched twice, a bad value, a broken constraint, a value too large, a trigger's objection."""
_LOCK_NOT_AVAILABLE = "55P03"
_TAKEN_KEY = ("23505", "SQLITE_CONSTRAINT_PRIMARYKEY")


class LockTimeoutError(StorageError):
    """Another transaction kept a lock for longer than we wait."""


@contextmanager
def blaming(engine: Engine) -> Iterator[None]:
    """Translate the errors of our statements and of a handler's. A handler's other exceptions stay as they are."""
    try:
        try:
            yield
        except DBAPIError:
            with translated(engine):
                raise
        except StatementError as error:  # A column's type could not convert a value.
            raise _refusal(error.orig or error) from None
    except StorageError as error:
        cause = _driver_error(error)
        state = getattr(cause, "sqlstate", None) or ""
        driver = engine.dialect.loaded_dbapi
        if state.startswith(_REFUSALS) or isinstance(
            cause, driver.DataError | driver.IntegrityError | UnicodeEncodeError | OverflowError
        ):
            raise _refusal(cause) from None
        if state == _LOCK_NOT_AVAILABLE:
            raise LockTimeoutError(str(error)) from None
        raise


def is_taken_key(error: StorageError) -> bool:
    cause = _driver_error(error)
    return (getattr(cause, "sqlstate", None) or getattr(cause, "sqlite_errorname", None)) in _TAKEN_KEY


def _driver_error(error: BaseException) -> BaseException:
    while isinstance(error, StorageError) and error.__context__:
        error = error.__context__
    return getattr(error, "orig", None) or error


def _refusal(cause: BaseException) -> InputError:
    """Name the kind of fault and its constraint, since the driver's own words quote rows."""
    kind = getattr(cause, "sqlite_errorname", type(cause).__name__)
    constraint = getattr(getattr(cause, "diag", None), "constraint_name", None)
    return InputError(f"The database refused a value ({kind}{f' of {constraint}' if constraint else ''}).")
