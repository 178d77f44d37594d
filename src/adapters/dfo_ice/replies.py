"""Reads ICE's replies. Whatever is not plainly a success raises, so that no failure passes for an empty result."""

import json
from contextlib import suppress
from http import HTTPStatus
from typing import Annotated, Any, Literal

import msgspec

from dfo_common.http import Reply
from dfo_ice.redaction import Redactor
from dfo_ice.settings import IceSettings
from dfo_trade_engine.events.exact_json import loads
from dfo_trade_engine.feed.documents import complaint_in, status_of
from dfo_trade_engine.feed.domain.mapping.directory import Counterparty
from dfo_trade_engine.feed.domain.mapping.leg import EncodedLeg, RawLeg
from dfo_trade_engine.feed.domain.mapping.values import read_ice_id
from dfo_trade_engine.feed.ports import IceError, IceRefusedError, ReplyTooLargeError
from dfo_trade_engine.identifiers import IceLegId

_REFUSALS = frozenset({400, 404, 409, 410, 413, 422, 500, 501})
"""Statuses that what we asked for may have caused, so that asking for less may succeed."""

_UNPARSABLE = (ValueError, ArithmeticError, RecursionError)


class _Hit(msgspec.Struct, gc=False, rename="camel"):
    trade_leg_id: Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]


class _Success[T](msgspec.Struct, rename="camel"):
    trade_legs: list[T]
    status: Literal["Success"]


_decode_hit = msgspec.json.Decoder(_Hit).decode
_decode_hits = msgspec.json.Decoder(_Success[_Hit]).decode
_decode_legs = msgspec.json.Decoder(_Success[msgspec.Raw]).decode


class ReplyReader:
    def __init__(self, settings: IceSettings, redactor: Redactor) -> None:
        self._settings = settings
        self._redactor = redactor

    def token(self, reply: Reply) -> str:
        token = self._document(reply).get("token")
        if not (isinstance(token, str) and token.strip() and token.isascii() and token.isprintable()):
            raise IceError(self.describe(reply, "gave no usable token"))
        return token.strip()

    def ids(self, reply: Reply) -> list[IceLegId]:
        if reply.status == HTTPStatus.OK and reply.body:
            # The usual reply, read without building a dict for each id. Any other gets the full examination.
            with suppress(msgspec.DecodeError, *_UNPARSABLE):
                return [IceLegId(hit.trade_leg_id) for hit in _decode_hits(reply.body).trade_legs]
        items = self._items(reply, "tradeLegs")
        try:
            return [IceLegId(read_ice_id(item["tradeLegId"])) for item in items]
        except KeyError, TypeError, ValueError:
            raise IceError(self.describe(reply, "listed a leg with no readable tradeLegId")) from None

    def legs(self, reply: Reply) -> list[RawLeg]:
        if reply.status == HTTPStatus.OK and reply.body:
            # The usual reply, only cut into legs. Any other, such as one with a bare NaN, is parsed in full.
            with suppress(msgspec.DecodeError, *_UNPARSABLE):
                legs = _decode_legs(reply.body).trade_legs
                return [EncodedLeg(_decode_hit(leg).trade_leg_id, bytes(leg)) for leg in legs]
        items = self._items(reply, "tradeLegs")
        if not all(isinstance(item, dict) for item in items):
            raise IceRefusedError(self.describe(reply, "gave a leg that is not a JSON object"))
        return items

    def counterparties(self, reply: Reply) -> list[Counterparty]:
        settings = self._settings
        items = self._items(reply, settings.counterparties_key)
        if not all(isinstance(item, dict) for item in items):
            raise IceError(self.describe(reply, "gave a counterparty that is not a JSON object"))
        keys = (settings.counterparty_name_key, settings.counterparty_id_key, settings.counterparty_type_key)
        for key in keys:
            if items and not any(key in item for item in items):
                raise IceError(self.describe(reply, f"gave no counterparty with the key {key!r}"))
        lines = ([_text(item.get(key)) for key in keys] for item in items)
        return [Counterparty(name, id_ or None, type_) for name, id_, type_ in lines if name]

    def describe(self, reply: Reply, problem: str | None = None) -> str:
        """Say in one line what went wrong, with ICE's own words and `requestId` if it gave them."""
        document = _whatever_parses(reply.body)
        said = complaint_in(document)
        request_id = _text(document.get("requestId"))
        return (
            f"{reply.call.name} at {self._settings.host} {problem or f'answered HTTP {reply.status}'}"
            + (f": {self._redactor.clean(said).rstrip('.')}" if said else "")
            + (f" (requestId {self._redactor.clean(request_id)})." if request_id else ".")
        )

    def _items(self, reply: Reply, key: str) -> list[Any]:
        items = self._document(reply).get(key)
        if not isinstance(items, list):
            raise IceError(self.describe(reply, f"gave a reply without its list {key!r}"))
        return items

    def _document(self, reply: Reply) -> dict[str, Any]:
        if HTTPStatus.MULTIPLE_CHOICES <= reply.status < HTTPStatus.BAD_REQUEST:
            raise IceError(self.describe(reply, f"answered HTTP {reply.status}, and redirects are not followed"))
        if reply.status != HTTPStatus.OK:
            raise (IceRefusedError if reply.status in _REFUSALS else IceError)(self.describe(reply))
        if reply.body is None:
            raise ReplyTooLargeError(self.describe(reply, f"gave a reply of over {reply.call.max_bytes // 2**20} MB"))
        document = self._parsed(reply, reply.body)
        if not isinstance(document, dict):
            raise IceError(self.describe(reply, "gave a reply that is not a JSON object"))
        status = status_of(document)
        if status == "Failure":
            raise IceRefusedError(self.describe(reply, "reported a failure"))
        if status != "Success":
            raise IceError(self.describe(reply, "gave a status that is neither Success nor Failure"))
        return document

    def _parsed(self, reply: Reply, body: bytes) -> Any:
        with suppress(*_UNPARSABLE):
            return loads(body)
        if _is_whole_object(body):
            problem = "gave JSON that is too deep, has an absurd number or is not UTF-8"
            raise IceRefusedError(self.describe(reply, problem))
        kind = "an HTML or XML page, not JSON" if body.lstrip().startswith(b"<") else "cut-off or malformed JSON"
        raise IceError(self.describe(reply, f"gave {kind}"))


def is_answer(reply: Reply) -> bool:
    """Tell ICE's own verdict on a request from a maintenance page, a wrong path or a reply that was cut off."""
    return reply.status in (HTTPStatus.OK, HTTPStatus.BAD_REQUEST) and bool(_whatever_parses(reply.body))


def _text(value: object) -> str:
    return "" if value is None or isinstance(value, bool | list | dict) else str(value)


def _outline(body: bytes) -> Any:
    """Parse the syntax alone, making nothing of numbers or of bytes that are not UTF-8."""
    return json.loads(body.decode("utf-8-sig", "replace"), parse_int=str, parse_float=str, parse_constant=str)


def _is_whole_object(body: bytes) -> bool:
    try:
        return isinstance(_outline(body), dict)
    except RecursionError:
        return body.rstrip().endswith(b"}")
    except ValueError:
        return False


def _whatever_parses(body: bytes | None) -> dict[str, Any]:
    with suppress(*_UNPARSABLE):
        if isinstance(document := _outline(body or b""), dict):
            return document
    return {}
