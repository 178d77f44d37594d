"""What is booked in BOS."""

from datetime import timedelta
from decimal import Decimal

from pytest_bdd import given, parsers, when

from tests.system.treasury.pipeline import START

SPOT, HEDGE = "the spot deal", "the hedge"
USUAL_RATE, OTHER_RATE = Decimal("1.2650"), Decimal("1.27")


@given("the client has bought GBP 1000 for USD 1265 in a spot deal")
@when("a spot deal is booked")
def book_spot(story, pipeline):
    story.book(SPOT, "spot_deal")
    pipeline.stream()


@when("a spot deal is booked with no rate")
def book_spot_with_no_rate(story, pipeline):
    story.book(SPOT, "spot_deal", rate=None)
    pipeline.stream()


@when("a snapshot of BOS's tables shows a spot deal from before the start")
def old_spot_in_a_snapshot(story, pipeline):
    story.book(SPOT, "spot_deal", created_at=START - timedelta(days=1))
    pipeline.bos.snapshot()


@when("the spot deal is amended")
@when("the spot deal is given a rate")
def amend_spot(story, pipeline):
    story.amend(SPOT, rate=OTHER_RATE)
    pipeline.stream()


@when("the amendment is undone")
def undo_amendment(story):
    story.amend(SPOT, rate=USUAL_RATE)


@when("the spot deal is cancelled")
def cancel_spot(story, pipeline):
    story.amend(SPOT, status="cancelled")
    pipeline.stream()


@when("the spot deal is hedged")
def hedge_spot(story, pipeline):
    story.cast[HEDGE] = pipeline.bos.hedge(story.deal_set)
    pipeline.bos.allocate(story.cast[HEDGE], story.cast[SPOT])


@when("the hedge is amended")
def amend_hedge(story, pipeline):
    pipeline.stream()
    story.first_hedge_rate = pipeline.bos.row(story.cast[HEDGE])["rate"]
    story.amend(HEDGE, rate=OTHER_RATE)
    pipeline.stream()


@when("the hedge's amendment is undone")
def undo_hedge_amendment(story):
    story.amend(HEDGE, rate=story.first_hedge_rate)


@when("a hedge from before the start is given its branch")
def old_hedge(story, pipeline):
    pipeline.clock.advance(days=-30)
    story.cast[HEDGE] = pipeline.bos.hedge(story.deal_set)
    pipeline.bos.serialise()
    pipeline.catch_up()
    pipeline.clock.advance(days=30)


@when("a hedge is entered with a trade date before the start")
def back_dated_hedge(story, pipeline):
    story.cast[HEDGE] = pipeline.bos.hedge(story.deal_set)
    story.amend(HEDGE, trade_date=START.date() - timedelta(days=7))


@when(parsers.re("a forward is booked with an (?P<kind>FX|NDF) settlement"))
def book_settled_forward(story, pipeline, kind):
    story.book("the forward", "forward_deal")
    forward = pipeline.bos.row(story.cast["the forward"])
    story.book("the settlement", f"{kind.lower()}_settlement", forward_id=forward["id"])
