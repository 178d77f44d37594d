import unicodedata
from copy import deepcopy
from decimal import Decimal

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from dfo_trade_engine import Counterparty, Directory
from dfo_trade_engine.events.codec import decode, encode
from dfo_trade_engine.events.exact_json import dumps, loads
from dfo_trade_engine.events.ice_trade_update import IceTradeUpdate
from dfo_trade_engine.feed.domain.mapping.leg import EncodedLeg
from dfo_trade_engine.testing.builders import a_leg
from tests.properties.legs import PLACES, numbers, spoilt_legs, valid_legs, with_value
from tests.properties.outcomes import event_for
from tests.properties.profiles import scaled
from tests.unit.events import schemas
from tests.unit.feed.mapped import mapped, problems


def assert_publishable(leg):
    event = event_for(leg)
    value = encode(event)
    schemas.check(value, schemas.UPDATE if isinstance(event, IceTradeUpdate) else schemas.FAILURE)
    assert decode(value, type(event)) == event


@given(numbers, st.sampled_from([loads, str, lambda text: f" {Decimal(text):,f} "]))
def test_amount_keeps_its_value_and_its_decimal_places(text, as_sent):
    published = Decimal(mapped(a_leg(instrument__notional=as_sent(text))).ice["instrument"]["notional"])
    assert published == Decimal(text)
    assert published.as_tuple().exponent == min(Decimal(text).as_tuple().exponent, 0)


@st.composite
def untidy(draw, text, *, any_case=True):
    spaces = st.text(" \t\n\N{NO-BREAK SPACE}", max_size=2)
    edge = spaces | st.sampled_from(["\N{ZERO WIDTH SPACE}", "\N{BYTE ORDER MARK}"])
    if any_case:
        text = draw(st.sampled_from([str, str.lower, str.upper, str.swapcase]))(text)
    text = unicodedata.normalize(draw(st.sampled_from(["NFC", "NFD"])), text)
    return draw(edge) + text.replace(" ", " " + draw(spaces)) + draw(edge)


TIDY = {
    "tradeCode": "EBFX12345678",
    "tradeLegCode": "EBFX12345678009",
    "counterparty": "Société Großhandel SA",
    "bookName": "CLIENTS ESPAÑA",
    "instrument__notionalCurrency": "EUR",
    "fields__PutCurrency": "USD",
    "instrument__expiryDate": "2024-09-04",
    "lastUpdateTime": "2024-03-05T09:15:00Z",
}


@given(st.fixed_dictionaries({key: untidy(text, any_case=key != "bookName") for key, text in TIDY.items()}))
def test_stray_spaces_case_and_unicode_form_give_the_same_event(typed):
    directory = Directory([Counterparty(TIDY["counterparty"], "EBPCLI1", "Client")])
    tidy, mended = mapped(a_leg(**TIDY), directory), mapped(a_leg(**typed), directory)
    assert (mended.id, mended.ebury, mended.ice) == (tidy.id, tidy.ebury, tidy.ice)
    assert mended.content == tidy.content


def shuffled(node, random):
    if isinstance(node, dict):
        return {key: shuffled(node[key], random) for key in random.sample(list(node), len(node))}
    return [shuffled(item, random) for item in node] if isinstance(node, list) else node


@given(valid_legs, st.randoms(use_true_random=True))
def test_order_of_keys_and_of_codes_is_no_change(leg, random):
    other = shuffled(leg, random)
    random.shuffle(other["fields"])
    assert mapped(other).content == mapped(leg).content


@given(st.randoms(use_true_random=True))
def test_order_of_keys_does_not_change_a_failure(random):
    leg = a_leg(tradeCode="?", instrument__strike="?", premium__currency="?", fields__PutNotional="?", bookName=None)
    assert len(problems(mapped(leg))) == 5
    assert event_for(shuffled(leg, random)) == event_for(leg)


@settings(max_examples=scaled(400))
@given(spoilt_legs)
def test_junk_at_any_place_gives_a_publishable_event_or_failure_and_leaves_the_leg_alone(leg):
    before = repr(deepcopy(leg))
    assert_publishable(leg)
    assert repr(leg) == before


@pytest.mark.parametrize(
    "value", [None, True, -1, Decimal("NaN"), "", "\ud800", [], [[]], {}, {"\ud800": 1}, [{"code": "x"}]], ids=ascii
)
def test_each_kind_of_junk_at_every_place_is_publishable(value):
    for place in PLACES:
        assert_publishable(with_value(place, value))


@given(valid_legs)
@example(a_leg(big=10**40, exact=loads("12345678901234567890.10"), small=loads("1E-7")))
def test_leg_maps_the_same_whether_it_is_parsed_early_or_late(leg):
    document = dumps(leg)
    assert mapped(EncodedLeg(leg["tradeLegId"], document)).content == mapped(loads(document)).content
