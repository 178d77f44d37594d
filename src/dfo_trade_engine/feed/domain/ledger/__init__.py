"""From mapped legs to events, given what was published before. Start at `decisions.py`."""
