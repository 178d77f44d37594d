import importlib
import pkgutil
import subprocess
import sys

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from alembic.util import to_tuple
from sqlalchemy import inspect, text

import dfo_postgres
from dfo_postgres import CONTEXTS, migrate, require_migrated
from dfo_postgres.columns import metadata
from dfo_postgres.migrate import REVISIONS, VERSION_TABLE, alembic_config
from dfo_trade_engine.errors import SettingsError, StorageError


def python(code, url):
    return subprocess.Popen([sys.executable, "-c", f"import sys; from dfo_postgres import *; {code}", url])


def test_the_scripts_build_the_tables_that_the_code_uses(url, connect):
    for module in pkgutil.walk_packages(dfo_postgres.__path__, "dfo_postgres."):
        importlib.import_module(module.name)
    with connect(url, CONTEXTS).connect() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
        assert compare_metadata(context, metadata) == []
        assert all(name.startswith("dfo_") for name in inspect(connection).get_table_names())


def test_the_list_of_revisions_matches_the_scripts():
    scripts = ScriptDirectory.from_config(alembic_config()).walk_revisions()
    assert {s.revision: to_tuple(s.down_revision, ()) + to_tuple(s.dependencies, ()) for s in scripts} == REVISIONS


def test_a_context_brings_only_its_own_tables_and_those_it_needs(url, connect):
    engine = connect(url, ["delivery"])
    with pytest.raises(StorageError, match="run `dfo migrate`"):
        require_migrated(engine, ["feed"])
    assert not [name for name in inspect(engine).get_table_names() if "feed" in name]
    for _ in range(2):
        migrate(engine, ["feed"])
        require_migrated(engine, ["delivery", "feed"])


def test_two_processes_can_migrate_at_once(url):
    racers = [python("migrate(create_database_engine(sys.argv[1]), ['feed'])", url) for _ in range(2)]
    assert [racer.wait(60) for racer in racers] == [0, 0]
    check = "require_migrated(create_database_engine(sys.argv[1]), ['feed']); assert 'alembic' not in sys.modules"
    assert python(check, url).wait(60) == 0


@pytest.mark.parametrize("call", [migrate, require_migrated])
def test_a_newer_database_is_refused(url, connect, call):
    engine = connect(url)
    with engine.begin() as connection:
        connection.execute(text(f"UPDATE {VERSION_TABLE} SET version_num = 'feed_9999'"))
    with pytest.raises(StorageError, match="newer than this release"):
        call(engine, ["feed"])


def test_an_unknown_context_is_refused(tmp_path, connect):
    with pytest.raises(SettingsError, match="no context 'fed'"):
        connect(f"sqlite:///{tmp_path}/state.db", ["fed"])
