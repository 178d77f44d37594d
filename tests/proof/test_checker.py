"""The checker on histories written by hand, recorded from a sandbox book as a run on real processes would be."""

import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest

from dfo_sandbox.ice import expect, generate_book
from dfo_sandbox.ice.legs import decode, encode
from tests.proof.checker import Kind, Record, Recorder, judge


class Story:
    """A book of one leg, whose first state is published as version 1."""

    def __init__(self):
        self.now = datetime(2025, 6, 2, 10, tzinfo=UTC)
        self.book = generate_book(1, clock=lambda: self.now)
        self.recorder = Recorder(self.book)
        [self.leg_id] = self.book.leg_ids()
        self.first = self.event(1)

    def edit(self, **changes):
        self.now += timedelta(minutes=1)
        self.book.edit(self.leg_id, changes or {"tradeName": str(self.now)})
        self.recorder.note()

    def event(self, version):
        [content] = expect(self.book).contents().values()
        return self.record({**content, "status": "active"}, version)

    def again(self, record, version, **changes):
        return self.record(decode(record.value), version, **changes)

    def record(self, event, version, **changes):
        time = (self.now + timedelta(milliseconds=version)).isoformat()
        envelope = {"version": version, "idempotencyKey": f"{event['id']}:{version}", "lastUpdateTime": time}
        return Record(event["id"], encode(event | envelope | changes), self.now)

    def kinds(self, *updates, failures=(), fault_free=False, **rest):
        history = self.recorder.history(updates=updates, failures=failures, fault_free=fault_free, **rest)
        return {offence.kind for offence in judge(history).offences}


@pytest.fixture
def story():
    return Story()


def test_the_checker_imports_nothing_of_the_engine(pytestconfig):
    code = "import sys, tests.proof.checker; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], cwd=pytestconfig.rootpath, text=True).split()

    assert "tests.proof.checker" in modules
    assert "dfo_trade_engine" not in modules


def test_the_last_event_must_be_the_latest_state(story):
    story.edit()

    assert story.kinds(story.first, story.event(2)) == set()
    assert story.kinds(story.first) == story.kinds() == {Kind.LOST}


def test_a_version_may_be_missing_only_from_a_compacted_topic(story):
    story.edit()

    assert story.kinds(story.first, story.event(3)) == {Kind.LOST}
    assert story.kinds(story.event(3), compacted=True) == set()


def test_a_repeat_needs_a_fault_and_the_same_bytes(story):
    respaced = story.first._replace(value=story.first.value + b" ")

    assert story.kinds(story.first, story.first) == set()
    assert story.kinds(story.first, story.first, fault_free=True) == {Kind.DUPLICATE}
    assert story.kinds(story.first, respaced) == {Kind.WRONG_CONTENT}


def test_neither_a_version_nor_a_state_may_go_back(story):
    story.edit()
    second = story.event(2)

    assert story.kinds(story.first, second, story.first, second) == {Kind.OUT_OF_ORDER}
    assert story.kinds(story.first, second, story.again(story.first, 3), story.event(4)) == {Kind.OUT_OF_ORDER}


def test_versions_carry_on_from_a_wiped_topic_and_it_must_be_refilled(story):
    story.edit()

    assert story.kinds(story.event(2), wiped_updates=[story.first]) == set()
    assert story.kinds(story.event(1), wiped_updates=[story.first]) == {Kind.WRONG_CONTENT}
    assert story.kinds(wiped_updates=[story.first, story.event(2)]) == {Kind.LOST}


def test_a_deletion_must_be_published_and_not_before_it_happens(story):
    early = story.again(story.first, 2, status="deleted")
    story.now += timedelta(minutes=1)
    story.book.delete(story.leg_id)

    assert story.kinds(story.first, story.again(story.first, 2, status="deleted")) == set()
    assert story.kinds(story.first) == {Kind.LOST}
    assert story.kinds(story.first, early) == {Kind.FALSE_DELETION}


def test_an_id_may_be_replaced_only_by_one_that_its_leg_had(story):
    replaced = story.again(story.first, 2, status="replaced", replacedBy="EBFX00000000001")

    assert story.kinds(story.first, replaced, story.event(3)) == {Kind.FALSE_DELETION}


def test_an_amount_must_keep_every_digit(story):
    story.edit(**{"instrument.notional": "1.10"})
    exact = story.event(2)
    rounded = exact._replace(value=exact.value.replace(b'"1.10"', b'"1.1"'))

    assert story.kinds(story.first, exact) == set()
    assert story.kinds(story.first, rounded) == {Kind.WRONG_CONTENT, Kind.LOST}


def test_a_leg_must_be_an_open_failure_just_while_it_is_invalid(story):
    key = str(story.leg_id)
    failure = {"tradeLegId": story.leg_id, "version": 1, "idempotencyKey": f"{key}:1", "status": "open"}
    opened = [Record(key, encode(failure | {"violations": [{"code": "trade-code-format"}]}))]
    assert story.kinds(story.first, failures=opened) == {Kind.LOST}

    story.edit(tradeCode="EBFX1")

    assert story.kinds(story.first, failures=opened) == set()
    assert story.kinds(story.first) == {Kind.LOST}
