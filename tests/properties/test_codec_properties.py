from datetime import UTC, datetime

from hypothesis import example, given
from hypothesis import strategies as st

from dfo_trade_engine.events.codec import decode, encode, format_time
from dfo_trade_engine.events.exact_json import loads
from dfo_trade_engine.events.ice_trade_update import IceTradeUpdate
from dfo_trade_engine.feed.domain.mapping import content_of, hash_of
from dfo_trade_engine.testing.builders import a_leg
from tests.properties.legs import valid_legs
from tests.properties.outcomes import event_for
from tests.unit.events import schemas
from tests.unit.feed.mapped import mapped


@given(valid_legs)
@example(a_leg(extra=loads("-0e0")))
def test_update_survives_a_round_trip_byte_for_byte(leg):
    event = event_for(leg)
    value = encode(event)
    schemas.check(value, schemas.UPDATE)
    assert decode(value, IceTradeUpdate) == event
    assert encode(decode(value, IceTradeUpdate)) == value


@given(valid_legs)
@example(a_leg(extra=loads("-0e0")))
def test_hash_recomputed_from_a_published_event_is_the_legs_own(leg):
    """Otherwise a restore would publish the leg again."""
    event = decode(encode(event_for(leg)), IceTradeUpdate)
    assert hash_of(content_of(event.ebury, event.creation_time, event.ice)) == mapped(leg).content_hash


@given(
    st.datetimes(datetime.fromisoformat("1971-01-01"), datetime.fromisoformat("9000-01-01"), timezones=st.timezones())
)
def test_time_is_written_as_utc_with_nothing_lost(moment):
    text = format_time(moment)
    assert text.endswith("Z") and len(text) in (20, 24, 27)
    assert datetime.fromisoformat(text) == moment.astimezone(UTC)
