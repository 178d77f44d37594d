"""Runs the scripts inside the transaction that `dfo_postgres.migrate` has opened."""

from alembic import context

from dfo_postgres.migrate import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
