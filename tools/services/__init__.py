"""Throw-away Kafka, Postgres and PgBouncer servers on loopback, for tests, benchmarks and `make services`.

with Postgres() as postgres:
    postgres.kill()
    postgres.start()  # same port, same data
"""

from tools.services.kafka import Kafka
from tools.services.postgres import PgBouncer, Postgres, fresh_database
from tools.services.server import ServiceUnavailableError, free_port

__all__ = ["Kafka", "PgBouncer", "Postgres", "ServiceUnavailableError", "free_port", "fresh_database"]
