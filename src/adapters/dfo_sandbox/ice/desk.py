"""A seeded trading desk that keeps editing a book by hand."""

from collections import Counter
from collections.abc import Callable, Mapping
from decimal import Decimal
from random import Random

from attrs import frozen

from dfo_sandbox.ice.book import Book
from dfo_sandbox.ice.legs import Changes, Leg, value_at
from dfo_sandbox.ice.mistakes import MISTAKES
from dfo_sandbox.ice.packages import Dealer, money, next_trade_id

_CLOSED = ("Exercise", "Early Termination")
_RECENT_LEGS = 2000


class NothingToDoError(LookupError):
    """The book has nothing that the action applies to."""


@frozen(kw_only=True)
class Action:
    name: str
    sentence: str
    leg_ids: tuple[int, ...]


class Desk:
    """Each action takes the leg it is given, or picks a recent one that is open and not mistyped.

    It works on legs in the shape that the sandbox generates, from one thread.
    """

    def __init__(self, book: Book, *, seed: int = 0, corrections: Mapping[int, Changes] | None = None) -> None:
        self._book = book
        self._random = Random(seed)
        self._corrections = dict(corrections or {})
        self._copies: Counter[str] = Counter()

    def step(self) -> Action:
        """Do one random thing. Where there is nothing to do it to, book a package."""
        weights: dict[Callable[[], Action], int] = {
            self.book_package: 20,
            self.amend: 28,
            self.exercise: 8,
            self.terminate: 4,
            self.copy: 5,
            self.mistype: 10,
            self.fix: 17,
            self.delete: 6,
            self.change_client_id: 2,
        }
        try:
            return self._random.choices(list(weights), list(weights.values()))[0]()
        except NothingToDoError:
            return self.book_package()

    def book_package(self, product: str | None = None) -> Action:
        """Book one of `PRODUCTS`. The client's legs come first in the action's ids."""
        book = self._book
        legs = Dealer(book, self._random).package(next_trade_id(book), book.wall_time(), product)
        for leg in legs:
            book.put(leg)
        first, count = legs[0], "1 leg" if len(legs) == 1 else f"{len(legs)} legs"
        sentence = f"Booked {first['tradeCode']} for {first['counterparty']}: {first['tradeName']}, {count}."
        return Action(name="book_package", sentence=sentence, leg_ids=tuple(x["tradeLegId"] for x in legs))

    def amend(self, leg_id: int | None = None) -> Action:
        """Change the notional, and the call and put amounts with it."""
        leg = self._pick(leg_id)
        currency, strike = value_at(leg, "instrument.notionalCurrency"), value_at(leg, "instrument.strike")
        old = Decimal(str(value_at(leg, "instrument.notional")).replace(",", ""))
        new = money(old * self._random.choice((75, 80, 90, 110, 125, 150)) / 100, currency)
        changes: dict[str, object] = {"originatingAction": "Amendment", "instrument.notional": new}
        for side in ("Call", "Put"):
            paid = value_at(leg, f"fields.{side}Currency")
            changes[f"fields.{side}Notional"] = f"{money(new if paid == currency else new * strike, paid):,}"
        sentence = f"Amended the notional of {_name(leg)} from {old:,} to {new:,} {currency}."
        return self._edit("amend", leg, changes, sentence)

    def exercise(self, leg_id: int | None = None) -> Action:
        leg = self._pick(leg_id, having="instrument.callPut")
        return self._edit("exercise", leg, {"originatingAction": "Exercise"}, f"Exercised {_name(leg)}.")

    def terminate(self, leg_id: int | None = None) -> Action:
        leg = self._pick(leg_id)
        changes = {"originatingAction": "Early Termination"}
        return self._edit("terminate", leg, changes, f"Terminated {_name(leg)} early.")

    def copy(self, leg_id: int | None = None) -> Action:
        """Paste a leg, code and all, so that two claim one id. The ids are the copy's, then the original's."""
        leg, trade_id = self._pick(leg_id), next_trade_id(self._book)
        copy_id, code = trade_id * 1000 + 1, leg["tradeCode"]
        leg_code = leg.get("tradeLegCode") or f"{code}{leg['tradeLegId'] % 1000:03}"
        identity = {"tradeLegId": copy_id, "tradeId": trade_id, "tradeLegCode": leg_code}
        self._book.put({**leg, **identity, "creationTime": str(self._book.wall_time())})
        self._copies[code] += 1
        self._corrections[copy_id] = {"tradeLegCode": f"{code}{100 + self._copies[code]}"}
        sentence = f"Copied {_name(leg)} to leg {copy_id}, and left its leg code unchanged."
        return Action(name="copy", sentence=sentence, leg_ids=(copy_id, leg["tradeLegId"]))

    def mistype(self, leg_id: int | None = None, *, kind: str | None = None) -> Action:
        """Make one of `MISTAKES`."""
        mistake, leg = MISTAKES[kind or self._random.choice(list(MISTAKES))], self._pick(leg_id)
        earlier = self._corrections.get(leg["tradeLegId"], {})
        self._corrections[leg["tradeLegId"]] = {**mistake.correction(leg), **earlier}
        return self._edit("mistype", leg, mistake.changes, f"Edited {_name(leg)} and {mistake.description}.")

    def fix(self, leg_id: int | None = None) -> Action:
        """Undo a leg's mistakes, or give a copy a leg code of its own."""
        known = [known for known in self._corrections if known in self._book and leg_id in (None, known)]
        if not known:
            raise NothingToDoError("The desk knows of no mistake to fix.")
        leg = self._book.leg(self._random.choice(known))
        changes = self._corrections.pop(leg["tradeLegId"])
        return self._edit("fix", leg, changes, f"Corrected {' and '.join(changes)} on {_name(leg)}.")

    def delete(self, leg_id: int | None = None) -> Action:
        """Delete a leg, which may be a mistyped one or a copy."""
        leg = self._book.leg(self._recent_ids()[0] if leg_id is None else leg_id)
        self._book.delete(leg["tradeLegId"])
        return Action(name="delete", sentence=f"Deleted {_name(leg)}.", leg_ids=(leg["tradeLegId"],))

    def change_client_id(self, name: str | None = None) -> Action:
        """Give a client a new Ebury id. Its legs are in the action's ids, though none is edited."""
        clients = {entry.name for entry in self._book.counterparties() if entry.type == "Client"}
        rows = self._book.updated_between()
        trading = sorted(clients & {row.counterparty for row in rows})
        if not (name or trading):
            raise NothingToDoError("No client has a leg.")
        name, new_id = name or self._random.choice(trading), f"EBPCLI{self._random.randrange(10**6, 10**7)}"
        self._book.set_counterparty_id(name, new_id)
        return Action(
            name="change_client_id",
            sentence=f"Changed the Ebury id of {name} to {new_id}.",
            leg_ids=tuple(row.leg_id for row in rows if row.counterparty == name),
        )

    def _pick(self, leg_id: int | None, *, having: str = "tradeLegId") -> Leg:
        if leg_id is not None:
            return self._book.leg(leg_id)
        today = str(self._book.wall_time().date())
        for leg in map(self._book.leg, self._recent_ids()):
            sound = leg["tradeLegId"] not in self._corrections and not _shows_a_mistake(leg)
            live = (value_at(leg, "instrument.expiryDate") or "") >= today
            if sound and live and value_at(leg, having) and leg.get("originatingAction") not in _CLOSED:
                return leg
        raise NothingToDoError("The book has no open leg that this can be done to.")

    def _recent_ids(self) -> list[int]:
        recent = self._book.leg_ids()[-_RECENT_LEGS:]
        if not recent:
            raise NothingToDoError("The book has no legs.")
        self._random.shuffle(recent)
        return recent

    def _edit(self, name: str, leg: Leg, changes: Changes, sentence: str) -> Action:
        self._book.edit(leg["tradeLegId"], changes)
        return Action(name=name, sentence=sentence, leg_ids=(leg["tradeLegId"],))


def _shows_a_mistake(leg: Leg) -> bool:
    return any(mistake.correction(leg) == mistake.changes for mistake in MISTAKES.values())


def _name(leg: Leg) -> str:
    code = leg.get("tradeLegCode")
    return f"leg {leg['tradeLegId']} ({code})" if code else f"leg {leg['tradeLegId']}"
