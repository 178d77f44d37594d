"""The mapping's input and output as JSON, for those who use it without the feed."""

import json
import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any

from dfo_trade_engine.errors import InputError
from dfo_trade_engine.events.codec import format_time, unstructure
from dfo_trade_engine.events.exact_json import dumps
from dfo_trade_engine.feed.domain.mapping.leg import MappedLeg, Rejection

_DECODER = json.JSONDecoder(parse_float=Decimal, parse_constant=Decimal)
_VALUE_START = re.compile(r"[^\s\ufeff]")
_ERROR_KEYS = ("errorMessage", "error", "errors")


def read_legs(document: bytes | str) -> list[Any]:
    """Return the legs in a saved GetTrades reply, a list of legs, one leg, or several of these in a row.

    Every number keeps its digits. Raise `InputError` for anything else, and for a reply that reports a failure.
    An item of a list is returned whatever it is, for `map_leg` to judge.
    """
    try:
        text = document if isinstance(document, str) else document.decode(json.detect_encoding(document))
        values = list(_values(text))
    except UnicodeDecodeError:
        raise InputError("It is not UTF-8 or UTF-16 text. Save it as UTF-8.") from None
    except json.JSONDecodeError as error:
        raise InputError(f"It is not JSON at line {error.lineno}, column {error.colno}: {error.msg}.") from None
    except ValueError, ArithmeticError, RecursionError:
        raise InputError("Its JSON is nested too deep or holds an absurd number.") from None
    if not values:
        raise InputError("It is empty.")
    return [leg for value in values for leg in _legs_in(value)]


def to_json(result: MappedLeg | Rejection) -> str:
    """Return one line of JSON, with the names and the values that the events have."""
    leg_id = result.source.leg_id if result.source else None
    document = {"valid": isinstance(result, MappedLeg), "tradeLegId": leg_id, "id": result.id}
    if isinstance(result, Rejection):
        violations = [unstructure(each) for each in result.violations]
        return dumps({**document, "violations": violations, "reference": unstructure(result.reference)}).decode()
    times = {"creationTime": format_time(result.creation_time), "lastUpdateTime": format_time(result.last_update_time)}
    return dumps({**document, **times, "ebury": unstructure(result.ebury), "ice": result.ice}).decode()


def _values(text: str) -> Iterator[Any]:
    end = 0
    while start := _VALUE_START.search(text, end):
        value, end = _DECODER.raw_decode(text, start.start())
        yield value


def _legs_in(value: Any) -> list[Any]:
    if isinstance(value, list):
        return [leg for item in value for leg in (_legs_of_reply(item) if _is_reply(item) else [item])]
    if _is_reply(value):
        return _legs_of_reply(value)
    if isinstance(value, dict) and value.keys() & {"tradeLegId", "tradeId", "instrument"}:
        return [value]
    raise InputError("It holds something that is neither a reply with tradeLegs, a list of legs nor a leg.")


def _is_reply(value: Any) -> bool:
    marks = {"tradeLegs", "status", "requestId", *_ERROR_KEYS}
    return isinstance(value, dict) and "tradeLegId" not in value and not marks.isdisjoint(value)


def status_of(reply: Mapping[str, Any]) -> str:
    """Return `Success`, `Failure` or what else a reply says. A gateway may leave it out, or write it in any case."""
    status = str(reply.get("status", "Failure" if any(map(reply.get, _ERROR_KEYS)) else "Success"))
    return {"success": "Success", "failure": "Failure"}.get(status.casefold(), status)


def complaint_in(reply: Mapping[str, Any]) -> str | None:
    """Return a reply's own words on what went wrong."""
    return next((str(reply[key]) for key in ("message", *_ERROR_KEYS, "description") if reply.get(key)), None)


def _legs_of_reply(reply: dict[str, Any]) -> list[Any]:
    if (status := status_of(reply)) != "Success":
        said = f": {complaint!r:.200}" if (complaint := complaint_in(reply)) else ""
        raise InputError(f"It holds a reply whose status is {status!r:.40}, not Success{said}.")
    if not isinstance(legs := reply.get("tradeLegs"), list):
        raise InputError("It holds a reply without the list tradeLegs.")
    return legs
