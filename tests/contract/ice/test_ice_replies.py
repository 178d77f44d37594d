"""What the adapter asks, and what it makes of each kind of reply."""

import gzip
import json
import time
import tracemalloc
from decimal import Decimal

import pytest

from dfo_ice.client import MAX_SEARCH_BYTES, MAX_TRADES_BYTES
from dfo_sandbox.ice import Reply
from dfo_trade_engine.feed.domain.ledger.windows import Search
from dfo_trade_engine.feed.ports import IceError, IceRefusedError, Refusal, ReplyTooLargeError
from dfo_trade_engine.testing.contracts.ice import EVERYTHING, ids_in, span

pytestmark = pytest.mark.usefixtures("legs")


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    monkeypatch.setattr("dfo_ice.retries._SHORTEST_WAIT", 0.001)


def listing(items, **options):
    return Reply(body=b'{"status": "Success", "requestId": "r-7", "tradeLegs": [%b]}' % items, **options)


def zipped(body):
    return Reply(body=gzip.compress(body, 6), headers={"Content-Encoding": "gzip"})


REFUSALS = {
    "a failure in a 200": Reply.failure(request_id="r-7"),
    "a failure beside an empty list": Reply(body=b'{"status": "FAILURE", "requestId": "r-7", "tradeLegs": []}'),
    "an error and no status": Reply(body=b'{"error": "Timed out", "requestId": "r-7", "tradeLegs": []}'),
    **{str(code): Reply.failure(status=code, request_id="r-7") for code in (400, 404, 409, 410, 413, 422, 500, 501)},
}
UNTRUSTWORTHY = {
    "cut-off JSON": Reply.cut_off(),
    "JSON cut inside a character": Reply(body='{"tradeLegs": [{"tradeName": "é'.encode()[:-1]),
    "a dropped connection": Reply(hang_up=True),
    "HTML": Reply.html_page(),
    "HTML in Latin-1": Reply(body="<p>Fermé</p>".encode("latin-1")),
    "no body": Reply(body=b""),
    "no list": Reply(body=b'{"status": "Success"}'),
    "a null list": Reply(body=b'{"status": "Success", "tradeLegs": null}'),
    "a bare list": Reply(body=b"[]"),
    "an unknown status": Reply(body=b'{"status": "Partial", "tradeLegs": []}'),
    "bad gzip": Reply(body=b"{}", headers={"Content-Encoding": "gzip"}),
    "gzip twice": Reply(body=gzip.compress(zipped(listing(b"").body).body), headers={"Content-Encoding": "gzip, gzip"}),
    **{str(status): Reply(status=status) for status in (206, 401, 403, 405, 502, 503, 504)},
}


@pytest.mark.parametrize("reply", REFUSALS.values(), ids=REFUSALS)
def test_a_refusal_is_told_from_an_outage_and_names_the_request(ice, server, reply):
    server.script("SearchTrades", reply, times=3)
    server.script("GetTrades", reply, times=3)
    with pytest.raises(IceRefusedError, match="requestId r-7"):
        ice.search(EVERYTHING)
    [refusal] = ice.fetch([[1]])
    assert "requestId r-7" in refusal.reason


@pytest.mark.parametrize("reply", UNTRUSTWORTHY.values(), ids=UNTRUSTWORTHY)
def test_a_reply_that_cannot_be_trusted_fails_the_call(ice, server, reply):
    for call, ask in [("SearchTrades", lambda: ice.search(EVERYTHING)), ("GetTrades", lambda: list(ice.fetch([[1]])))]:
        server.script(call, reply, times=3)
        with pytest.raises(IceError, match=call) as caught:
            ask()
        assert type(caught.value) is IceError and str(caught.value).isprintable()


@pytest.mark.parametrize(
    "leg",
    [b'{"a": %b}' % value for value in (b"[" * 99_999 + b"]" * 99_999, b"9" * 5_000, b"1E+" + b"9" * 30, b'"\xff"')]
    + [b"null"],
    ids=["too deep", "too many digits", "absurd exponent", "not UTF-8", "not an object"],
)
def test_a_leg_that_cannot_be_held_is_a_refusal_so_that_it_can_be_isolated(ice, server, leg):
    server.script("GetTrades", listing(leg))
    [reply] = ice.fetch([[1]])
    assert isinstance(reply, Refusal)


def test_numbers_are_exact_and_a_bare_nan_spoils_only_itself(ice, server):
    server.script("GetTrades", listing(b'{"n": [12345678901234567.89, 1.10, 1E-7, NaN, 1E+999999999]}'))
    [[leg]] = ice.fetch([[1]])
    assert [str(number) for number in leg["n"]] == ["12345678901234567.89", "1.10", "1E-7", "NaN", "1E+999999999"]
    assert {type(number) for number in leg["n"]} == {Decimal}


@pytest.mark.parametrize(
    "item", [b"{}", b"7", *(b'{"tradeLegId": %b}' % id_ for id_ in b'null true 1.5 -1 "x"'.split())]
)
def test_an_item_without_a_readable_id_fails_the_search(ice, server, item):
    server.script("SearchTrades", listing(b'{"tradeLegId": 1}, ' + item))
    with pytest.raises(IceError, match=r"no readable tradeLegId \(requestId r-7\)"):
        ice.search(EVERYTHING)


def test_ids_may_come_as_text_beside_other_values(ice, server):
    server.script("SearchTrades", listing(b'{"tradeLegId": "57,156,229,002"}, {"tradeLegId": 3, "x": NaN}'))
    assert ice.search(EVERYTHING) == [57156229002, 3]


def test_a_compressed_reply_is_read(ice, server):
    server.script("GetTrades", zipped(listing(b",".join(b'{"tradeLegId": %d}' % n for n in range(5000))).body))
    assert [ids_in(reply) for reply in ice.fetch([[1]])] == [list(range(5000))]


@pytest.mark.parametrize("wrap", [lambda body: Reply(body=body), zipped], ids=["plain", "gzip"])
def test_reading_stops_at_the_limit(ice, server, wrap):
    huge = wrap(listing(b" " * MAX_TRADES_BYTES).body)
    server.script("SearchTrades", huge)
    server.script("GetTrades", huge)
    tracemalloc.start()
    try:
        with pytest.raises(ReplyTooLargeError, match="over 4 MB"):
            ice.search(EVERYTHING)
        assert tracemalloc.get_traced_memory()[1] < 4 * MAX_SEARCH_BYTES
    finally:
        tracemalloc.stop()
    [refusal] = ice.fetch([[1]])
    assert "over 64 MB" in refusal.reason


@pytest.mark.parametrize("host_zone", ["UTC", "Europe/Madrid", "America/Los_Angeles"])
def test_the_query_is_the_same_in_any_host_zone(ice, server, host_zone):
    updated, created = span("2025-10-26 00:59:59", "2025-10-26 02:00:01"), span("2025-01-01", "2025-07-01")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", host_zone)
        time.tzset()
        ice.search(Search(updated=updated, books=('A "1"',), created=created))
    time.tzset()
    assert server.requests("SearchTrades")[0].body["query"] == {
        "type": "And",
        "queries": [
            {"type": "Between", "field": "LastUpdateTime", "values": ["2025-10-26 00:59:59", "2025-10-26 02:00:01"]},
            {"type": "In", "field": "Book", "values": ['A "1"']},
            {"type": "Between", "field": "CreationTime", "values": ["2025-01-01 00:00:00", "2025-07-01 00:00:00"]},
        ],
    }


def test_what_we_assume_of_searches_can_be_changed(connect, server):
    ice = connect(
        url=server.url + "/IPA/",
        login_path="/Api/v1/Authenticate",
        search_path="/Api/v1/SearchTrades",
        window_query='{"from": "{start}", "to": "{end}"}',
        time_format="%d/%m/%Y %H.%M.%S",
    )
    server.script("SearchTrades", listing(b""))
    ice.search(Search(updated=span("2025-07-01 10:00:00", "2025-07-02 11:00:00")))
    assert server.requests()[-1].body == {"query": {"from": "01/07/2025 10.00.00", "to": "02/07/2025 11.00.00"}}


def test_the_keys_of_the_directory_can_be_changed_and_a_wrong_one_is_named(connect, server):
    reply = Reply(body=json.dumps({"all": [{"n": "Acme", "i": 120034005600, "t": "Client"}, {"n": None}]}).encode())
    server.script("GetCounterparties", reply, times=2)
    keys = {"counterparties_key": "all", "counterparty_name_key": "n", "counterparty_type_key": "t"}
    assert connect(**keys, counterparty_id_key="i").counterparties() == [("Acme", "120034005600", "Client")]
    with pytest.raises(IceError, match="no counterparty with the key 'externalId'"):
        connect(**keys).counterparties()
