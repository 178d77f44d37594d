"""Lays out the trend in percentages, so that the drawing fits any width and its text keeps its size."""

from collections.abc import Sequence
from typing import NamedTuple

from attrs import frozen

from dfo_trade_engine.support.quality import Day

_GRID_LINES = 4
_DATES_SHOWN = 4


class Column(NamedTuple):
    day: Day
    x: float
    """Its middle, from the left."""
    open: float
    opened: float
    closed: float
    """Heights."""
    is_labelled: bool


@frozen(kw_only=True)
class Chart:
    columns: Sequence[Column]
    width: float
    """Of one column."""
    ticks: Sequence[tuple[int, float]]
    """Each grid line's value and height."""


def chart_of(days: Sequence[Day]) -> Chart:
    highest = max(max(day.open, day.opened, day.closed) for day in days)
    steps = (digit * 10**power for power in range(12) for digit in (1, 2, 5))
    step: int = next(each for each in steps if each * _GRID_LINES >= highest)
    top = max(-(-highest // step), 1) * step
    width, every = 100 / len(days), -(-len(days) // (_DATES_SHOWN + 1))

    def height(value: int) -> float:
        return round(100 * value / top, 2)

    columns = [
        Column(
            day=day,
            x=round((place + 0.5) * width, 3),
            open=height(day.open),
            opened=height(day.opened),
            closed=height(day.closed),
            is_labelled=(len(days) - 1 - place) % every == 0,
        )
        for place, day in enumerate(days)
    ]
    return Chart(columns=columns, width=width, ticks=[(value, height(value)) for value in range(0, top + 1, step)])
