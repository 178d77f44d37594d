"""Transaction reporting's cases, files, audit trail and shared gate."""

from dfo_postgres.regulatory.store import SqlReportingTransaction

__all__ = ["SqlReportingTransaction"]
