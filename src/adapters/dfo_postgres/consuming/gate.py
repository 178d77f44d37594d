"""A gate's store. A name's row is its lock, whether the name is a key, a prerequisite or both."""

from collections.abc import Collection, Sequence

from sqlalchemy import JSON, Boolean, Column, ColumnElement, Select, Table, false, func, literal, select, true

from dfo_postgres.columns import NAME, metadata
from dfo_postgres.consuming.held import SqlHeld
from dfo_postgres.consuming.state import SqlConsumerTransaction
from dfo_postgres.consuming.tables import held
from dfo_postgres.session import SqlSession, SqlStreamPart
from dfo_trade_engine.consuming.records import Held

names_table = Table(
    "dfo_gate_names",
    metadata,
    # The name leads, so that no plan can read a whole gate to find a few names.
    Column("name", NAME, primary_key=True),
    Column("stream", NAME, primary_key=True),
    Column("present", Boolean, nullable=False),
    sqlite_with_rowid=False,
)


class SqlPrerequisites(SqlStreamPart):
    def present(self, names: Collection[str]) -> set[str]:
        return set(self._session.values(self._present(names))) if names else set()

    def lock(self, names: Collection[str]) -> set[str]:
        if not names:
            return set()
        given = func.json_each(literal(dict.fromkeys(sorted(names)), JSON)).table_valued("key")
        # Without a WHERE, SQLite takes ON CONFLICT for a join.
        rows = select(given.c.key, literal(self._stream), false()).where(true())
        insert = self._session.insert(names_table).from_select(names_table.columns.keys(), rows)
        # An update that applies to no row still locks each one.
        upsert = insert.on_conflict_do_update(
            index_elements=names_table.primary_key, set_={"present": names_table.c.present}, where=false()
        )
        inserted = self._session.execute(upsert.execution_options(preserve_rowcount=True))
        return set() if inserted == len(set(names)) else self.present(names)

    def rely_on(self, names: Collection[str]) -> set[str]:
        if not names:
            return set()
        # FOR KEY SHARE, which only a DELETE has to wait for.
        return set(self._session.values(self._present(names).with_for_update(read=True, key_share=True)))

    def add(self, names: Collection[str]) -> None:
        if names:
            self._session.execute(names_table.update().where(self._of(names)).values(present=True))

    def remove(self, names: Collection[str]) -> None:
        self._session.remove(names_table.c.name, names, names_table.c.stream == self._stream)

    def _present(self, names: Collection[str]) -> Select[str]:
        return select(names_table.c.name).where(self._of(names), names_table.c.present)

    def _of(self, names: Collection[str]) -> ColumnElement[bool]:
        return (names_table.c.stream == self._stream) & self._session.look_up(names_table.c.name, names)


class _SqlQueues(SqlHeld):
    def locked(self, keys: Collection[str]) -> Sequence[Held]:
        return self._read(self._where(self._session.look_up(held.c.key, keys)).with_for_update()) if keys else []


class SqlGate(SqlConsumerTransaction):
    """A `GateStore`. Make it one of a consumer's parts: `self.gate = SqlGate(session, f"{stream}.gate")`."""

    def __init__(self, session: SqlSession, stream: str) -> None:
        super().__init__(session, stream)
        self.prerequisites = SqlPrerequisites(session, stream)
        self._queues = _SqlQueues(session, stream)

    def queues(self, keys: Collection[str]) -> Sequence[Held]:
        return self._queues.locked(keys)
