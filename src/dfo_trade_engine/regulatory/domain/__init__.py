"""The rules of reporting, as functions of plain values. Start at `lifecycle.py`."""
