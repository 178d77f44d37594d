"""A stand-in for ICE: a book of legs, a desk that edits it, an HTTP server, and an oracle."""

from dfo_sandbox.ice.book import Book, Counterparty
from dfo_sandbox.ice.desk import Action, Desk, NothingToDoError
from dfo_sandbox.ice.history import fill_book, generate_book
from dfo_sandbox.ice.mistakes import MISTAKES
from dfo_sandbox.ice.oracle.comparison import differences
from dfo_sandbox.ice.oracle.expectation import Expectation, expect
from dfo_sandbox.ice.products import PRODUCTS
from dfo_sandbox.ice.quirks import Quirks
from dfo_sandbox.ice.replies import Reply
from dfo_sandbox.ice.server import IceServer, Request

__all__ = [
    "MISTAKES",
    "PRODUCTS",
    "Action",
    "Book",
    "Counterparty",
    "Desk",
    "Expectation",
    "IceServer",
    "NothingToDoError",
    "Quirks",
    "Reply",
    "Request",
    "differences",
    "expect",
    "fill_book",
    "generate_book",
]
