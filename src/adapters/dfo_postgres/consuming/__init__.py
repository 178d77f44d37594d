"""What every consumer stores: its positions, the versions it has handled, and its held messages."""

from dfo_postgres.consuming.gate import SqlGate
from dfo_postgres.consuming.held import SqlHeld, held_counts
from dfo_postgres.consuming.published import SqlPublishingTransaction
from dfo_postgres.consuming.state import SqlConsumerState, SqlConsumerTransaction

__all__ = [
    "SqlConsumerState",
    "SqlConsumerTransaction",
    "SqlGate",
    "SqlHeld",
    "SqlPublishingTransaction",
    "held_counts",
]
