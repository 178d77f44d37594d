"""Unit tests run on the core and its fakes. A test that needs the runner, SQL or HTTP belongs in another folder."""

import ast
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
ALLOWED = {
    *sys.stdlib_module_names - {"http", "smtplib", "socket", "socketserver", "sqlite3", "subprocess", "urllib"},
    *("attrs", "hypothesis", "jsonschema", "msgspec", "pytest", "tests"),
    "dfo_trade_engine",
    # These only read and write formats, or make up data. The sandbox's servers are refused by name.
    *("dfo_debezium", "dfo_files", "dfo_quantum", "dfo_sandbox"),
}


def imports_of(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        match node:
            case ast.Import(names=names):
                yield from (name.name for name in names)
            case ast.ImportFrom(module=module, names=names):
                yield from (f"{module}.{name.name}" for name in names)


def with_their_helpers(files):
    found, unread = set(), set(files)
    while unread:
        found.add(file := unread.pop())
        modules = {module for name in imports_of(file) for module in (name, name.rpartition(".")[0])}
        paths = {ROOT / f"{module.replace('.', '/')}.py" for module in modules if module.startswith("tests.")}
        unread |= {path for path in paths if path.exists()} - found
    return sorted(found)


def test_unit_tests_and_their_helpers_import_no_runner_sql_or_http():
    offences = [
        f"{file.relative_to(ROOT)} imports {name}"
        for file in with_their_helpers(Path(__file__).parent.rglob("*.py"))
        for name in imports_of(file)
        if name.partition(".")[0] not in ALLOWED or name.endswith("Server")
    ]
    assert offences == []
