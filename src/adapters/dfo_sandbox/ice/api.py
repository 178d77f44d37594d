"""ICE's four calls, answered honestly from a book, apart from its quirks."""

import itertools
import random
import secrets
from datetime import datetime, timedelta
from typing import Any

import msgspec

from dfo_sandbox.ice.book import Book
from dfo_sandbox.ice.legs import decode, encode
from dfo_sandbox.ice.quirks import Quirks
from dfo_sandbox.ice.replies import Reply
from dfo_sandbox.ice.search import QueryError, search

CALLS = ("Authenticate", "SearchTrades", "GetTrades", "GetCounterparties")


class _RefusedError(Exception):
    def __init__(self, message: str, *, status: int) -> None:
        super().__init__(message)
        self.status = status


class IceApi:
    def __init__(self, book: Book, *, username: str, password: str) -> None:
        self._book = book
        self._credentials = (username, password)
        self._tokens: dict[str, datetime] = {}
        self._request_numbers = itertools.count(1)
        self._random = random.Random(0)

    def expire_tokens(self) -> None:
        self._tokens.clear()

    def answer(self, call: str, request: object, token: str | None, quirks: Quirks) -> Reply:
        request_id = f"sandbox-{next(self._request_numbers)}"
        try:
            result = self._result(call, request, token, quirks)
        except _RefusedError as error:
            return Reply.failure(str(error), status=error.status, request_id=request_id)
        except QueryError as error:
            return Reply.failure(str(error), status=400, request_id=request_id)
        return Reply(body=encode({"status": "Success", "requestId": request_id, **result}))

    def _result(self, call: str, request: object, token: str | None, quirks: Quirks) -> dict[str, Any]:
        if call not in CALLS:
            raise _RefusedError("There is no such call.", status=404)
        if call != "Authenticate" and quirks.login_required and not self._is_live(token, quirks):
            raise _RefusedError("The token is missing or has expired.", status=401)
        match call, request:
            case "Authenticate", {"username": username, "password": password}:
                return {"token": self._log_in(username, password)}
            case "SearchTrades", {"query": query}:
                return {"tradeLegs": [{"tradeLegId": leg_id} for leg_id in self._search(query, quirks)]}
            case "GetTrades", {"tradeLegIds": list(ids), **options} if all(type(i) is int for i in ids):
                return {"tradeLegs": self._fetch(ids, options.get("includeTradeFields") is True, quirks)}
            case "GetCounterparties", {}:
                return {"counterparties": self._counterparties()}
        raise _RefusedError(f"The body is not a {call} request.", status=400)

    def _log_in(self, username: object, password: object) -> str:
        if (username, password) != self._credentials:
            raise _RefusedError("Wrong user name or password.", status=200)
        token = secrets.token_hex(16)
        self._tokens[token] = self._book.clock()
        return token

    def _is_live(self, token: str | None, quirks: Quirks) -> bool:
        issued, lifetime = self._tokens.get(token or ""), quirks.token_lifetime_seconds
        if issued is None:
            return False
        return lifetime is None or (self._book.clock() - issued).total_seconds() < lifetime

    def _search(self, query: object, quirks: Quirks) -> list[int]:
        rows = search(self._book, query, exclusive_bounds=quirks.exclusive_bounds)
        if quirks.search_delay_seconds:
            indexed = self._book.clock() - timedelta(seconds=quirks.search_delay_seconds)
            rows = [row for row in rows if row.written is None or row.written <= indexed]
        if quirks.shuffled:
            self._random.shuffle(rows)
        return [row.leg_id for row in rows[: quirks.search_cap]]

    def _fetch(self, leg_ids: list[int], with_fields: bool, quirks: Quirks) -> list[Any]:
        found = self._book.bodies(leg_ids)
        if not quirks.refused_ids.isdisjoint(leg_ids):
            raise _RefusedError("A trade leg could not be loaded.", status=200)
        if quirks.missing_id_fails_call and found.keys() != set(leg_ids):
            raise _RefusedError("A trade leg was not found.", status=200)
        bodies = list(found.values())
        if quirks.shuffled:
            self._random.shuffle(bodies)
        if with_fields:
            return [msgspec.Raw(body) for body in bodies]
        return [{**decode(body), "fields": []} for body in bodies]

    def _counterparties(self) -> list[dict[str, str | None]]:
        return [
            {"name": entry.name, "externalId": entry.external_id, "type": entry.type}
            for entry in self._book.counterparties()
        ]
