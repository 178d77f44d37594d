"""The rules of `CounterpartyDirectory`."""

from collections.abc import Callable, Sequence

import pytest

from dfo_trade_engine.errors import DfoError
from dfo_trade_engine.feed.domain.mapping.directory import Counterparty
from dfo_trade_engine.feed.ports import CounterpartyDirectory
from dfo_trade_engine.testing.builders import A_CLIENT, A_LIQUIDITY_PROVIDER

type Fill = Callable[[Sequence[Counterparty]], None]


class CounterpartyDirectoryContract:
    """Subclass it as `Test...` with three fixtures.

    `directory` is the port, `fill` is a function that replaces all of its lines, and `take_away` is a
    function that puts its source out of reach.
    """

    @pytest.mark.parametrize(
        "lines",
        [
            pytest.param([A_CLIENT, A_LIQUIDITY_PROVIDER], id="both types"),
            pytest.param([A_CLIENT._replace(id=None)], id="a client with no id"),
            pytest.param([A_CLIENT, A_CLIENT._replace(id="EBPCLI2")], id="one name twice"),
            pytest.param([Counterparty('Müller, "Söhne"; 株式会社', "000123", "Client")], id="awkward text"),
            pytest.param([], id="none"),
        ],
    )
    def test_every_line_comes_back_as_it_was_entered(
        self, directory: CounterpartyDirectory, fill: Fill, lines: list[Counterparty]
    ) -> None:
        fill(lines)
        assert sorted(directory.counterparties(), key=repr) == sorted(lines, key=repr)

    def test_a_change_shows_on_the_next_call(self, directory: CounterpartyDirectory, fill: Fill) -> None:
        for line in (A_CLIENT, A_CLIENT._replace(id="EBPCLI2")):
            fill([line])
            assert list(directory.counterparties()) == [line]

    def test_a_source_out_of_reach_is_an_error_and_never_an_empty_or_old_directory(
        self, directory: CounterpartyDirectory, fill: Fill, take_away: Callable[[], None]
    ) -> None:
        fill([A_CLIENT])
        directory.counterparties()
        take_away()
        with pytest.raises(DfoError):
            directory.counterparties()
