"""Logins, retries, deadlines and stopping."""

import gc
import socket
import threading
import time
from contextlib import suppress

import httpx
import pytest

from dfo_ice.pacing import Pace
from dfo_sandbox.ice import Reply
from dfo_trade_engine.feed.ports import IceError, LoginRefusedError
from dfo_trade_engine.testing.contracts.ice import EVERYTHING, ids_in
from tests.waiting import eventually

pytestmark = pytest.mark.usefixtures("legs")

SINGLES = [[leg_id] for leg_id in range(8)]


@pytest.fixture
def waits(monkeypatch):
    """Record each back-off instead of sitting it out."""
    asked = []
    monkeypatch.setattr(Pace, "back_off", lambda _, seconds: asked.append(seconds))
    return asked


@pytest.fixture
def backing_off(monkeypatch):
    """Set once a back-off is in force."""
    begun, back_off = threading.Event(), Pace.back_off
    monkeypatch.setattr(Pace, "back_off", lambda pace, seconds: (back_off(pace, seconds), begun.set()))
    return begun


def once(event, action):
    threading.Thread(target=lambda: event.wait(10) and action(), daemon=True).start()


def statuses(server, call):
    return [request.status for request in server.requests(call)]


def test_all_threads_share_one_login_and_one_renewal(ice, server):
    server.quirks.latency_seconds = 0.02
    for logins in (1, 2):
        assert [ids_in(reply) for reply in ice.fetch(SINGLES)] == SINGLES
        assert len(server.requests("Authenticate")) == logins
        server.expire_tokens()


@pytest.mark.parametrize("status", [401, 403])
def test_a_rejected_token_is_renewed_only_once(ice, server, status):
    server.script("SearchTrades", Reply.failure(status=status), times=9)
    with pytest.raises(IceError, match=f"HTTP {status}"):
        ice.search(EVERYTHING)
    assert len(server.requests("Authenticate")) == 2


def test_a_token_that_expires_during_a_back_off_is_renewed(ice, server, monkeypatch):
    monkeypatch.setattr(Pace, "back_off", lambda *_: server.expire_tokens())
    server.script("SearchTrades", Reply.failure(status=401), Reply.too_many_requests(60))
    assert len(ice.search(EVERYTHING)) == 20
    assert statuses(server, "SearchTrades") == [401, 429, 401, 200]


def test_an_old_token_is_dropped_after_a_refusal(ice, server, monkeypatch):
    monkeypatch.setattr("dfo_ice.login._TOKEN_BEYOND_DOUBT_SECONDS", 0)
    server.script("GetTrades", Reply.failure("Session expired."))
    assert [ids_in(reply) for _ in range(2) for reply in ice.fetch([[1]])] == [None, [1]]
    assert len(server.requests("Authenticate")) == 2


def test_a_wrong_password_is_not_tried_by_every_thread(connect, server):
    server.quirks.latency_seconds = 0.3
    with pytest.raises(IceError, match=r"Wrong user name or password.*DFO_ICE_PASSWORD"):
        list(connect(password="mistyped").fetch(SINGLES[:4]))
    assert len(server.requests()) == 1


@pytest.mark.parametrize(
    "reply", [Reply(body=b"{}"), Reply(body=b'{"token": "a\\nb"}'), Reply.failure(status=400), Reply.server_error()]
)
def test_a_failed_login_is_never_blamed_on_the_legs(ice, server, waits, reply):
    server.script("Authenticate", reply, times=3)
    with pytest.raises(IceError, match="Authenticate"):
        list(ice.fetch([[1]]))


@pytest.mark.parametrize(
    ("reply", "refused"),
    [
        (Reply(status=401), True),
        (Reply.failure(), True),
        (Reply(body=b'{"status": "Success"}'), True),
        (Reply(body=b"<html>Closed for maintenance</html>"), False),
        (Reply.failure(status=404), False),
    ],
)
def test_refused_credentials_are_told_apart_from_a_broken_login_page(ice, server, reply, refused):
    server.script("Authenticate", reply)
    with pytest.raises(IceError) as raised:
        ice.search(EVERYTHING)
    assert isinstance(raised.value, LoginRefusedError) == refused


def test_a_gateway_needs_no_login(connect, server):
    server.quirks.login_required = False
    assert len(connect(username=None, password=None).search(EVERYTHING)) == 20
    assert [request.call for request in server.requests()] == ["SearchTrades"]


@pytest.mark.parametrize(
    "headers",
    [{"Retry-After": "120"}, {"Retry-After": "Tue, 01 Jul 2025 10:02:00 GMT", "Date": "Tue, 01 Jul 2025 10:00:00 GMT"}],
)
def test_a_429_is_waited_out_for_as_long_as_it_asks(ice, server, waits, headers):
    server.script("SearchTrades", Reply(status=429, headers=headers), times=4)
    assert len(ice.search(EVERYTHING)) == 20
    assert waits == [120] * 4


@pytest.mark.parametrize("retry_after", [None, "soon", "-5", "nan"])
def test_a_429_that_names_no_wait_gets_longer_and_longer_ones(ice, server, waits, retry_after):
    server.script("SearchTrades", Reply.too_many_requests(retry_after), times=10)
    assert len(ice.search(EVERYTHING)) == 20
    assert [int(wait) for wait in waits] == [0, 1, 2, 4, 8, 16, 30, 30, 30, 30]


@pytest.mark.parametrize("retry_after", ["601", "9" * 400, "Fri, 01 Jan 2999 00:00:00 GMT"], ids=len)
def test_a_wait_beyond_our_patience_fails_at_once_and_holds_nothing_up(ice, server, retry_after):
    server.script("GetTrades", Reply.too_many_requests(retry_after))
    with pytest.raises(IceError, match=r"HTTP 429.*DFO_ICE_RETRY_SECONDS"):
        list(ice.fetch([[1]]))
    assert len(ice.search(EVERYTHING)) == 20


def test_a_passing_fault_is_retried(ice, server, waits):
    server.script("GetTrades", Reply.html_page(503), Reply(hang_up=True))
    assert [ids_in(reply) for reply in ice.fetch([[1]])] == [[1]]


def test_a_dead_server_gets_a_few_short_tries(connect, waits):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(IceError, match=r"at 127\.0\.0\.1 got no reply.*refused"):
            connect(url=f"http://127.0.0.1:{deaf.getsockname()[1]}").search(EVERYTHING)
    assert waits == [0.25, 0.5]


def test_a_stalled_server_times_out(connect, server, waits):
    server.script("Authenticate", Reply.stall(), times=3)
    with pytest.raises(IceError, match=r"timed out after 0\.1 s"):
        list(connect(timeout_seconds=0.1).fetch([[1]]))


@pytest.mark.parametrize("opening", [b"X-Slow: ", b"\r\n"], ids=["headers", "body"])
def test_a_trickling_reply_meets_the_deadline(connect, raw_server, waits, opening, request):
    is_over = threading.Event()
    request.addfinalizer(is_over.set)

    def trickle(handler):
        handler.wfile.write(b"HTTP/1.1 200 OK\r\n" + opening)
        with suppress(OSError):
            while not is_over.wait(0.01):
                handler.wfile.write(b" ")

    with pytest.raises(IceError, match="timed out"):
        connect(url=f"http://127.0.0.1:{raw_server(trickle)}", timeout_seconds=0.2).search(EVERYTHING)


def test_a_back_off_holds_every_thread_until_stop_ends_it(connect, server, backing_off):
    stop = threading.Event()
    ice = connect(stop=stop, concurrency=1)
    server.script("GetTrades", Reply(), Reply.too_many_requests(300))
    replies = ice.fetch(SINGLES)
    assert ids_in(next(replies)) == [0] and backing_off.wait(10)
    threading.Timer(0.2, stop.set).start()
    for ask in (lambda: ice.search(EVERYTHING), lambda: next(replies)):
        with pytest.raises(IceError, match="Stopped"):
            ask()
    assert [request.call for request in server.requests()] == ["Authenticate", "GetTrades", "GetTrades"]


def test_work_that_need_not_wait_goes_on_after_stop(connect):
    stop = threading.Event()
    stop.set()
    assert [ids_in(reply) for reply in connect(stop=stop).fetch(SINGLES)] == SINGLES


def test_closing_the_adapter_ends_a_wait(ice, server, backing_off):
    server.script("GetTrades", Reply.too_many_requests(300))
    once(backing_off, ice.close)
    with pytest.raises(IceError, match="Stopped"):
        list(ice.fetch([[1]]))
    with pytest.raises(IceError, match="closed"):
        ice.search(EVERYTHING)


def test_closing_a_fetch_frees_its_threads_from_stalled_requests(connect, server):
    ice = connect(concurrency=1, timeout_seconds=60)
    server.script("GetTrades", Reply(), Reply.stall())
    replies = ice.fetch(SINGLES)
    next(replies)
    eventually(lambda: len(server.requests("GetTrades")) == 2)
    replies.close()
    assert [ids_in(reply) for reply in ice.fetch([[9]])] == [[9]]
    assert [request.body["tradeLegIds"] for request in server.requests("GetTrades")] == [[0], [1], [9]]


def test_batches_run_together_and_replies_before_a_failure_are_yielded_in_order(connect, raw_server):
    answered = [threading.Event() for _ in range(3)]

    def last_first(handler):
        leg_id = next(digit for digit in (0, 1, 2) if b"[%d]" % digit in handler.body)
        assert all(later.wait(10) for later in answered[leg_id + 1 :])
        body = b"<html>" if leg_id == 2 else b'{"tradeLegs": [{"tradeLegId": %d}]}' % leg_id
        handler.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + body)
        answered[leg_id].set()

    ice = connect(url=f"http://127.0.0.1:{raw_server(last_first)}", username=None, password=None, concurrency=3)
    replies = ice.fetch(SINGLES[:3])
    assert [ids_in(next(replies)), ids_in(next(replies))] == [[0], [1]]
    with pytest.raises(IceError, match="HTML"):
        next(replies)


def test_the_rate_limit_covers_all_threads(connect):
    ice, started = connect(requests_per_second=25), time.monotonic()
    list(ice.fetch(SINGLES))
    assert time.monotonic() - started >= len(SINGLES) / 25


def test_responses_are_freed_without_the_cycle_collector(ice):
    gc.collect()
    gc.disable()
    try:
        list(ice.fetch(SINGLES * 5))
        assert sum(type(each) is httpx.Response for each in gc.get_objects()) < 10
    finally:
        gc.enable()
