"""What the topics should end up saying about a whole book."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

import msgspec
from attrs import frozen

from dfo_sandbox.ice.book import Book
from dfo_sandbox.ice.legs import Leg, decode
from dfo_sandbox.ice.oracle.content import Content, ContentRules, ebury_id
from dfo_sandbox.ice.oracle.values import InvalidLegError

_LARGEST_EVENT = 1_000_000

canonical = msgspec.json.Encoder(decimal_format="number", order="sorted").encode
"""JSON that is equal only if every digit and type is: `1.10` is not `1.1`, and `1` is not `true`."""


@frozen(kw_only=True)
class Claim:
    """A valid leg's claim to an Ebury id."""

    leg_id: int
    created: datetime
    encoded: bytes  # Far smaller than the dictionaries, which matters in a large book.
    later_reading: str | None

    @property
    def content(self) -> Content:
        content: Content = decode(self.encoded)
        return content


@frozen(kw_only=True)
class InvalidLeg:
    claimed_id: str | None
    reason: str


@frozen(kw_only=True)
class Expectation:
    """`contents` and `failures` describe a feed that starts now. `differences` allows for any past."""

    claims: Mapping[str, Sequence[Claim]]
    """By Ebury id, the earliest created first."""
    invalid: Mapping[int, InvalidLeg]

    def contents(self) -> dict[str, Content]:
        """Return the content of the last active event, by Ebury id."""
        return {claimed: claims[0].content for claimed, claims in self.claims.items()}

    def failures(self) -> set[int]:
        """Return the ICE legs that should be open failures."""
        return {*self.invalid, *(copy.leg_id for claims in self.claims.values() for copy in claims[1:])}


def expect(book: Book, *, refused_ids: Collection[int] = ()) -> Expectation:
    """Judge every leg in the book. `refused_ids` are those that the server will not hand over."""
    rules = ContentRules(book)
    claims: dict[str, list[Claim]] = defaultdict(list)
    invalid: dict[int, InvalidLeg] = {}
    for leg in book.legs():
        leg_id, claimed = leg["tradeLegId"], ebury_id(leg)
        if leg_id in refused_ids:
            invalid[leg_id] = InvalidLeg(claimed_id=None, reason="ICE refuses to return it")
            continue
        try:
            claim = _claim(rules, leg)
        except InvalidLegError as error:
            invalid[leg_id] = InvalidLeg(claimed_id=claimed, reason=str(error))
        else:
            claims[str(claimed)].append(claim)
    for rivals in claims.values():
        rivals.sort(key=lambda rival: (rival.created, rival.leg_id))
    return Expectation(claims=dict(claims), invalid=invalid)


def _claim(rules: ContentRules, leg: Leg) -> Claim:
    later_reading = rules.later_reading(leg)
    content = rules.content(leg)
    try:
        encoded = canonical(content)
    except ValueError as error:
        raise InvalidLegError("it holds a value that JSON cannot carry") from error
    if len(encoded) > _LARGEST_EVENT:
        raise InvalidLegError("its event would be over 1 MB")
    created = datetime.fromisoformat(content["creationTime"])
    return Claim(leg_id=leg["tradeLegId"], created=created, encoded=encoded, later_reading=later_reading)
