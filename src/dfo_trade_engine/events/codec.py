"""Turns event records into bytes and back. Names are camel case on the wire."""

from collections.abc import Callable
from datetime import UTC, date, datetime
from decimal import Decimal
from functools import cache
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin

import attrs
from cattrs import BaseValidationError, Converter, transform_error
from cattrs.fns import identity
from cattrs.gen import make_dict_structure_fn, make_dict_unstructure_fn, override
from msgspec import to_builtins

from dfo_trade_engine.errors import InputError
from dfo_trade_engine.events import exact_json
from dfo_trade_engine.events.exact_json import JsonObject

OMIT_IF_DEFAULT = {"omit_if_default": True}
"""Field metadata: leave the key out while the field has its default."""


class UnknownSchemaError(InputError):
    """An event has a `schemaVersion` that this release cannot read."""


def encode(record: object) -> bytes:
    return exact_json.dumps(unstructure(record))


def decode[T](value: bytes, kind: type[T]) -> T:
    """Read a record, ignoring keys that it does not have. Raise `InputError` for anything else amiss."""
    try:
        document = exact_json.loads_strictly(value)
    except (ValueError, ArithmeticError, RecursionError) as error:
        raise InputError(f"Not readable as JSON: {error}") from error
    if not isinstance(document, dict):
        raise InputError(f"Not a valid {kind.__name__}: it is not a JSON object.")
    record_class: type = kind
    known, structure = _reader_of(record_class)
    if known is not None and (found := document.get("schemaVersion")) != known:
        if found is None:
            raise InputError(f"Not a valid {kind.__name__}: it has no schemaVersion.")
        raise UnknownSchemaError(f"This release reads {kind.__name__} with schemaVersion {known}, not {found!r:.20}.")
    try:
        return structure(document, kind)  # type: ignore[no-any-return]
    except BaseValidationError as error:
        raise InputError(f"Not a valid {kind.__name__}: {'; '.join(transform_error(error))}") from error


@cache
def _reader_of(kind: type) -> tuple[int | None, Callable[[Any, type], Any]]:
    version = attrs.fields_dict(kind).get("schema_version")
    return version.default if version else None, _converter.get_structure_hook(kind)


def format_time(moment: datetime) -> str:
    """Write an aware time as UTC, with the shortest of 0, 3 and 6 decimals that loses nothing."""
    text: str = to_builtins(moment.astimezone(UTC))
    return text[:-4] + "Z" if text.endswith("000Z") else text


def _parse_time(text: str, _: object) -> datetime:
    moment = datetime.fromisoformat(text)
    if moment.tzinfo is None:
        raise ValueError("a time needs a zone")
    return moment.astimezone(UTC)


def _format_decimal(number: Decimal) -> str:
    text = str(number)
    return f"{number:f}" if "E" in text or "e" in text else text


def _parse_decimal(text: object, _: object) -> Decimal:
    if not isinstance(text, str) or not (number := Decimal(text)).is_finite():
        raise ValueError("not a decimal string")
    return number


def _only(kind: type) -> Callable[[object, object], Any]:
    """By default cattrs coerces, which would read null as the text "None"."""

    def check(value: object, _: object) -> object:
        if type(value) is not kind:
            raise TypeError(f"not {kind.__name__}")
        return value

    return check


def _on_the_wire(kind: type) -> dict[str, Any]:
    overrides = {}
    for field in attrs.fields(kind):
        first, *rest = field.name.split("_")
        is_omitted = field.metadata.get("omit_if_default", False)
        never_none = _optional(field.type) if is_omitted and field.default is None else None
        overrides[field.name] = override(
            rename=field.metadata.get("wire_name", first + "".join(word.title() for word in rest)),
            omit_if_default=is_omitted,
            unstruct_hook=never_none and _converter.get_unstructure_hook(never_none),
        )
    return overrides


def _optional(kind: Any) -> Any:
    """Return the X of `X | None`, and None for any other type."""
    members = [each for each in get_args(kind) if each is not NoneType]
    return members[0] if get_origin(kind) in (Union, UnionType) and len(members) == 1 else None


# cattrs's own hooks for optional values look the inner hook up anew for each value.
def _structure_optional(kind: Any) -> Callable[[Any, Any], Any]:
    hook = _converter.get_structure_hook(inner := _optional(kind))
    return lambda value, _: None if value is None else hook(value, inner)


def _unstructure_optional(kind: Any) -> Callable[[Any], Any]:
    hook = _converter.get_unstructure_hook(_optional(kind))
    return identity if hook is identity else lambda value: None if value is None else hook(value)


_converter = Converter()
_converter.register_structure_hook(str, _only(str))
_converter.register_structure_hook(int, _only(int))
_converter.register_structure_hook(bool, _only(bool))
_converter.register_structure_hook(JsonObject, _only(dict))
_converter.register_unstructure_hook_func(lambda kind: kind in (JsonObject, dict[str, str]), identity)
_converter.register_structure_hook(datetime, _parse_time)
_converter.register_unstructure_hook(datetime, format_time)
_converter.register_structure_hook(date, lambda text, _: date.fromisoformat(text))
_converter.register_unstructure_hook(date, date.isoformat)
_converter.register_structure_hook(Decimal, _parse_decimal)
_converter.register_unstructure_hook(Decimal, _format_decimal)
_converter.register_structure_hook_factory(lambda kind: _optional(kind) is not None, _structure_optional)
_converter.register_unstructure_hook_factory(lambda kind: _optional(kind) is not None, _unstructure_optional)
_converter.register_structure_hook_factory(
    attrs.has, lambda kind: make_dict_structure_fn(kind, _converter, **_on_the_wire(kind))
)
_converter.register_unstructure_hook_factory(
    attrs.has, lambda kind: make_dict_unstructure_fn(kind, _converter, **_on_the_wire(kind))
)

unstructure: Callable[[object], Any] = _converter.unstructure
"""Returns what `exact_json.dumps` takes, which may share parts with the record."""
