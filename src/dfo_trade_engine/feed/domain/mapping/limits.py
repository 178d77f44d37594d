"""Limits on one leg, each far above anything real. A leg past one of them is a failure."""

MAX_EVENT_BYTES = 1_000_000
MAX_NESTING = 20
MAX_NUMBER_DIGITS = 60
"""Counted on either side of the decimal point, with the number written out in full."""
MAX_NAME_LENGTH = 500
MAX_VIOLATIONS = 100
"""Keeps a failure small enough to publish. Any others are reported once these are fixed."""
