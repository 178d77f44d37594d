from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from hypothesis import given, settings
from hypothesis import strategies as st

from dfo_trade_engine.feed.domain.ledger.windows import Span, poll_window
from dfo_trade_engine.feed.domain.mapping.values import read_time
from tests.properties.profiles import scaled

CLOCK_CHANGES = [
    (ZoneInfo(zone), datetime.fromisoformat(moment))
    for zone, moments in {
        "UTC": ["2025-01-01T00:00Z"],
        "Europe/London": ["2025-03-30T01:00Z", "2025-10-26T01:00Z"],
        "Europe/Dublin": ["2025-03-30T01:00Z", "2025-10-26T01:00Z"],
        "America/New_York": ["2025-03-09T07:00Z", "2025-11-02T06:00Z"],
        "America/Santiago": ["2025-04-06T03:00Z", "2025-09-07T04:00Z"],
        "Australia/Lord_Howe": ["2025-04-05T15:00Z", "2025-10-04T15:30Z"],
    }.items()
    for moment in moments
]

_offsets = st.builds(
    lambda half_hours, seconds, microseconds: timedelta(0, half_hours * 1800 + seconds, microseconds),
    st.integers(-4, 4),
    st.integers(-2, 2) | st.integers(-900, 900),
    st.sampled_from([0, 499_000, 999_999]),
)
"""Crowded around the edges of gaps and of repeated hours."""


@st.composite
def moments(draw):
    """A zone and three instants, in order, near one of its clock changes."""
    zone, change = draw(st.sampled_from(CLOCK_CHANGES))
    return zone, *sorted(change + draw(_offsets) for _ in range(3))


def finds(span, moment, zone):
    """Say whether a search for the span finds a leg stamped then, under the strictest reading of its bounds.

    Exclusive bounds find the least. Inclusive ones find all that they do. ICE may keep or drop the fraction.
    """
    search = span.padded()
    start, end, wall = (each.replace(tzinfo=None) for each in (search.start, search.end, moment.astimezone(zone)))
    return start < wall < end and start < wall.replace(microsecond=0) < end


def single_second_of(span, moment, zone):
    """Halve the span for as long as it can be, following a half that finds the leg."""
    for _ in range(64):
        if (halves := span.halves()) is None:
            return span
        assert (halves[0].start, halves[0].end, halves[1].end) == (span.start, halves[1].start, span.end)
        assert span.start < halves[0].end < span.end
        span = next(half for half in halves if finds(half, moment, zone))
    raise AssertionError("halving does not end")


@settings(max_examples=scaled(300))
@given(moments())
def test_leg_in_a_span_is_found_however_often_the_span_is_halved(drawn):
    zone, start, moment, end = drawn
    span = Span.covering(start, end, zone)
    assert finds(span, moment, zone)
    first, last = single_second_of(span, moment, zone).instants
    assert last > first


@given(moments())
def test_leg_is_found_by_halving_all_time(drawn):
    zone, _, moment, _ = drawn
    assert finds(single_second_of(Span.all_time(zone), moment, zone), moment, zone)


@settings(max_examples=scaled(200))
@given(moments(), st.sampled_from([0, 1]))
def test_span_holds_its_instants_whichever_pass_ice_takes_a_bound_to_mean(drawn, fold):
    zone, start, _, end = drawn
    search = Span.covering(start, end, zone).padded()
    assert search.start.replace(fold=fold).astimezone(UTC) < start
    assert search.end.replace(fold=fold).astimezone(UTC) > end


@settings(max_examples=scaled(200))
@given(moments())
def test_bounds_sent_to_ice_are_whole_seconds_that_exist_on_its_clock(drawn):
    zone, start, _, end = drawn
    span = Span.covering(start, end, zone)
    for search in (each.padded() for each in (span, *(span.halves() or ()))):
        for bound in (search.start, search.end):
            assert bound.microsecond == 0
            assert bound.astimezone(UTC).astimezone(zone).replace(tzinfo=None) == bound.replace(tzinfo=None)


@settings(max_examples=scaled(200))
@given(moments())
def test_halves_share_out_the_instants_so_that_a_sweep_looks_for_each_leg_once(drawn):
    zone, start, _, end = drawn
    span = Span.covering(start, end, zone)
    first, last = span.instants
    assert first <= start and end < last
    if halves := span.halves():
        (a, b), (c, d) = (half.instants for half in halves)
        assert first == a < b == c < d == last


@given(moments(), st.sampled_from([0, 900]))
def test_poll_window_finds_whatever_happened_since_the_cursor_less_the_overlap(drawn, seconds):
    zone, cursor, moment, now = drawn
    overlap = timedelta(seconds=seconds)
    window = poll_window(cursor=cursor, first_start=now, overlap=overlap, now=now, zone=zone)
    assert all(finds(window, each, zone) for each in (cursor - overlap, moment, now))


@given(moments())
def test_zoneless_time_has_its_true_instant_among_its_two_readings(drawn):
    zone, _, moment, _ = drawn
    written = str(moment.astimezone(zone).replace(tzinfo=None))
    earlier, later = read_time(written, zone), read_time(written, zone, later=True)
    assert moment in (earlier, later) and earlier <= later
