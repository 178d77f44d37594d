"""Whether a command's loop is alive, and whether its work is succeeding."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from dfo_trade_engine.delivery.errors import LeaseHeldError


class Health:
    """The loop's thread tells it what happens, and any thread may ask.

    A loop that keeps failing is alive but not ready: a restart would not bring ICE or a broker back.
    """

    def __init__(self, stall_seconds: float, timer: Callable[[], float] = time.monotonic) -> None:
        self._stall_seconds = stall_seconds
        self._timer = timer
        self._last_beat: float | None = None
        """None between turns."""
        self._trouble: str | None = "starting"
        self._death: str | None = None
        self._stands_by = False
        self._sides: dict[object, Health] = {}
        self.errors = Counter[str]()

    def side(self, name: object) -> Health:
        """Return the health of a loop on another thread, which from now on counts towards this one's."""
        side = Health(self._stall_seconds, self._timer)
        side._trouble, side.errors = None, self.errors
        self._sides = self._sides | {name: side}
        return side

    def ended(self, error: BaseException) -> None:
        self._death = f"ended by {type(error).__name__}"

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Surround one go at the work. A `LeaseHeldError` means standing by, which is healthy."""
        self.beat()
        try:
            yield
        except LeaseHeldError:
            self._trouble, self._stands_by = None, True
            raise
        except Exception as error:
            # The name alone: a message may quote a trade, and the endpoints ask for no login.
            self._trouble, self._stands_by = f"failing with {type(error).__name__}", False
            self.errors[type(error).__name__] += 1
            raise
        else:
            self.succeeded()
        finally:
            self._last_beat = None

    def beat(self) -> None:
        """Say that the turn is still moving."""
        self._last_beat = self._timer()

    def succeeded(self) -> None:
        """Say that a piece of a long turn is done."""
        self.beat()
        self._trouble, self._stands_by = None, False

    @property
    def standing_by(self) -> bool:
        return any(each._stands_by for each in self._loops())

    def why_not_alive(self) -> str | None:
        beats = [beat for each in self._loops() if (beat := each._last_beat) is not None]
        silence = self._timer() - min(beats) if beats else 0
        return self._death or (f"stuck for {silence:.0f} s" if silence > self._stall_seconds else None)

    def why_not_ready(self) -> str | None:
        return self.why_not_alive() or next(filter(None, (each._trouble for each in self._loops())), None)

    def _loops(self) -> list[Health]:
        return [self, *self._sides.values()]
