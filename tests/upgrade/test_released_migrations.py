"""A deployed database has run the released migrations, and will never run them again."""

from hashlib import sha256
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PINS = [
    pytest.param(pins.parent.name, name, digest, id=f"{pins.parent.name}-{name}")
    for pins in sorted(Path(__file__).parent.glob("releases/*/migrations.sha256"))
    for digest, name in map(str.split, pins.read_text().splitlines())
]


def test_every_release_pins_its_migrations():
    releases = {path.parent.name for path in Path(__file__).parent.glob("releases/*/make.py")}
    assert {pin.values[0] for pin in PINS} == releases != set()


@pytest.mark.parametrize(("release", "name", "digest"), PINS)
def test_a_released_migration_is_never_edited(release, name, digest):
    path = ROOT / name
    if not (path.exists() and sha256(path.read_bytes()).hexdigest() == digest):
        pytest.fail(
            f"{name} is not as release {release} shipped it. Deployed databases have run it and would never see the "
            "change. Put the file back, byte for byte, and make the change in a new migration.",
            pytrace=False,
        )
