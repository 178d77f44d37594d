import json
from decimal import Decimal, localcontext

import pytest
from attrs import evolve
from hypothesis import given
from hypothesis import strategies as st

from dfo_sandbox.ice import PRODUCTS, Desk, generate_book
from dfo_trade_engine.events.codec import decode, encode
from dfo_trade_engine.events.trade_update import Cut, TradeUpdate
from dfo_trade_engine.feed.domain.mapping.directory import Counterparty, Directory
from dfo_trade_engine.testing.builders import ABSENT, a_leg
from dfo_trade_engine.testing.trades import a_forward, an_option
from dfo_trade_engine.trades import TradeSettings, translate_ice
from tests.snippets import snippets
from tests.unit.events.schemas import check
from tests.unit.trades.world import FORWARD, SCHEMA, gaps, ice_update, translated

IN_DOLLARS = {"instrument__notional": "316250.00", "instrument__notionalCurrency": "USD"}


def test_the_manual_shows_the_event_of_the_example_leg():
    assert json.loads(encode(translated())) == json.loads(
        snippets("docs/reference/trade-events.md", "json")["The event"]
    )


def test_an_option_and_a_forward_have_their_full_terms():
    assert [(each.product, each.incomplete) for each in (translated(), translated(**FORWARD))] == [
        (an_option(), ()),
        (a_forward(), ()),
    ]


def test_the_envelope_is_the_first_topics():
    update = ice_update(a_leg(lastUpdateTime="2024-05-01 10:00:00"), 7, status="replaced", replaced_by="EBFX1")
    event = translate_ice(update, TradeSettings())
    for name in ("id", "version", "idempotency_key", "status", "replaced_by", "creation_time", "last_update_time"):
        assert getattr(event, name) == getattr(update, name)


def test_every_sandbox_product_lacks_only_what_ice_never_gives_and_shows_nothing_of_ice():
    book = generate_book(10, seed=3)
    for product in PRODUCTS:
        Desk(book, seed=3).book_package(product)
    directory = Directory([Counterparty(each.name, each.external_id, each.type) for each in book.counterparties()])
    found = set()
    for leg in book.legs():
        event = translate_ice(ice_update(leg, directory=directory), TradeSettings())
        found.add((event.product.type, *gaps(event)))
        value = encode(event)
        check(value, SCHEMA)
        assert decode(value, TradeUpdate) == event
        for word in (leg["tradeId"], "tradeLeg", "buySell", "callPut", "instrument", "cityCut", leg["bookName"]):
            assert str(word).encode() not in value
    assert found == {
        *((kind,) for kind in ("spot", "forward", "ndf", "swapLeg", "vanillaOption")),
        ("barrierOption", "barrierDirection"),
        ("digitalOption", "payout"),
        ("targetForward", "target", "fixingSchedule"),
    }


@pytest.mark.parametrize(
    ("changes", "expected", "absent"),
    [
        ({"instrument__buySell": None}, {"sides": "missing"}, ["buyer", "seller", "premium"]),
        ({"instrument__buySell": "B"}, {"sides": "invalid"}, ["buyer", "seller", "premium"]),
        ({"instrument__callPut": "Put"}, {"sides": "contradictory"}, ["call_currency_amount", "put_currency_amount"]),
        ({"instrument__callPut": None, "fields": []}, {"sides": "missing"}, ["call_currency_amount"]),
        ({**IN_DOLLARS, "fields": []}, {"sides": "missing"}, ["call_currency_amount", "put_currency_amount"]),
        ({"fields": []}, {"amounts": "missing"}, ["put_currency_amount"]),
        ({"fields__PutNotional": "316,260.00"}, {"amounts": "contradictory"}, []),
        ({"instrument__notional": "200000"}, {"amounts": "contradictory"}, []),
        ({"fields__PutNotional": "-316250"}, {"amounts": "invalid"}, ["put_currency_amount"]),
        ({"instrument__notionalCurrency": "EUR"}, {"notional": "contradictory"}, []),
        ({"instrument__strike": "0"}, {"strike": "invalid"}, ["strike"]),
        ({"instrument__underlyingAsset": None}, {"strike": "missing"}, ["strike"]),
        ({"premium": None}, {"premium": "missing"}, ["premium"]),
        ({"premium__amount": "-5"}, {"premium": "invalid"}, ["premium"]),
        ({"instrument__barrier": Decimal("1.3")}, {"barrier": "contradictory"}, ["barrier"]),
        ({"settlement": {"type": "CashSettled"}}, {"settlementCurrency": "missing"}, []),
        ({"originatingAction": "Novation"}, {"lifecycle": "invalid"}, []),
        ({"customFields__ExecutionTime": "after lunch"}, {"executionTime": "invalid"}, []),
        ({"instrument__instrumentType": "Cash"}, {"productType": "invalid"}, ["buyer", "exchanged_currency1"]),
        ({**FORWARD, "instrument__buySell": ABSENT}, {"sides": "missing"}, ["exchanged_currency1"]),
        ({**FORWARD, "instrument__buySell": "Sell"}, {"sides": "contradictory"}, ["exchanged_currency1"]),
        ({**FORWARD, "fields": []}, {"amounts": "missing"}, ["exchanged_currency2"]),
    ],
)
def test_what_is_not_known_is_left_out_with_its_reason(changes, expected, absent):
    event = translated(**changes)
    assert gaps(event) == expected
    assert [getattr(event.product, name) for name in absent] == [None] * len(absent)
    assert event.product.notional and event.product.value_date


@pytest.mark.parametrize("kind", ["Spot", "Forward", "Swap"])
def test_a_deal_that_an_exercise_gave_rise_to_is_not_called_over(kind):
    event = translated(**FORWARD | {"instrument__instrumentType": kind, "originatingAction": "Exercise"})
    assert (event.lifecycle, gaps(event)) == ("unknown", {"lifecycle": "contradictory"})


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"premium": {"amount": "4100.00", "currency": "USD"}}, {"premium": "contradictory"}),
        ({"premium": {"amount": "0.00", "currency": "USD"}}, {}),
        ({"instrument__style": "American"}, {"valueDate": "contradictory"}),
        ({"instrument__style": "European"}, {}),
    ],
)
def test_a_forward_with_a_premium_or_early_delivery_is_not_called_complete(changes, expected):
    assert gaps(translated(**FORWARD | changes)) == expected


@pytest.mark.parametrize(
    ("name", "time", "centre"),
    [
        ("Tokyo 3:00 PM", "15:00:00", "JPTO"),
        ("LDN 12:00 PM", "12:00:00", "GBLO"),
        ("London 16:00", "16:00:00", "GBLO"),
        ("Tokyo 3:00", None, None),
        ("Atlantis 10:00 AM", None, None),
    ],
)
def test_a_cut_has_a_time_only_where_its_name_leaves_no_doubt(name, time, centre):
    cut = translated(instrument__cityCut=name).product.cut
    assert cut == Cut(name=name, hour_minute_time=time, business_center=centre)


def test_execution_is_kept_to_the_microsecond():
    custom = {"ExecutionTime": "2024-03-04T10:14:07.000123+01:00", "Trader": "LDN-1", "Capacity": "mtch"}
    event = translated(**{f"customFields__{code}": value for code, value in custom.items()})
    expected = {"time": "2024-03-04T09:14:07.000123Z", "trader": "LDN-1", "capacity": "MTCH"}
    assert json.loads(encode(event))["execution"] == expected


anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8) | st.sampled_from(["Buy", "NaN", "1E+9", "GBP"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["type", "amount"]), inner),
    max_leaves=3,
)
KINDS = ["Spot", "Forward", "Swap", "Vanilla", "Knock-In", "EuropeanDigital", "TARF", "Cash"]


@given(st.sampled_from(KINDS), st.data())
def test_no_leg_is_dropped_whatever_its_values(kind, data):
    update = ice_update(a_leg(instrument__instrumentType=kind, instrument__barrier=1, customFields__Trader="x"))
    leg = update.ice
    places = [(node, key) for node in (leg, *(each for each in leg.values() if type(each) is dict)) for key in node]
    for index in data.draw(st.lists(st.integers(0, len(places) - 1), min_size=1, max_size=6)):
        node, key = places[index]
        node[key] = data.draw(anything)
    event = translate_ice(update, TradeSettings())
    assert decode(encode(event), TradeUpdate) == event


@st.composite
def deals(draw):
    """Return a leg quoted one way, and the same deal quoted the other."""
    first, second = draw(st.permutations(["EUR", "GBP", "JPY", "USD"]))[:2]
    notional = draw(st.decimals(1_000, 10**12, places=2))
    rate = draw(st.decimals("0.01", 2_000, places=4))
    kind = draw(st.sampled_from(["Spot", "Forward", "Swap", "Vanilla", "Knock-Out", "TARF"]))
    gets_first, buys_option = draw(st.booleans()), draw(st.booleans())
    amounts = [(first, notional), (second, (notional * rate).quantize(Decimal("0.01")))]
    (call, call_amount), (put, put_amount) = amounts if gets_first else amounts[::-1]

    def quoted(base, term, strike):
        is_option = kind not in ("Spot", "Forward", "Swap")
        return {
            "instrument__instrumentType": kind,
            "instrument__underlyingAsset": {"baseCurrency": base, "termCurrency": term},
            "instrument__strike": strike,
            "instrument__notional": notional,
            "instrument__notionalCurrency": first,
            "instrument__buySell": "Buy" if (buys_option if is_option else call == base) else "Sell",
            "instrument__callPut": ("Call" if call == base else "Put") if is_option else None,
            "fields__CallCurrency": call,
            "fields__CallNotional": call_amount,
            "fields__PutCurrency": put,
            "fields__PutNotional": put_amount,
        }

    return quoted(first, second, rate), quoted(second, first, 1 / rate)


def amounts_and_rate(product):
    if product.exchange_rate:
        return (product.exchanged_currency1, product.exchanged_currency2), product.exchange_rate
    return (product.call_currency_amount, product.put_currency_amount), product.strike


@given(deals(), st.booleans())
def test_both_amounts_agree_with_the_rate(both, inverted):
    event = translated(**both[inverted])
    moneys, rate = amounts_and_rate(event.product)
    by_currency = {each.currency: each.amount for each in moneys}
    one, two = by_currency[rate.currency1], by_currency[rate.currency2]
    base, term = (one, two) if rate.quote_basis == "Currency2PerCurrency1" else (two, one)
    assert abs(base * rate.rate - term) <= Decimal("0.01") * max(1, rate.rate)
    assert not gaps(event).keys() & {"amounts", "sides"}


@given(deals(), st.decimals("1.01", 3, places=2))
def test_a_rate_that_the_amounts_do_not_bear_out_is_flagged(both, factor):
    leg = both[0] | {"instrument__strike": both[0]["instrument__strike"] * factor + Decimal("0.01")}
    assert gaps(translated(**leg))["amounts"] == "contradictory"


@given(deals())
def test_quoting_the_pair_the_other_way_round_leaves_the_economics_unchanged(both):
    one, other = (translated(**leg) for leg in both)
    rate, inverse = (amounts_and_rate(each.product)[1] for each in (one, other))
    assert (rate.base, rate.term) == (inverse.term, inverse.base)
    one, other = (evolve(each, product=evolve(each.product, strike=None, exchange_rate=None)) for each in (one, other))
    assert one == other


@given(deals())
def test_the_side_setting_swaps_the_parties_and_nothing_else(both):
    theirs, ours = (encode(translated(side, **both[0]).product) for side in ("counterparty", "ebury"))
    assert ours != theirs
    assert ours == theirs.replace(b"ebury", b"?").replace(b"counterparty", b"ebury").replace(b"?", b"counterparty")


def test_the_hosts_decimal_context_changes_nothing():
    update = ice_update(a_leg(fields__PutNotional="316,260.00"))
    expected = encode(translate_ice(update, TradeSettings()))
    with localcontext(prec=2):
        assert encode(translate_ice(update, TradeSettings())) == expected
