"""The feed's business rules, as functions of plain values."""
