"""The sections that every context uses and no adapter defines."""

from pathlib import Path

from attrs import field, frozen


@frozen(kw_only=True)
class DatabaseSettings:
    url: str = field(repr=False)


@frozen(kw_only=True)
class OutputSettings:
    dir: Path | None = None
    """A folder to publish to, in place of Kafka."""
