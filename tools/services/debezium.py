"""Debezium's connector for Postgres on one Kafka Connect worker, run from the jars on Maven Central."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from tools.services.kafka import java_with
from tools.services.postgres import Postgres
from tools.services.server import HOST, Server

POM = Path(__file__).with_name("connect-pom.xml")

WORKER = """\
bootstrap.servers={servers}
listeners=http://{host}:{port}
key.converter=org.apache.kafka.connect.json.JsonConverter
value.converter=org.apache.kafka.connect.json.JsonConverter
offset.storage.file.filename={folder}/offsets
plugin.discovery=service_load
"""


class LogicalPostgres(Postgres):
    """One whose changes can be streamed."""

    def prepare(self) -> Sequence[str | Path]:
        return [*super().prepare(), "-c", "wal_level=logical"]


class Debezium(Server):
    """Each connector, named by its topic prefix, has Debezium's defaults but for the options given.

    It is ready once every connector has taken its snapshot and is streaming.
    """

    def __init__(self, servers: str, postgres: LogicalPostgres, connectors: Mapping[str, Mapping[str, str]]) -> None:
        super().__init__()
        self._servers = servers
        self._postgres = postgres
        self._connectors = connectors

    def prepare(self) -> Sequence[str | Path]:
        worker = self.folder / "worker.properties"
        worker.write_text(WORKER.format(servers=self._servers, host=HOST, port=self.port, folder=self.folder))
        files = []
        for number, (prefix, options) in enumerate(self._connectors.items()):
            config = {
                "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
                "plugin.name": "pgoutput",
                "database.hostname": HOST,
                "database.port": str(self._postgres.port),
                "database.user": "postgres",
                "database.dbname": "postgres",
                "slot.name": f"slot_{number}",
                "publication.name": f"publication_{number}",
                "topic.prefix": prefix,
                **options,
            }
            files.append(self.folder / f"connector-{number}.json")
            files[-1].write_text(json.dumps({"name": prefix, "config": config}))
        return [*java_with("debezium", POM), "org.apache.kafka.connect.cli.ConnectStandalone", worker, *files]

    def is_ready(self) -> bool:
        return self.log.count("Processing messages") >= len(self._connectors)
