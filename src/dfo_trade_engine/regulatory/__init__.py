"""MiFID II transaction reporting. Start at `lifecycle.py`, then `intake.py` and `sender.py`."""
