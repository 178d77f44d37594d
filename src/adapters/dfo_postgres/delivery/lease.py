"""A stream's lease: a row with a fence and an expiry on the database's clock."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from threading import Event, Thread

from attrs import evolve
from sqlalchemy import ColumnElement, Engine, select, update

from dfo_postgres.delivery.tables import leases
from dfo_postgres.session import WRITING, SqlSession
from dfo_postgres.transactions import transaction
from dfo_trade_engine.delivery.errors import LeaseLostError
from dfo_trade_engine.delivery.messages import Lease
from dfo_trade_engine.errors import SettingsError, StorageError

log = logging.getLogger(__name__)

_RENEWALS_PER_TERM = 4
_RETRY_SECONDS = 0.1


class SqlLease:
    def __init__(self, engine: Engine, stream: str, seconds: float) -> None:
        if not seconds > 0:
            raise SettingsError(f"A lease must last more than 0 seconds, not {seconds}.")
        self._engine = engine
        self._stream = stream
        self._seconds = seconds
        # A short lease does not hurry a live holder: only a successor ends a transaction sooner than this.
        self._fenced = evolve(WRITING, label=f"dfo {stream}", idle_seconds=max(seconds, WRITING.idle_seconds))
        # A renewal that hangs must leave time for another.
        brief = max(seconds / _RENEWALS_PER_TERM, 2)
        self._upkeep = evolve(self._fenced, statement_seconds=brief, lock_seconds=brief)

    @contextmanager
    def hold(self) -> Iterator[Lease | None]:
        if (lease := self._take()) is None:
            yield None
            return
        done = Event()
        renewer = Thread(target=self._keep_alive, args=(lease, done), name=f"dfo-lease-{self._stream}", daemon=True)
        try:
            renewer.start()
            yield lease
        finally:
            done.set()
            self._give_up(lease)
            renewer.join(timeout=1)

    @contextmanager
    def fenced(self, lease: Lease) -> Iterator[SqlSession]:
        """Open a transaction that a takeover has to wait for, and a renewal does not."""
        with transaction(self._engine, self._fenced) as session:
            ours = select(leases.c.fence).where(self._is(lease)).with_for_update(read=True, key_share=True)
            if lease.stream != self._stream or not session.rows(ours):
                raise LeaseLostError(f"Another process has taken the lease of {self._stream}.")
            yield session
            if session.has_one_writer:  # This transaction has kept the timer waiting.
                self._renew(session, lease)

    def _take(self) -> Lease | None:
        """Wait for an expired holder's open transaction for about one term, and never for a live holder."""
        deadline = time.monotonic() + self._seconds + 1
        while self._is_free() and time.monotonic() < deadline:
            with transaction(self._engine, self._fenced) as session:
                if (lease := self._try_to_take(session)) is not None:
                    return lease
                session.evict_stalled(self._seconds)
            time.sleep(_RETRY_SECONDS)
        return None

    def _is_free(self) -> bool:
        with transaction(self._engine, evolve(self._upkeep, access="read")) as session:
            now = session.now()
            return not session.rows(select(leases.c.fence).filter_by(stream=self._stream).where(~_free_at(now)))

    def _try_to_take(self, session: SqlSession) -> Lease | None:
        row = select(leases.c.fence).filter_by(stream=self._stream)
        if not session.rows(row):
            session.execute(session.insert(leases).values(stream=self._stream, fence=0).on_conflict_do_nothing())
        now = session.now()
        if not (fences := session.values(row.where(_free_at(now)).with_for_update(skip_locked=True))):
            return None
        # At least the time in milliseconds, so that a database restored from a backup repeats no fence.
        fence = max(fences[0] + 1, int(now.timestamp() * 1000))
        session.execute(update(leases).filter_by(stream=self._stream).values(fence=fence, expires_at=self._end(now)))
        return Lease(stream=self._stream, fence=fence)

    def _keep_alive(self, lease: Lease, done: Event) -> None:
        pause = interval = self._seconds / _RENEWALS_PER_TERM
        while not done.wait(pause):
            try:
                with transaction(self._engine, self._upkeep) as session:
                    if not self._renew(session, lease):
                        return
                pause = interval
            except StorageError as error:
                pause = interval / _RENEWALS_PER_TERM
                log.warning("The lease of %s was not renewed, and will be tried again. %s", self._stream, error)

    def _renew(self, session: SqlSession, lease: Lease) -> bool:
        held = update(leases).where(self._is(lease), leases.c.expires_at.is_not(None))
        return session.execute(held.values(expires_at=self._end(session.now()))) > 0

    def _give_up(self, lease: Lease) -> None:
        try:
            with transaction(self._engine, self._upkeep) as session:
                session.execute(update(leases).where(self._is(lease)).values(expires_at=None))
        except StorageError as error:
            log.warning("The lease of %s was not given up, and will expire by itself. %s", self._stream, error)

    def _is(self, lease: Lease) -> ColumnElement[bool]:
        return (leases.c.stream == self._stream) & (leases.c.fence == lease.fence)

    def _end(self, now: datetime) -> datetime:
        return now + timedelta(seconds=self._seconds)


def _free_at(now: datetime) -> ColumnElement[bool]:
    return leases.c.expires_at.is_(None) | (leases.c.expires_at <= now)
