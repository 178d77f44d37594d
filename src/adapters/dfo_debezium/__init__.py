"""Reads Debezium's JSON change events from Postgres exactly, for the consumer kit."""

from dfo_debezium.bos import BosSettings
from dfo_debezium.reader import changes_of
from dfo_debezium.tables import Encoding, Kind, Layout, Table

__all__ = ["BosSettings", "Encoding", "Kind", "Layout", "Table", "changes_of"]
