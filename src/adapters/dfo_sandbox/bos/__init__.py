"""A stand-in for BOS: its tables, their change events, and the instruments that it serialises from them."""

from dfo_sandbox.bos.database import Change, Database
from dfo_sandbox.bos.office import SERIALISED, Bos
from dfo_sandbox.bos.reporting import differences, instruments, sums

__all__ = ["SERIALISED", "Bos", "Change", "Database", "differences", "instruments", "sums"]
