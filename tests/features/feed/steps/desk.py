"""What the desk does in ICE."""

from pytest_bdd import given, parsers, when

from tests.features.feed.story import FIELD, IN_ICE, LEG, NAME, VALUE

THE_LEG = 12345678001
THE_COPY = 10000000007
"""Lower than the original's, so that only the creation time can favour the original."""


@when(parsers.re(f"the desk books {LEG}"))
def book(story, leg):
    story.introduce(story.leg(leg))


@when(parsers.re(f"the desk books a leg whose {FIELD} is {VALUE}"))
def book_with(story, field, value):
    story.introduce(THE_LEG, **{IN_ICE[field]: value})


@when(
    parsers.re(r'the desk books ICE leg (?P<number>\d+) with the trade code "(?P<trade>.*)" and the leg code ' + VALUE)
)
def book_with_codes(story, number, trade, value):
    story.introduce(int(number), tradeCode=trade, tradeLegCode=value)


@when(parsers.parse("the desk books the package EBFX{trade:d} with {count:d} legs"))
def book_package(story, trade, count):
    story.book_many(count, first=trade * 1000 + 1)


@given(parsers.re(f"ICE holds {LEG}, last updated at {VALUE}"))
def old_leg(story, leg, value):
    story.introduce(story.leg(leg), creationTime=value, lastUpdateTime=value)


@given(parsers.re(f"{LEG} has been published"))
def published_leg(story, leg):
    book(story, leg)
    story.settle()


@given(parsers.parse("the package EBFX{trade:d} has been published with {count:d} legs"))
def published_package(story, trade, count):
    book_package(story, trade, count)
    story.settle()


@given(parsers.re(rf"(?P<count>\d+) legs of {NAME} were booked days ago"))
def old_legs(story, count, name):
    story.book_many(int(count), first=max(story.ice.legs, default=1000) + 1, counterparty=name)
    story.poll()
    story.poll(minutes=2 * 24 * 60)
    story.catch_up()


@when(parsers.re(f"the desk changes the {FIELD} of {LEG} to {VALUE}"))
def amend(story, field, leg, value):
    story.edit(story.leg(leg), **{IN_ICE[field]: value})


@given(parsers.re(f"its {FIELD} has been amended to {VALUE} and published"))
def amended(story, field, value):
    story.before_amendment = story.ice.legs[story.leg("it")]
    amend(story, field, "it", value)
    assert story.poll().published == 1
    story.catch_up()


@when(parsers.re(f"the desk moves every leg of {NAME} to {VALUE}"))
def move_every_leg(story, name, value):
    for leg_id, leg in list(story.ice.legs.items()):
        if leg["counterparty"] == name:
            story.edit(leg_id, counterparty=value)


@when(parsers.re(f"the desk copies {LEG}, codes and all"))
def copy(story, leg):
    original = story.leg(leg)
    story.clock.advance(seconds=1)
    story.ice.put(story.ice.legs[original] | {"tradeLegId": THE_COPY, "creationTime": story.wall_time()})
    story.cast |= {"the original": original, "the copy": THE_COPY}


@given(parsers.re(f"support knows of a copy of {LEG}"))
def known_copy(story, leg):
    copy(story, leg)
    story.settle()
    assert THE_COPY in story.open_failures


@given(parsers.re(f"support knows of a leg whose {FIELD} is {VALUE}"))
def known_failure(story, field, value):
    book_with(story, field, value)
    story.settle()
    assert THE_LEG in story.open_failures


@when(parsers.re(f"the desk deletes {LEG}"))
def delete(story, leg):
    story.remove(story.leg(leg))


@given(parsers.re(f"{LEG} has been deleted, and consumers know"))
def deleted(story, leg):
    delete(story, leg)
    story.sweep()
    assert story.sweep().deleted == 1
    story.catch_up()
