"""The values that a `Literal` allows, so that each list of states, kinds or codes is written once."""

from typing import Any, Literal, TypeAliasType, get_args, get_origin


def unaliased(kind: Any) -> Any:
    return kind.__value__ if isinstance(kind, TypeAliasType) else kind


def choices(kind: Any) -> tuple[Any, ...]:
    """Return the values of a `Literal`, or of a `type` alias of one. On the alias, `get_args` silently finds none."""
    literal = unaliased(kind)
    if get_origin(literal) is not Literal:
        raise TypeError(f"{kind} is not a Literal.")
    return get_args(literal)
