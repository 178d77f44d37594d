"""How far a consumer has come: in each partition, and for each key."""

from collections.abc import Collection, Mapping, Sequence

from sqlalchemy import JSON, BigInteger, ColumnElement, cast, column, func, literal, select, true

from dfo_postgres.consuming import tables
from dfo_postgres.consuming.blame import is_taken_key
from dfo_postgres.session import Row, SqlStreamPart
from dfo_trade_engine.consuming.records import Partition
from dfo_trade_engine.errors import StorageError

_POSITION = [each for each in tables.positions.columns if each.name != "stream"]


class SqlPositions(SqlStreamPart):
    def get(self, partitions: Collection[Partition]) -> Mapping[Partition, int]:
        if not partitions:
            return {}
        rows = self._session.rows(select(*_POSITION).filter_by(stream=self._stream))
        stored = {Partition(*partition): offset for *partition, offset in rows}
        return {partition: stored.get(partition, 0) for partition in partitions}

    def lock(self, partitions: Collection[Partition]) -> Mapping[Partition, int]:
        return self._upsert(dict.fromkeys(partitions, 0), overwrite=False)

    def save(self, positions: Mapping[Partition, int]) -> None:
        self._upsert(positions, overwrite=True)

    def _upsert(self, positions: Mapping[Partition, int], *, overwrite: bool) -> Mapping[Partition, int]:
        if not positions:
            return {}
        table = tables.positions
        rows = [(self._stream, *partition, offset) for partition, offset in sorted(positions.items())]
        insert = self._session.insert(table).values(rows)
        offset = (insert.excluded if overwrite else table.c).next_offset
        upsert = insert.on_conflict_do_update(index_elements=table.primary_key, set_={"next_offset": offset})
        return {Partition(*partition): at for *partition, at in self._session.rows(upsert.returning(*_POSITION))}


class SqlVersions(SqlStreamPart):
    def get(self, keys: Collection[str]) -> Mapping[str, int]:
        table = tables.versions
        query = select(table.c.key, table.c.version).filter_by(stream=self._stream)
        return dict(self._session.find(query, table.c.key, keys))

    def advance(self, versions: Mapping[str, int], expected: Mapping[str, int]) -> bool:
        # In order, and the new keys first, so that two transactions cannot wait for each other.
        keys = sorted(versions)
        new = [(key, self._stream, versions[key], None) for key in keys if key not in expected]
        return self._add(new) and self._change({key: (versions[key], expected[key]) for key in keys if key in expected})

    def _add(self, rows: Sequence[Row]) -> bool:
        try:
            if rows:
                self._session.load(tables.versions, rows)
        except StorageError as error:
            if is_taken_key(error):
                return False
            raise
        return True

    def _change(self, changes: Mapping[str, tuple[int, int]]) -> bool:
        if not changes:
            return True
        table = tables.versions
        given = func.json_each(literal(changes, JSON)).table_valued("key", column("value", JSON))

        def element(index: int) -> ColumnElement[int]:
            return cast(given.c.value[index].as_string(), BigInteger)

        # Every key is stored already. But an upsert takes them by index and in order, where an UPDATE with a
        # join lets the planner read the whole stream and lock its rows in any order.
        # Without a WHERE, SQLite takes ON CONFLICT for a join.
        rows = select(given.c.key, literal(self._stream), element(0), element(1)).where(true())
        insert = self._session.insert(table).from_select(table.columns.keys(), rows)
        upsert = insert.on_conflict_do_update(
            index_elements=table.primary_key,
            set_={"version": insert.excluded.version, "previous": insert.excluded.previous},
            where=table.c.version == insert.excluded.previous,
        )
        return self._session.execute(upsert.execution_options(preserve_rowcount=True)) == len(changes)
