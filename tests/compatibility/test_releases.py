"""Whatever a release told users to import or type still works, or the changelog names it."""

import json
import re
from pathlib import Path

import pytest

from dfo_runner.settings.sections import all_options
from tests.compatibility.surface import quoted, why_line_fails, why_mention_fails, why_name_fails
from tests.snippets import ROOT

RELEASES = sorted(Path(__file__).with_name("released").glob("*.json"))


def why_setting_fails(variable):
    return None if variable in {option.variable for option in all_options()} else "There is no such setting."


CHECKS = {
    "names": why_name_fails,
    "command lines": why_line_fails,
    "command mentions": why_mention_fails,
    "settings": why_setting_fails,
}


def announced_since(version):
    """Return what is quoted in the upgrade steps of the later releases."""
    later, _ = (ROOT / "CHANGELOG.md").read_text(encoding="utf-8").split(f"\n## {version}\n")
    return {
        span for steps in re.findall(r"^### Upgrading\n(.*?)(?=^#|\Z)", later, re.S | re.M) for span in quoted(steps)
    }


def is_announced(item, why_it_fails, announced):
    """What the changelog quotes must be broken itself, or a mere mention of `dfo run` would excuse all its options."""
    why = why_mention_fails if item.startswith("dfo ") else why_it_fails
    return any(why(span) for span in announced if is_part_of(span.split(), item.split()))


def is_part_of(words, whole):
    start = [word for word in words if not word.startswith("-")]
    return bool(start) and whole[: len(start)] == start and set(words) <= set(whole)


@pytest.mark.parametrize("kind", CHECKS)
@pytest.mark.parametrize("release", RELEASES, ids=lambda file: file.stem)
def test_what_was_released_works_or_is_in_the_changelog(release, kind):
    items, why_it_fails = json.loads(release.read_text(encoding="utf-8"))[kind], CHECKS[kind]
    announced = announced_since(release.stem)
    broken = {item: why for item in items if (why := why_it_fails(item))}
    assert items
    assert {item: why for item, why in broken.items() if not is_announced(item, why_it_fails, announced)} == {}


@pytest.mark.parametrize(
    ("kind", "item"),
    [
        ("names", "dfo_runner.feed.keep_going"),
        ("names", "dfo_runner.gone.migrate"),
        ("command lines", "dfo treasury switch dealSet --to service"),
        ("command lines", "dfo migrate everything"),
        ("command mentions", "dfo translate [--twice]"),
        ("command mentions", "dfo treasury gateway recover"),
        ("settings", "DFO_ICE_COLOUR"),
    ],
)
def test_a_break_is_noticed_and_not_excused(kind, item):
    assert CHECKS[kind](item)
    assert not is_announced(item, CHECKS[kind], announced_since("0.1.0"))
