from datetime import UTC, date, datetime, timedelta

from hypothesis import given
from hypothesis import strategies as st

from dfo_trade_engine.events.ice_trade_failure import IceTradeFailure, LegReference, Violation
from dfo_trade_engine.feed.domain.mapping.violations import MESSAGES
from dfo_trade_engine.support.cases import cases_of
from dfo_trade_engine.support.causes import KNOWN
from dfo_trade_engine.support.fixes import best_fixes
from dfo_trade_engine.support.quality import trend
from dfo_trade_engine.support.records import Episode

NOW = datetime(2024, 6, 3, 9, tzinfo=UTC)


def failure(leg_id, messages, code="client-id-missing", field="", **leg):
    return IceTradeFailure(
        trade_leg_id=leg_id,
        version=1,
        idempotency_key=f"{leg_id}:1",
        status="open",
        resolution=None,
        violations=tuple(Violation(code=code, field=field, value=None, message=each) for each in messages),
        first_seen=NOW,
        changed_at=NOW,
        id=None,
        last_published_version=None,
        leg=LegReference(**leg),
    )


def steps_for(needs, code="client-id-missing"):
    return best_fixes(cases_of([failure(leg_id, each, code) for leg_id, each in enumerate(needs)], {}, NOW))


def test_every_built_in_code_has_a_title():
    assert KNOWN.keys() == MESSAGES.keys()


@given(st.lists(st.frozensets(st.sampled_from("abcdefgh"), min_size=1, max_size=4), max_size=30))
def test_the_steps_count_just_the_legs_that_have_nothing_left_to_fix(needs):
    done, cleared = set(), 0
    for step in steps_for(needs):
        done |= {fix.what for fix in step.fixes}
        cleared += step.clears
        assert step.clears and cleared == sum(each <= done for each in needs)
    assert len(done) <= 5 and bool(done) == bool(needs)


def test_two_fixes_that_clear_many_together_beat_one_that_clears_few():
    assert [(len(step.fixes), step.clears) for step in steps_for(["ab"] * 10 + ["c"] * 2)] == [(2, 10), (1, 2)]


def test_the_same_typo_on_two_legs_is_two_fixes_and_an_unreadable_leg_promises_nothing():
    assert [step.clears for step in steps_for(["a", "a"], "amount-invalid")] == [1, 1]
    assert steps_for(["a"], "unreadable") == []


def test_a_leg_is_live_until_delivered_or_if_its_dates_cannot_tell():
    past, today = date(2024, 6, 2), NOW.date()
    failures = [
        failure(1, "a", expiry_date=past, delivery_date=past),
        failure(2, "a"),
        failure(3, "a", "date-invalid", "instrument.deliveryDate", expiry_date=past),
        failure(4, "a", expiry_date=past, delivery_date=today),
    ]
    cases = cases_of(failures, {}, NOW)
    assert [(case.failure.trade_leg_id, case.is_live) for case in cases] == [
        (4, True),
        (2, True),
        (3, True),
        (1, False),
    ]


@given(st.lists(st.tuples(st.integers(0, 300), st.none() | st.integers(0, 100))))
def test_each_day_of_the_trend_counts_what_was_open_at_its_end(spans):
    def ago(hours):
        return NOW - timedelta(hours=max(hours, 0))

    episodes = [Episode(ago(start), None if length is None else ago(start - length)) for start, length in spans]
    for day in trend(episodes, NOW.date(), 7):
        assert day.open == sum(a.date() <= day.date and (b is None or b.date() > day.date) for a, b in episodes)
