"""Whether a database belongs to the ICE and the destination that are configured."""

from collections.abc import Callable, Mapping

from dfo_trade_engine.delivery.binding import require_same_places
from dfo_trade_engine.delivery.errors import WrongBindingError
from dfo_trade_engine.delivery.messages import Binding, Destination
from dfo_trade_engine.errors import DfoError
from dfo_trade_engine.feed.checking.findings import Finding, Question

BINDING = Question("binding")


def check_binding(
    source: str | None, bindings: Mapping[str, Binding], configured: Callable[[], tuple[str, Mapping[str, Destination]]]
) -> Finding:
    """`configured` gives ICE's host, and where each topic lives now."""
    if not bindings:
        return BINDING.ok("The database is unused. The first poll ties it to this ICE and this destination.")
    try:
        host, found = configured()
        require_same_places(bindings, found)
    except WrongBindingError as error:
        return BINDING.failed(str(error), "DFO_DATABASE_URL")
    except DfoError:
        return BINDING.cannot_tell("That takes ICE's address and the destination.")
    if source not in (None, host):
        return BINDING.failed(
            f"The database follows ICE at {source}, not at {host}.", "DFO_DATABASE_URL", "DFO_ICE_URL"
        )
    if moved := [topic for topic in found if found[topic] != bindings[topic].destination]:
        return BINDING.failed(f"The partitions of {moved[0]} have changed since the last poll. Run `dfo republish`.")
    return BINDING.ok("The database belongs to this ICE and this destination.")
