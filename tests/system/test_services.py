"""The local servers behave as the fault tests that rely on them assume."""

import psycopg
import pytest

from tools.services import PgBouncer, Postgres


def test_each_test_gets_an_empty_database(postgres_url):
    with psycopg.connect(postgres_url) as connection:
        assert connection.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").fetchall() == []


def test_a_killed_postgres_drops_its_clients_and_returns_with_what_was_committed(start_service):
    postgres = start_service(Postgres())
    connection = psycopg.connect(postgres.url)
    connection.execute("CREATE TABLE kept AS SELECT 1")
    connection.commit()
    connection.execute("INSERT INTO kept VALUES (2)")
    postgres.restart()
    with pytest.raises(psycopg.OperationalError):
        connection.commit()
    with psycopg.connect(postgres.url) as connection:
        assert connection.execute("SELECT * FROM kept").fetchall() == [(1,)]


def test_pgbouncer_lends_one_backend_to_several_clients(start_service):
    pooler = start_service(PgBouncer(start_service(Postgres())))
    with psycopg.connect(pooler.url, autocommit=True) as one, psycopg.connect(pooler.url, autocommit=True) as other:
        seen = [{client.execute("SELECT pg_backend_pid()").fetchone() for _ in range(3)} for client in (one, other)]
    assert seen[0] & seen[1]
