"""A Postgres cluster, and PgBouncer in front of one, run from the system's packages."""

import os
import shutil
import signal
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import psycopg

from tools.services.server import HOST, Server, program, run

ADVICE = (
    "Install Postgres (`apt install postgresql`), "
    "or set DFO_TEST_POSTGRES to the URL of a server, such as the one in compose.yaml."
)

POOLER = """\
[databases]
* = host={host} port={postgres_port} user=postgres

[pgbouncer]
listen_addr = {host}
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
server_round_robin = 1
server_login_retry = 1
"""


class _SqlServer(Server):
    # Both programs refuse to run as root.
    user = "postgres" if os.geteuid() == 0 else None

    @property
    def url(self) -> str:
        return f"postgresql://postgres@{HOST}:{self.port}/postgres"

    def is_ready(self) -> bool:
        try:
            psycopg.connect(self.url, connect_timeout=2).close()
        except psycopg.OperationalError:
            return False
        return True

    def _hand_over_folder(self) -> None:
        if self.user:
            shutil.chown(self.folder, self.user)


class Postgres(_SqlServer):
    # An immediate shutdown: the next start recovers from the log, and unlike SIGKILL no backend lives on.
    crash_signal = signal.SIGQUIT

    def prepare(self) -> Sequence[str | Path]:
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
        initdb = Path(program("initdb", ADVICE, *debian)).resolve()
        self._hand_over_folder()
        data = self.folder / "data"
        options = ["--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync"]
        run([initdb, *options, data], user=self.user, cwd=self.folder)
        return [initdb.with_name("postgres"), "-D", data, "-h", HOST, "-p", str(self.port), "-k", ""]


class PgBouncer(_SqlServer):
    """Pools every database of a running Postgres in transaction mode."""

    def __init__(self, postgres: Postgres) -> None:
        super().__init__()
        self._postgres = postgres

    def prepare(self) -> Sequence[str | Path]:
        pgbouncer = program("pgbouncer", "Install it with `apt install pgbouncer`.", "/usr/sbin")
        self._hand_over_folder()
        settings = self.folder / "pgbouncer.ini"
        settings.write_text(POOLER.format(host=HOST, port=self.port, postgres_port=self._postgres.port))
        settings.chmod(0o644)
        return [pgbouncer, settings]


@contextmanager
def fresh_database(server_url: str, template: str = "template1") -> Iterator[str]:
    """Yield the URL of a new database on a server, empty or a copy of `template`, and drop it afterwards."""
    name = f"dfo_test_{uuid.uuid4().hex}"
    server = urlsplit(server_url)

    def execute(statement: str) -> None:
        with psycopg.connect(server._replace(scheme="postgresql").geturl(), autocommit=True) as connection:
            connection.execute(statement)

    execute(f"CREATE DATABASE {name} TEMPLATE {template}")
    try:
        yield server._replace(path=f"/{name}").geturl()
    finally:
        execute(f"DROP DATABASE {name} WITH (FORCE)")
