"""Consumers, wired from settings. A host service needs only these names, which import no command-line library."""

from dfo_runner.consuming.service import ConsumerService
from dfo_runner.consuming.wiring import migrate, open_consumer

__all__ = ["ConsumerService", "migrate", "open_consumer"]
