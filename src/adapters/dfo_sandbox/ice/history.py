"""A seeded past for a book: years of packages, some amended, exercised or mistyped."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from random import Random

from dfo_sandbox.ice.book import Book, Clock, system_clock
from dfo_sandbox.ice.legs import Changes, Leg, apply
from dfo_sandbox.ice.mistakes import MISTAKES
from dfo_sandbox.ice.packages import Dealer, next_trade_id
from dfo_sandbox.ice.parties import invented_counterparties

_FIRST_DAY = datetime.fromisoformat("2022-01-03 08:00:00")
_OPENING_HOUR, _OPEN_SECONDS = 8, 10 * 3600


def generate_book(
    legs: int, *, seed: int = 0, mistakes: float = 0, zone: str = "UTC", clock: Clock = system_clock
) -> Book:
    """Return a book of exactly `legs` legs, of which the share `mistakes` is invalid."""
    book = Book(zone=zone, clock=clock)
    fill_book(book, legs, seed=seed, mistakes=mistakes)
    return book


def fill_book(book: Book, legs: int, *, seed: int = 0, mistakes: float = 0) -> dict[int, Changes]:
    """Add history from 2022 to the clock's time, and counterparties if the book has none.

    Return the correction for each mistyped leg, which a `Desk` can be given to work through.
    """
    if legs < 0 or not 0 <= mistakes <= 1:
        raise ValueError("A book needs 0 or more legs, and a share of mistakes from 0 to 1.")
    if not book.counterparties():
        for counterparty in invented_counterparties():
            book.add_counterparty(counterparty)
    random = Random(seed)
    mistyped, kinds = set(random.sample(range(legs), round(legs * mistakes))), list(MISTAKES.values())
    corrections: dict[int, Changes] = {}

    def with_mistakes() -> Iterator[Leg]:
        for position, leg in enumerate(_history(book, legs, random)):
            if position in mistyped:
                mistake = random.choice(kinds)
                corrections[leg["tradeLegId"]] = mistake.correction(leg)
                apply(leg, mistake.changes)
            yield leg

    book.load(with_mistakes())
    return corrections


def _history(book: Book, count: int, random: Random) -> Iterator[Leg]:
    dealer, trade_id, now = Dealer(book, random), next_trade_id(book), book.wall_time()
    made = 0
    while made < count:
        # Even the smallest book reaches the present, and so has live legs.
        progress = (made + 1) / count if count - made > 4 else 1
        at = _office_time(_FIRST_DAY + (now - _FIRST_DAY) * progress - timedelta(days=1), random)
        package = dealer.package(trade_id, at)
        if len(package) > count - made:
            package = dealer.package(trade_id, at, "Forward")[: count - made]
        for leg in package:
            _age(leg, at, now, random)
        yield from package
        made += len(package)
        trade_id += 1


def _office_time(moment: datetime, random: Random) -> datetime:
    """Return a time in office hours on that day, or on the Friday before a weekend."""
    day = max(moment - timedelta(days=max(0, moment.weekday() - 4)), _FIRST_DAY)
    opening = day.replace(hour=_OPENING_HOUR, minute=0, second=0, microsecond=0)
    return opening + timedelta(seconds=random.randrange(_OPEN_SECONDS))


def _age(leg: Leg, created: datetime, now: datetime, random: Random) -> None:
    fate = random.random()
    if fate > 0.35:
        return
    expiry = datetime.fromisoformat(leg["instrument"]["expiryDate"])
    if fate < 0.2 and "callPut" in leg["instrument"]:
        action, day = "Exercise", expiry
    else:
        action = "Early Termination" if fate > 0.33 else "Amendment"
        day = created + (expiry - created) * random.random()
    if created < (at := _office_time(day, random)) < now:
        leg.update(originatingAction=action, lastUpdateTime=str(at))
