"""Fees, and the totals that they go into."""

from datetime import timedelta
from decimal import Decimal

from pytest_bdd import given, parsers, when

from tests.features.tables import rows_of
from tests.features.treasury.service.story import FIRST_DAY


def _book_fees(story, pipeline, amounts):
    for amount in amounts:
        story.cast["that fee"] = pipeline.bos.add_flow(story.cast["the spot deal"], amount, "fee", value_date=FIRST_DAY)
    pipeline.catch_up()


@given(parsers.parse("each aggregate covers a {period}"))
def set_period(pipeline, period):
    pipeline.configure(aggregate_period=period)


@when("these fees are booked:")
def book_fees(story, pipeline, datatable):
    _book_fees(story, pipeline, [row["amount"] for row in rows_of(datatable)])


@when(parsers.parse("a fee of {amount} is booked"))
def book_fee(story, pipeline, amount):
    _book_fees(story, pipeline, [amount])


@when(parsers.parse("that fee is corrected to {amount}"))
def correct_fee(story, pipeline, amount):
    story.amend("that fee", amount=Decimal(amount))
    pipeline.catch_up()


@when("that fee is moved to the next day")
def move_fee(story, pipeline):
    story.amend("that fee", value_date=FIRST_DAY + timedelta(days=1))
    pipeline.catch_up()
