from datetime import UTC, datetime

from hypothesis import example, given
from hypothesis import strategies as st

from dfo_trade_engine.events.codec import decode, encode, format_time
from dfo_trade_engine.events.exact_json import loads
from dfo_trade_engine.events.ice_trade_update import IceTradeUpdate
from dfo_trade_engine.feed.domain.ledger.entries import entry_for
from dfo_trade_engine.testing.builders import a_leg
from tests.properties.legs import valid_legs
from tests.properties.outcomes import entry_issued_for
from tests.unit.events import schemas
from tests.unit.feed.mapped import mapped


@given(valid_legs)
@example(a_leg(extra=loads("-0e0")))
def test_published_update_is_what_its_record_encodes(leg):
    value = entry_issued_for(leg).event
    schemas.check(value, schemas.UPDATE)
    event = decode(value, IceTradeUpdate)
    assert encode(event) == value
    assert event.content == mapped(leg).content


@given(valid_legs)
@example(a_leg(extra=loads("-0e0")))
def test_entry_rebuilt_from_a_published_event_is_the_one_issued(leg):
    """Otherwise a restore would publish the leg again."""
    entry = entry_issued_for(leg)
    assert entry_for(decode(entry.event, IceTradeUpdate), entry.event) == entry


@given(
    st.datetimes(datetime.fromisoformat("1971-01-01"), datetime.fromisoformat("9000-01-01"), timezones=st.timezones())
)
def test_time_is_written_as_utc_with_nothing_lost(moment):
    text = format_time(moment)
    assert text.endswith("Z") and len(text) in (20, 24, 27)
    assert datetime.fromisoformat(text) == moment.astimezone(UTC)
