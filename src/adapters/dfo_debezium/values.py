"""Reads one column's value, given its schema if the message has one. No error quotes a value."""

import re
from base64 import b64decode
from collections.abc import Callable, Mapping
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from typing import Any

from dfo_debezium.tables import Encoding, Kind, TimeUnit
from dfo_trade_engine.events import exact_json

type Schema = Mapping[str, Any]
"""Kafka Connect's description of a column. It is empty in a bare message."""

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
CONNECT_DECIMAL = "org.apache.kafka.connect.data.Decimal"

_DATES = ("io.debezium.time.Date", "org.apache.kafka.connect.data.Date")
_UNITS: dict[str, TimeUnit] = {
    "io.debezium.time.Timestamp": "milliseconds",
    "org.apache.kafka.connect.data.Timestamp": "milliseconds",
    "io.debezium.time.MicroTimestamp": "microseconds",
    "io.debezium.time.NanoTimestamp": "nanoseconds",
}
_NANOSECONDS = {"milliseconds": 1_000_000, "microseconds": 1_000, "nanoseconds": 1}
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?(E[-+]?[0-9]{1,2})?")
_BASE64 = re.compile(r"([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?")
_LARGEST_SCALE = 1_000


class UnreadableError(Exception):
    """Its message completes a sentence that starts with the column's name."""


def _text(value: object, schema: Schema, _: Encoding) -> str:
    if type(value) not in (str, int) or schema.get("type") == "bytes":
        raise UnreadableError("is not text")
    return str(value)


def _integer(value: object, _: Schema, __: Encoding) -> int:
    if type(value) is not int:
        raise UnreadableError("is not an integer")
    return value


def _boolean(value: object, _: Schema, __: Encoding) -> bool:
    if type(value) is not bool:
        raise UnreadableError("is not a boolean")
    return value


def _json(value: object, schema: Schema, encoding: Encoding) -> Any:
    return exact_json.loads_strictly(_text(value, schema, encoding))


def _decimal(value: Any, schema: Schema, encoding: Encoding) -> Decimal:
    if isinstance(value, dict):
        return _scaled(value["value"], value["scale"])
    if schema.get("name") == CONNECT_DECIMAL:
        if isinstance(value, str):
            return _scaled(value, int(schema["parameters"]["scale"]))
        if type(value) in (int, Decimal):
            return Decimal(value)
    if isinstance(value, Decimal) or schema.get("type") in ("float", "double"):
        raise UnreadableError("may have passed through a float. Set the connector's decimal.handling.mode to string")
    if type(value) is int:
        return Decimal(value)
    # "1234" is a number, and it is base64 too.
    if not (schema.get("type") == "string" or encoding.decimals_are_strings) and _BASE64.fullmatch(value):
        raise UnreadableError(
            "may be base64, whose scale is only in the schema. "
            "Have the connector send schemas, or send strings and set DFO_BOS_DECIMALS_ARE_STRINGS"
        )
    if not _NUMBER.fullmatch(value):
        raise UnreadableError("is not a finite number")
    return Decimal(value)


def _scaled(text: str, scale: object) -> Decimal:
    digits = b64decode(text, validate=True)
    if not digits or type(scale) is not int or abs(scale) > _LARGEST_SCALE:
        raise UnreadableError("is not a valid decimal")
    # From text, since arithmetic would round to the context's precision.
    return Decimal(f"{int.from_bytes(digits, signed=True)}E{-scale}")


def _date(value: Any, schema: Schema, _: Encoding) -> date:
    if isinstance(value, str):
        return date.fromisoformat(value.removesuffix("Z"))
    if type(value) is not int or (schema and schema.get("name") not in _DATES):
        raise UnreadableError("is not a date")
    return EPOCH.date() + timedelta(days=value)


def _time(value: Any, schema: Schema, encoding: Encoding) -> datetime:
    """Debezium counts a `TIMESTAMP` from the epoch as if it were in UTC, and so do we."""
    if isinstance(value, str):
        if (moment := datetime.fromisoformat(value)).tzinfo is None:
            raise UnreadableError("has no time zone")
        return moment.astimezone(UTC)
    unit = _UNITS.get(schema.get("name", "")) if schema else encoding.timestamp_unit
    if type(value) is not int or (schema and unit is None):
        raise UnreadableError("is not a time")
    if unit is None:
        raise UnreadableError(
            "counts in a unit that is only in the schema. "
            "Have the connector send schemas, or set DFO_BOS_TIMESTAMP_UNIT"
        )
    return EPOCH + timedelta(microseconds=value * _NANOSECONDS[unit] // 1_000)


READERS: Mapping[Kind, Callable[[Any, Schema, Encoding], Any]] = {
    "text": _text,
    "integer": _integer,
    "boolean": _boolean,
    "decimal": _decimal,
    "date": _date,
    "time": _time,
    "json": _json,
}
