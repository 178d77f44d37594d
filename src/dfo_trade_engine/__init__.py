"""Turns ICE's hand-edited FX trade legs into ordered, idempotent events."""
