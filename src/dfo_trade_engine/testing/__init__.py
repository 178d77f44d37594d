"""In-memory ports for tests. `testing.contracts` has the suites that they and every real adapter pass."""

from dfo_trade_engine.testing.clock import FakeClock
from dfo_trade_engine.testing.state import InMemoryPollState
from dfo_trade_engine.testing.stream import InMemoryStream, InMemoryStreamTransaction

__all__ = ["FakeClock", "InMemoryPollState", "InMemoryStream", "InMemoryStreamTransaction"]
