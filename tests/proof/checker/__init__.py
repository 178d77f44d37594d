"""Judges a history against the feed's guarantees. It imports nothing of the engine."""

from tests.proof.checker.history import History, LegState, Record, Recorder
from tests.proof.checker.offences import Kind, Offence
from tests.proof.checker.verdict import Verdict, judge

__all__ = ["History", "Kind", "LegState", "Offence", "Record", "Recorder", "Verdict", "judge"]
