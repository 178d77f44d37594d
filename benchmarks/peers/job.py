"""The job that every peer is given: the same ICE calls, the same rules and the same events.

The rules are this project's `map_leg`, which is what a team would import. `state` is the peer's own store.
"""

import hashlib
import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from decimal import Decimal
from itertools import batched
from zoneinfo import ZoneInfo

import httpx
lazy from confluent_kafka import Producer

from dfo_trade_engine import Counterparty, Directory, MappingSettings, Rejection, map_leg, to_json
from dfo_trade_engine.events.ice_trade_update import stamp

SERVERS = os.environ["DFO_KAFKA_BOOTSTRAP_SERVERS"]
UPDATES = os.environ["DFO_TOPICS_ICE_TRADE_UPDATES"]
FAILURES = os.environ["DFO_TOPICS_ICE_TRADE_FAILURES"]
STATEFUL = "--stateless" not in sys.argv

_BATCH, _CONCURRENCY, _AHEAD = 250, 4, 12
_PRODUCER = {"enable.idempotence": True, "partitioner": "murmur2_random", "linger.ms": 50, "batch.size": 512 * 1024}


class Ice:
    def __init__(self):
        self.client = httpx.Client(base_url=os.environ["DFO_ICE_URL"] + "/IPA/Api/v1/", timeout=60)
        login = {"username": os.environ["DFO_ICE_USERNAME"], "password": os.environ["DFO_ICE_PASSWORD"]}
        self.client.headers["AuthenticationToken"] = self.post("Authenticate", login).json()["token"]

    def post(self, call, body):
        return self.client.post(call, json=body).raise_for_status()

    def directory(self):
        lines = self.post("GetCounterparties", {}).json()["counterparties"]
        return Directory(Counterparty(line["name"], line["externalId"], line["type"]) for line in lines)

    def replies(self):
        """Yield the body of each GetTrades reply, with the next few on their way."""
        bounds = ["2022-01-01 00:00:00", "2200-01-01 00:00:00"]
        found = self.post("SearchTrades", {"query": {"type": "Between", "field": "LastUpdateTime", "values": bounds}})
        ids = [hit["tradeLegId"] for hit in found.json()["tradeLegs"]]
        pending = []
        with ThreadPoolExecutor(_CONCURRENCY) as pool:
            for batch in batched(ids, _BATCH, strict=False):
                body = {"includeTradeFields": True, "tradeLegIds": batch}
                pending.append(pool.submit(self.post, "GetTrades", body))
                if len(pending) > _AHEAD:
                    yield pending.pop(0).result().content
            yield from (request.result().content for request in pending)


def pages(recall, remember):
    """Yield a list of `(topic, key, value)` for each reply, less the legs that the state knows as they are."""
    ice = Ice()
    directory, settings = ice.directory(), MappingSettings(timezone=ZoneInfo(os.environ["DFO_ICE_TIMEZONE"]))
    for reply in ice.replies():
        page, now = [], datetime.now(UTC)
        for raw in json.loads(reply, parse_float=Decimal, parse_constant=Decimal)["tradeLegs"]:
            leg = map_leg(raw, directory, settings, now=now)
            failed = isinstance(leg, Rejection)
            key, content = (str(raw["tradeLegId"]), to_json(leg).encode()) if failed else (leg.id, leg.content)
            version = 1
            if STATEFUL:
                digest = hashlib.sha256(content).hexdigest()[:32]
                last_digest, last_version = recall(key) or (None, 0)
                if digest == last_digest:
                    continue
                version = last_version + 1
                remember(key, [digest, version])
            if failed:
                page.append((FAILURES, key, content))
            else:
                page.append((UPDATES, key, stamp(content, key, version, leg.last_update_time, "active")))
        yield page


def confluent_producer():
    return Producer({"bootstrap.servers": SERVERS, "queue.buffering.max.messages": 1_000_000, **_PRODUCER})
