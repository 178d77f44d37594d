"""The shipped contract suites, on the fakes and on the real adapters."""

import csv
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from dfo_files.counterparties import CsvDirectory
from dfo_sandbox.ice import Counterparty, Quirks, Reply
from dfo_trade_engine.testing.contracts.directory import CounterpartyDirectoryContract
from dfo_trade_engine.testing.contracts.ice import ZONE, IcePortContract
from dfo_trade_engine.testing.ice import InMemoryDirectory, InMemoryIce


class TestInMemoryIce(IcePortContract):
    @pytest.fixture(params=[False, True], ids=["plain", "awkward"])
    def ice(self, request):
        return InMemoryIce(
            lambda: datetime.now(UTC), ZONE, exclusive_bounds=request.param, refuses_deleted=request.param
        )

    @pytest.fixture
    def backstage(self, ice):
        return SimpleNamespace(
            add=lambda leg: ice.put(leg, stamp=False),
            delete=ice.delete,
            refuse=ice.refused.add,
            go_down=lambda: setattr(ice, "down", True),
        )


class TestHttpIce(IcePortContract):
    @pytest.fixture(params=[False, True], ids=["plain", "awkward"])
    def backstage(self, server, request):
        awkward = request.param
        server.quirks = Quirks(exclusive_bounds=awkward, missing_id_fails_call=awkward, shuffled=awkward)
        return SimpleNamespace(
            add=lambda leg: server.book.load([leg]),
            delete=server.book.delete,
            refuse=server.quirks.refused_ids.add,
            go_down=lambda: server.script("Authenticate", Reply.html_page(), times=9),
        )


class TestInMemoryDirectory(CounterpartyDirectoryContract):
    @pytest.fixture
    def directory(self):
        return InMemoryDirectory()

    @pytest.fixture
    def fill(self, directory):
        return lambda lines: setattr(directory, "lines", list(lines))

    @pytest.fixture
    def take_away(self, directory):
        return lambda: setattr(directory, "down", True)


class TestIceDirectory(CounterpartyDirectoryContract):
    @pytest.fixture
    def directory(self, ice):
        return ice

    @pytest.fixture
    def fill(self, server):
        def replace(lines):
            for entry in server.book.counterparties():
                server.book.remove_counterparty(entry.name)
            for line in lines:
                server.book.add_counterparty(Counterparty(name=line.name, external_id=line.id, type=line.type))

        return replace

    @pytest.fixture
    def take_away(self, server):
        return lambda: server.script("GetCounterparties", Reply.failure())


class TestCsvDirectory(CounterpartyDirectoryContract):
    @pytest.fixture
    def directory(self, tmp_path):
        return CsvDirectory(tmp_path / "counterparties.csv")

    @pytest.fixture
    def fill(self, directory):
        def write(lines):
            with directory.path.open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows([("name", "id", "type"), *lines])

        return write

    @pytest.fixture
    def take_away(self, directory):
        return directory.path.unlink
