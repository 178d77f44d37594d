"""A `ReferenceSource` over HTTP: `GET KIND?key=KEY` gives a JSON object, or 404."""

from http import HTTPStatus

import msgspec

from dfo_arm.calling import Caller, NoReplyError
from dfo_arm.settings import ReferenceSettings
from dfo_trade_engine.regulatory.reference import Kind, Reference, ReferenceDataError

_MAX_BYTES = 65_536


class HttpReference:
    def __init__(self, settings: ReferenceSettings) -> None:
        self._caller = Caller(settings, _MAX_BYTES)

    def look_up(self, kind: Kind, key: str) -> Reference | None:
        try:
            reply = self._caller.get(kind, key=key)
            if reply.status == HTTPStatus.NOT_FOUND:
                return None
            if reply.status != HTTPStatus.OK:
                raise ReferenceDataError(f"Reference data answered {reply.status}.")
            fields = msgspec.json.decode(reply.body, type=dict[str, object])
            return msgspec.convert({name: value for name, value in fields.items() if value is not None}, Reference)
        except NoReplyError as error:
            raise ReferenceDataError(f"Reference data gave {error}.") from None
        except ValueError, RecursionError, msgspec.MsgspecError:
            raise ReferenceDataError(f"Reference data's answer for a {kind} is not the JSON expected.") from None

    def close(self) -> None:
        self._caller.close()
