"""A database as SQL text, and back. Binary values that hold text are written as text, so that they can be read."""

import re
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import psycopg


class SqliteDatabase:
    def __init__(self, path):
        self._path = Path(path)
        self.url = f"sqlite:///{path}"

    def dump(self):
        with closing(sqlite3.connect(self._path)) as connection:
            script = "".join(f"{statement}\n" for statement in connection.iterdump())
        return _spell_out(script, r"X'([0-9A-F]+)'", "CAST('{}' AS BLOB)")

    def load(self, script):
        with closing(sqlite3.connect(self._path)) as connection:
            connection.executescript(script)

    def rows(self, query):
        with closing(sqlite3.connect(self._path)) as connection:
            return connection.execute(query).fetchall()


class PostgresDatabase:
    def __init__(self, url):
        self.url = url

    def dump(self):
        command = ["pg_dump", "--inserts", "--no-owner", "--no-privileges", self.url]
        lines = subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout.splitlines()
        script = "".join(f"{line}\n" for line in lines if line and not line.startswith(("--", "\\")))
        return _spell_out(script, r"'\\x([0-9a-f]+)'", "convert_to('{}', 'UTF8')")

    def load(self, script):
        with psycopg.connect(self.url) as connection:
            connection.execute(script)

    def rows(self, query):
        with psycopg.connect(self.url) as connection:
            return connection.execute(query).fetchall()


def _spell_out(script, hexadecimal, form):
    def spelt(found):
        try:
            text = bytes.fromhex(found[1]).decode()
        except UnicodeDecodeError:
            return found[0]
        return form.format(text.replace("'", "''")) if text.isprintable() else found[0]

    return re.sub(hexadecimal, spelt, script)
