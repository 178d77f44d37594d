"""Transaction reporting's cases, files, audit trail and shared sending state."""

from dfo_postgres.regulatory.store import SqlReportingTransaction

__all__ = ["SqlReportingTransaction"]
