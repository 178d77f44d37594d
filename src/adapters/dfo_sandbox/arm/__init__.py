"""A stand-in for an Approved Reporting Mechanism, and for the reference data of the sandbox's book."""

from dfo_sandbox.arm.references import FIRM_LEI, invent_reference
from dfo_sandbox.arm.register import Register
from dfo_sandbox.arm.server import ArmServer, Faults

__all__ = ["FIRM_LEI", "ArmServer", "Faults", "Register", "invent_reference"]
