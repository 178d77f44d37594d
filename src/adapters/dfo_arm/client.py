"""An `Arm` over HTTP: `PUT files/ID` submits, and `GET files/ID` asks."""

from http import HTTPStatus

from dfo_arm.caller import Caller, lack_of_reply
from dfo_arm.reading import read_advice
from dfo_arm.schemas import Schemas, parse
from dfo_arm.settings import ArmSettings
from dfo_arm.writing import write_file
from dfo_common.http import NoReplyError, Reply
from dfo_trade_engine.errors import InputError
from dfo_trade_engine.regulatory.domain.feedback import Advice
from dfo_trade_engine.regulatory.domain.records import File
from dfo_trade_engine.regulatory.ports import ArmError, NotTakenError, ThrottledError

_MAX_BYTES = 32 * 2**20
_FILE_AT_FAULT = (400, 413, 415, 422)
_TURNED_AWAY = (401, 403, 404, 405)


class HttpArm:
    def __init__(self, settings: ArmSettings) -> None:
        self._recipient = settings.recipient
        self._schemas = Schemas(settings.schemas) if settings.schemas else None
        self._caller = Caller(settings, _MAX_BYTES)

    def submit(self, file: File) -> Advice:
        xml = write_file(file, self._recipient)
        try:
            if self._schemas:
                self._schemas.check(parse(xml))
        except InputError as error:
            return Advice(file_id=file.id, status="RJCT", rules=(("NOT-SENT", str(error)),))
        try:
            reply = self._caller.send("PUT", f"/files/{file.id}", xml)
        except NoReplyError as error:
            raise (ArmError if error.was_sent else NotTakenError)(f"The ARM gave {lack_of_reply(error)}.") from None
        if reply.status == HTTPStatus.TOO_MANY_REQUESTS:
            raise ThrottledError(reply.retry_after)
        if reply.status in _TURNED_AWAY:
            raise NotTakenError(f"The ARM answered {reply.status}. Check DFO_ARM_URL and DFO_ARM_TOKEN.")
        if reply.status in _FILE_AT_FAULT:
            return Advice(file_id=file.id, status="RJCT", rules=((f"HTTP-{reply.status}", "The file was refused."),))
        return self._advice(file.id, reply)

    def advice_on(self, file_id: str) -> Advice | None:
        try:
            reply = self._caller.send("GET", f"/files/{file_id}")
        except NoReplyError as error:
            raise ArmError(f"The ARM gave {lack_of_reply(error)}.") from None
        return None if reply.status == HTTPStatus.NOT_FOUND else self._advice(file_id, reply)

    def close(self) -> None:
        self._caller.close()

    def _advice(self, file_id: str, reply: Reply) -> Advice:
        if reply.status == HTTPStatus.ACCEPTED:
            return Advice(file_id=file_id, status="RCVD")
        if reply.status != HTTPStatus.OK:
            raise ArmError(f"The ARM answered {reply.status}.")
        if reply.body is None:
            raise ArmError("The ARM gave a reply that is too large.")
        return read_advice(reply.body, self._schemas)
