"""The core never reads the time for itself."""

from collections.abc import Callable
from datetime import datetime

type Clock = Callable[[], datetime]
"""Returns the present moment in UTC."""
