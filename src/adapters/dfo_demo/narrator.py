"""Tells a story in numbered scenes, and gives the verdict on it."""

from collections.abc import Sequence

from dfo_runner.cli.output import say
from dfo_trade_engine.errors import DfoError
from dfo_trade_engine.wording import count


class Narrator:
    def __init__(self, opening: str) -> None:
        self._scenes = 0
        say(opening)

    def announce(self, title: str, happening: str = "") -> None:
        self._scenes += 1
        say()
        say(f"{self._scenes}. {title}", bold=True)
        if happening:
            say(f"   {happening}")

    def conclude(self, differences: Sequence[str], *, well: str, badly: str) -> None:
        """Say that all is well, or list the differences and raise."""
        say()
        for difference in differences:
            say(difference, fg="red")
        if differences:
            raise DfoError(f"{badly}: {count(len(differences), 'difference')}.")
        say(well, fg="green", bold=True)
