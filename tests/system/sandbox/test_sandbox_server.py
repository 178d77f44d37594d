import json
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from dfo_sandbox.ice import IceServer, Reply
from tests.waiting import eventually

LEG = 57156229002
EVERYTHING = {"type": "And", "queries": []}


@pytest.fixture
def server(book):
    book.load(
        {"tradeLegId": n, "tradeId": n * 5, "bookName": f"B{n % 2}", "lastUpdateTime": f"2025-09-01 09:00:0{n}"}
        for n in range(1, 10)
    )
    with IceServer(book, log_size=5) as server:
        yield server


@pytest.fixture
def client(server):
    with httpx.Client(base_url=f"{server.url}/IPA/Api/v1/", trust_env=False) as client:
        login = client.post("Authenticate", json={"username": server.username, "password": server.password})
        client.headers["AuthenticationToken"] = login.json()["token"]
        yield client


def between(field, low, high):
    return {"type": "Between", "field": field, "values": [low, high]}


def found(client, query=EVERYTHING):
    return [leg["tradeLegId"] for leg in client.post("SearchTrades", json={"query": query}).json()["tradeLegs"]]


def fetch(client, *ids):
    return client.post("GetTrades", json={"includeTradeFields": True, "tradeLegIds": ids})


def directory(client, **options):
    return client.post("GetCounterparties", json={}, **options)


WINDOW = between("LastUpdateTime", "2025-09-01 09:00:02", "2025-09-01 09:00:05")


@pytest.mark.parametrize(
    ("query", "ids"),
    [
        (WINDOW, [2, 3, 4, 5]),
        (between("LastUpdateTime", "2025-09-01T08:00:02Z", "2025-09-01T08:00:03Z"), [2, 3]),
        ({"type": "And", "queries": [{"type": "In", "field": "Book", "values": ["B1"]}, WINDOW]}, [3, 5]),
        ({"type": "In", "field": "tradeId", "values": [10, "57156229"]}, [LEG, 2]),
        (between("tradeId", 5, 10), [1, 2]),
        ({"type": "In", "field": "TradeDate", "values": ["2023-07-13"]}, [LEG]),
        (between("CreationTime", "2023-07-13 14:04:59", "2023-07-14"), [LEG]),
        (between("CreationTime", "2023-07-13 14:05:00", "2023-07-14"), []),
    ],
)
def test_a_search_finds_what_its_query_names(client, query, ids):
    assert found(client, query) == ids


@pytest.mark.parametrize("query", [None, {}, between("Colour", 1, 2), between("TradeDate", "soon", 3)])
def test_a_bad_query_is_a_failure_with_a_request_id(client, query):
    reply = client.post("SearchTrades", json={"query": query})
    assert (reply.status_code, reply.json()["status"]) == (400, "Failure")
    assert reply.json()["requestId"]


def test_an_unknown_call_or_a_body_that_is_not_json_is_refused(client):
    assert client.post("GetAudit", json={}).status_code == 404
    assert client.post("GetTrades", content=b"\xff{").status_code == 400


def test_a_search_sees_only_the_latest_state(client, book):
    book.edit(3, {})
    book.delete(4)
    assert found(client, WINDOW) == [2, 5]
    assert found(client)[-1] == 3


def test_numbers_keep_their_digits_on_the_wire(client):
    assert b'"notional":1000000.50,' in fetch(client, LEG).content


def test_fields_come_only_on_request(client):
    assert client.post("GetTrades", json={"tradeLegIds": [LEG]}).json()["tradeLegs"][0]["fields"] == []


def test_search_quirks_apply_while_running(client, server):
    server.quirks.exclusive_bounds = True
    assert found(client, WINDOW) == [3, 4]
    ordered = found(client)
    server.quirks.shuffled = True
    assert (shuffled := found(client)) != ordered
    assert sorted(shuffled) == sorted(ordered)
    server.quirks.search_cap = 3
    assert len(found(client)) == 3


def test_a_late_leg_can_be_fetched_before_it_can_be_found(client, server, book, clock):
    server.quirks.search_delay_seconds = 420
    book.put({"tradeLegId": 99})
    clock.advance(419)
    assert 99 not in found(client)
    assert len(fetch(client, 99).json()["tradeLegs"]) == 1
    clock.advance(1)
    assert 99 in found(client)


def test_a_deleted_id_is_left_out_or_fails_the_call(client, server, book):
    book.delete(2)
    assert [leg["tradeLegId"] for leg in fetch(client, 1, 2).json()["tradeLegs"]] == [1]
    server.quirks.missing_id_fails_call = True
    assert [fetch(client, *ids).json()["status"] for ids in ([1, 2], [1, 1])] == ["Failure", "Success"]


def test_a_refused_id_is_listed_but_fails_its_batch(client, server):
    server.quirks.refused_ids = {2}
    assert 2 in found(client)
    assert [fetch(client, *ids).json()["status"] for ids in ([1, 2], [1])] == ["Failure", "Success"]


def test_a_wrong_password_gets_a_200_with_no_token(client, server):
    reply = client.post("Authenticate", json={"username": server.username, "password": "wrong"})
    assert (reply.status_code, "token" in reply.json()) == (200, False)


def test_a_token_expires_on_the_books_clock(client, server, clock):
    server.quirks.token_lifetime_seconds = 60
    assert directory(client).json()["counterparties"] == [
        {"name": "Northwind Imports Ltd", "externalId": "EBPCLI12345", "type": "Client"}
    ]
    clock.advance(60)
    assert directory(client).status_code == 401


def test_a_gateway_needs_no_token(client, server):
    server.expire_tokens()
    assert directory(client).status_code == 401
    server.quirks.login_required = False
    assert directory(client).status_code == 200


def test_scripted_replies_come_in_order_for_their_call_only(client, server):
    server.script("GetCounterparties", Reply.too_many_requests(7), times=2)
    server.script("GetCounterparties", Reply.server_error(), Reply.failure(), Reply.html_page(), Reply.cut_off())
    assert found(client, WINDOW)
    replies = [directory(client) for _ in range(7)]
    assert [reply.status_code for reply in replies] == [429, 429, 500, 200, 200, 200, 200]
    assert replies[0].headers["Retry-After"] == "7"
    assert [replies[n].json()["status"] for n in (3, 6)] == ["Failure", "Success"]
    assert replies[4].text.startswith("<!doctype html>")
    assert replies[5].text.startswith('{"status":"Success"')
    with pytest.raises(json.JSONDecodeError):
        replies[5].json()


def test_a_hang_up_breaks_the_message(client, server):
    server.script("GetCounterparties", Reply(hang_up=True))
    with pytest.raises(httpx.RemoteProtocolError):
        directory(client)


def test_latency_delays_every_reply(client, server):
    server.quirks.latency_seconds = 3600
    with pytest.raises(httpx.ReadTimeout):
        directory(client, timeout=0.05)


def test_stopping_ends_a_stalled_request(book):
    with ThreadPoolExecutor(1) as pool, httpx.Client(trust_env=False) as client:
        with IceServer(book) as server:
            server.script("GetTrades", Reply.stall())
            reply = pool.submit(client.post, f"{server.url}/IPA/Api/v1/GetTrades", json={})
            eventually(lambda: server.requests("GetTrades"))
            assert not reply.done()
        assert isinstance(reply.exception(), httpx.RemoteProtocolError | httpx.NetworkError)


def test_one_connection_serves_many_requests(client):
    first, second = (directory(client).extensions["network_stream"] for _ in range(2))
    assert first is second


def test_the_log_is_bounded_and_holds_no_password(client, server):
    assert [(request.call, request.body) for request in server.requests()] == [("Authenticate", None)]
    for n in range(8):
        fetch(client, n)
    assert [request.body["tradeLegIds"] for request in server.requests()] == [[3], [4], [5], [6], [7]]
