"""The composition root: settings, wiring and the `dfo` command.

These are the names that a consumer or a host service starts from. Each is imported when it is first used, so
`command` and `once_option` need click and the others do not.
"""

lazy from dfo_postgres.consuming import SqlConsumerTransaction
lazy from dfo_runner.cli.session import Session, command
lazy from dfo_runner.consuming import open_consumer
lazy from dfo_runner.consuming.options import once_option
lazy from dfo_runner.feed import open_feed, poller
lazy from dfo_runner.runtime.service import Service
lazy from dfo_runner.runtime.tasks import Task
lazy from dfo_runner.settings import Settings
lazy from dfo_runner.wiring import open_engine

__all__ = [
    "Service",
    "Session",
    "Settings",
    "SqlConsumerTransaction",
    "Task",
    "command",
    "once_option",
    "open_consumer",
    "open_engine",
    "open_feed",
    "poller",
]
