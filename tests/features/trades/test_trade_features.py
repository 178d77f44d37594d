from decimal import Decimal

import pytest
from attrs import asdict
from pytest_bdd import given, parsers, scenarios, then, when

from dfo_debezium.testing import a_deal
from dfo_trade_engine.testing.builders import a_leg
from tests.unit.trades.world import FORWARD, World, ice_update

scenarios("trades")

BUYS = r"has a forward in which (the client|Ebury) buys GBP (?P<pounds>\S+) for USD (?P<dollars>\S+)"


@pytest.fixture
def world():
    return World()


def book_in_ice(world, **changes):
    world.from_ice(ice_update(a_leg(**changes)))
    world.translate()


@given("ICE's buying and selling are Ebury's")
def _(world):
    world.side = "ebury"


@when(parsers.re(f"ICE {BUYS}"))
def _(world, pounds, dollars):
    book_in_ice(world, **FORWARD, instrument__notional=pounds, fields__CallNotional=pounds, fields__PutNotional=dollars)


@when(parsers.re(f"BOS {BUYS}"))
def _(world, pounds, dollars):
    world.from_bos("c", a_deal(buy_amount=Decimal(pounds), sell_amount=Decimal(dollars)), 1)
    world.translate()


@when(parsers.parse("ICE has a leg of the type {kind}"))
def _(world, kind):
    book_in_ice(world, instrument__instrumentType=kind)


@when(parsers.parse("ICE has a leg whose last action is {action}"))
def _(world, action):
    book_in_ice(world, originatingAction=action)


@when("the deal is deleted in BOS")
def _(world):
    world.from_bos("d", a_deal(), 2)
    world.translate()


@when("both sources send everything again")
def _(world):
    for messages in world.inputs.topics.values():
        messages *= 2
    world.translate()


@when("the translator's database is lost and restored from the topic")
def _(world):
    world.state.restore({})
    world.restore()


@then(parsers.re(r"(the )?(?P<payer>counterparty|Ebury) pays (?P<currency>\w+) (?P<amount>\S+)"))
def _(world, payer, currency, amount):
    product = world.events[-1].product
    [paid] = [
        each for each in (product.exchanged_currency1, product.exchanged_currency2) if each.payer == payer.lower()
    ]
    assert (paid.currency, str(paid.amount)) == (currency, amount)


@then("the event is complete")
def _(world):
    assert world.events[-1].incomplete == ()


@then(parsers.parse('the event is incomplete because "{reason}"'))
def _(world, reason):
    assert reason in [gap.message for gap in world.events[-1].incomplete]


@then("the two events differ only in their ids, their source and ICE's package")
def _(world):
    ice, bos = map(asdict, world.events)
    different = {name for name in ice if ice[name] != bos[name]}
    assert different == {"id", "idempotency_key", "source", "source_side", "source_position", "package"}


@then(parsers.parse("the product is {kind}, with its notional"))
def _(world, kind):
    product = world.events[-1].product
    assert (product.type, product.notional.amount) == (kind, 250_000)


@then(parsers.parse("the trade is {lifecycle}"))
def _(world, lifecycle):
    assert world.events[-1].lifecycle == lifecycle


@then(parsers.parse("the event is version {version:d} and {status}"))
def _(world, version, status):
    assert (world.events[-1].version, world.events[-1].status) == (version, status)


@then(parsers.parse("{number:d} events have been published"))
def _(world, number):
    assert len(world.events) == number
