"""Calls to ICE with one login, one back-off and one rate limit for all threads."""

import json
import threading
import time
from http import HTTPStatus

from dfo_common.http import Call, Http, NoReplyError, Reply
from dfo_ice.pacing import AbandonedError, Pace
from dfo_ice.redaction import Redactor
from dfo_ice.replies import ReplyReader, is_answer
from dfo_ice.retries import TRANSIENT_STATUSES, TransientError, retrying
from dfo_ice.settings import IceSettings
from dfo_trade_engine.feed.ports import IceError, LoginRefusedError

_HEADERS = {"Content-Type": "application/json", "Accept": "application/json", "Accept-Encoding": "gzip"}
_MAX_LOGIN_BYTES = 2**20
_NOT_LOGGED_IN = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)
_TOKEN_BEYOND_DOUBT_SECONDS = 60


class IceLogin:
    def __init__(self, settings: IceSettings, http: Http, stop: threading.Event) -> None:
        self._settings = settings
        self._http = http
        self._pace = Pace(settings.requests_per_second, stop)
        self._redactor = Redactor(settings.password)
        self.reader = ReplyReader(settings, self._redactor)
        self._login_lock = threading.Lock()
        self._logins = 0
        self._logged_in_at = 0.0
        self._token: str | None = None
        self._login_failure: IceError | None = None

    def send(self, call: Call, abandoned: threading.Event) -> Reply:
        """Return ICE's last word on the call, which may be an error reply."""
        try:
            return retrying(self._settings.retry_seconds, self._pace.back_off)(self._attempt, call, abandoned)
        except TransientError as error:
            if error.reply and error.reply.call is call and not error.throttled:
                return error.reply
            advice = " Waiting longer would pass DFO_ICE_RETRY_SECONDS." if error.throttled else ""
            raise IceError(f"{error}{advice}") from None

    def doubt_token(self) -> None:
        """Log in before the next call, in case a refusal is how ICE reports an expired token."""
        if time.monotonic() - self._logged_in_at > _TOKEN_BEYOND_DOUBT_SECONDS:
            self._token = None

    def _attempt(self, call: Call, abandoned: threading.Event) -> Reply:
        # Before the token is chosen, since it may expire meanwhile.
        self._pace.sit_out_back_off(abandoned)
        if not self._settings.username:
            return self._post(call, None, abandoned)
        token = self._token or self._token_other_than(None, abandoned)
        reply = self._post(call, token, abandoned)
        if reply.status in _NOT_LOGGED_IN:
            reply = self._post(call, self._token_other_than(token, abandoned), abandoned)
        return reply

    def _token_other_than(self, rejected: str | None, abandoned: threading.Event) -> str:
        logins_seen = self._logins
        with self._login_lock:
            # Those who queued behind a login share its outcome, so a wrong password is not tried by each of them.
            if self._logins != logins_seen and self._login_failure:
                raise self._login_failure
            if (token := self._token) and (token != rejected or self._logins != logins_seen):
                return token
            self._token = self._login_failure = None
            try:
                self._token = token = self._log_in(abandoned)
            except IceError as error:
                self._login_failure = None if isinstance(error, AbandonedError) else error
                raise
            finally:
                self._logins += 1
            return token

    def _log_in(self, abandoned: threading.Event) -> str:
        settings = self._settings
        body = json.dumps({"username": settings.username, "password": settings.password}).encode()
        call = Call(name="Authenticate", path=settings.login_path, body=body, max_bytes=_MAX_LOGIN_BYTES)
        reply = self._post(call, None, abandoned)
        try:
            token = self.reader.token(reply)
        except IceError as error:
            # Never a refusal, which would be blamed on the legs that we were about to ask for.
            turned_down = reply.status in _NOT_LOGGED_IN or is_answer(reply)
            kind = LoginRefusedError if turned_down else IceError
            raise kind(f"{error} Check DFO_ICE_URL, DFO_ICE_USERNAME and DFO_ICE_PASSWORD.") from None
        self._redactor.add_token(token)
        self._logged_in_at = time.monotonic()
        return token

    def _post(self, call: Call, token: str | None, abandoned: threading.Event) -> Reply:
        self._pace.take_turn(abandoned)
        started = time.monotonic()
        try:
            reply = self._http.send(call, _HEADERS | ({"AuthenticationToken": token} if token else {}), abandoned)
        except NoReplyError as error:
            if abandoned.is_set():
                raise AbandonedError from None
            cause = self._redactor.clean(str(error)).rstrip(".")
            message = f"ICE's {call.name} at {self._settings.host} got no reply: {cause}."
            raise TransientError(message, took=time.monotonic() - started) from None
        if reply.status in TRANSIENT_STATUSES:
            raise TransientError(self.reader.describe(reply), took=time.monotonic() - started, reply=reply)
        return reply
