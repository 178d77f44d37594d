import csv
from contextlib import closing

import pytest
from attrs import asdict

from dfo_arm.client import HttpArm
from dfo_arm.reference import HttpReference
from dfo_arm.settings import ArmSettings, ReferenceSettings
from dfo_files.reference import CsvReference
from dfo_postgres import SqlConsumerState, create_database_engine, migrate
from dfo_postgres.regulatory import SqlReportingTransaction
from dfo_sandbox.arm import ArmServer
from dfo_trade_engine.testing import FakeClock
from dfo_trade_engine.testing.consuming import InMemoryConsumerState
from dfo_trade_engine.testing.contracts.regulatory import (
    NOW,
    REFERENCES,
    ArmContract,
    ReferenceSourceContract,
    ReportingRepoContract,
)
from dfo_trade_engine.testing.regulatory import InMemoryArm, InMemoryReference, InMemoryReportingTransaction


@pytest.fixture
def server():
    with ArmServer() as running:
        yield running


def setter(target, **renamed):
    return lambda **faults: [setattr(target, renamed.get(name, name), value) for name, value in faults.items()]


class TestInMemoryArm(ArmContract):
    @pytest.fixture
    def arm(self):
        return InMemoryArm(FakeClock(NOW))

    @pytest.fixture
    def afflict(self, arm):
        return setter(arm)


class TestHttpArm(ArmContract):
    @pytest.fixture
    def arm(self, server):
        with closing(HttpArm(ArmSettings(url=server.url))) as arm:
            yield arm

    @pytest.fixture
    def afflict(self, server):
        return setter(server.faults, drops_replies="dropped_replies")


class TestInMemoryReference(ReferenceSourceContract):
    @pytest.fixture
    def source(self):
        return InMemoryReference(dict(REFERENCES))

    @pytest.fixture
    def break_source(self, source):
        return lambda: setter(source)(down=True)


class TestHttpReference(ReferenceSourceContract):
    @pytest.fixture
    def source(self, server):
        server.reference = lambda *need: asdict(REFERENCES[need]) if need in REFERENCES else None
        with closing(HttpReference(ReferenceSettings(url=f"{server.url}/reference"))) as source:
            yield source

    @pytest.fixture
    def break_source(self, server):
        return lambda: setter(server)(reference=lambda *_: {"id": 7})


class TestCsvReference(ReferenceSourceContract):
    @pytest.fixture
    def source(self, tmp_path):
        rows = [{"kind": kind, "key": key.lower(), **asdict(each)} for (kind, key), each in REFERENCES.items()]
        with (tmp_path / "reference.csv").open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
        return CsvReference(tmp_path / "reference.csv")

    @pytest.fixture
    def break_source(self, source, tmp_path):
        source.look_up("trader", "LDN-1")
        return lambda: (tmp_path / "reference.csv").write_text("kind,key,id\ntrader,LDN-1")


class TestInMemoryRepo(ReportingRepoContract):
    @pytest.fixture
    def repo(self):
        return InMemoryConsumerState(FakeClock(NOW), parts=InMemoryReportingTransaction)


class TestSqlRepo(ReportingRepoContract):
    @pytest.fixture(params=["sqlite", "postgres"])
    def repo(self, request, tmp_path):
        is_local = request.param == "sqlite"
        engine = create_database_engine(
            f"sqlite:///{tmp_path}/db" if is_local else request.getfixturevalue("postgres_url")
        )
        migrate(engine, ["regulatory"])
        yield SqlConsumerState(engine, "regulatory", SqlReportingTransaction)
        engine.dispose()
