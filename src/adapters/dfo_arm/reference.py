"""A `ReferenceSource` over HTTP: `GET KIND?key=KEY` gives a JSON object, or 404."""

from http import HTTPStatus
from urllib.parse import urlencode

import msgspec

from dfo_arm.caller import Caller, lack_of_reply
from dfo_arm.settings import ReferenceSettings
from dfo_common.http import NoReplyError
from dfo_trade_engine.regulatory.reference import Kind, Reference, ReferenceDataError

_MAX_BYTES = 65_536


class HttpReference:
    def __init__(self, settings: ReferenceSettings) -> None:
        self._caller = Caller(settings, _MAX_BYTES)

    def look_up(self, kind: Kind, key: str) -> Reference | None:
        try:
            reply = self._caller.send("GET", f"/{kind}?{urlencode({'key': key})}")
            if reply.status == HTTPStatus.NOT_FOUND:
                return None
            if reply.status != HTTPStatus.OK:
                raise ReferenceDataError(f"Reference data answered {reply.status}.")
            if reply.body is None:
                raise ReferenceDataError("Reference data gave a reply that is too large.")
            fields = msgspec.json.decode(reply.body, type=dict[str, object])
            return msgspec.convert({name: value for name, value in fields.items() if value is not None}, Reference)
        except NoReplyError as error:
            raise ReferenceDataError(f"Reference data gave {lack_of_reply(error)}.") from None
        except ValueError, RecursionError, msgspec.MsgspecError:
            raise ReferenceDataError(f"Reference data's answer for a {kind} is not the JSON expected.") from None

    def close(self) -> None:
        self._caller.close()
