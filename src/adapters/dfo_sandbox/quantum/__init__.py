"""A stand-in for Quantum, which imports the placeholder layout's files from a folder."""

from dfo_sandbox.quantum.importer import Quantum, Rejection, Stored

__all__ = ["Quantum", "Rejection", "Stored"]
