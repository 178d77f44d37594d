"""What happens to the counterparty directory."""

from pytest_bdd import given, parsers, when

from dfo_trade_engine import Counterparty
from tests.features.feed.story import NAME, VALUE


@given("the counterparty directory lists:")
def directory_lists(story, datatable):
    story.directory.lines = [Counterparty(name, id_ or None, type_) for name, id_, type_ in datatable[1:]]


@given(parsers.re(f"{NAME} is a client with no Ebury ID"))
def client_without_id(story, name):
    story.directory.put(name)


@given(parsers.re(f"{NAME} is a client with the Ebury ID {VALUE}"))
@when(parsers.re(f"{NAME} is given the Ebury ID {VALUE}"))
def client_with_id(story, name, value):
    story.directory.put(name, value)


@when(parsers.re(f"{NAME} is removed from the directory"))
def client_removed(story, name):
    story.directory.remove(name)


@when("the directory cannot be reached")
def directory_down(story):
    story.directory.down = True


@when("the directory comes back empty")
def directory_empty(story):
    story.directory.lines = []
