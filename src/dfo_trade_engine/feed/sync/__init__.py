"""What every use case does with the legs that it selects. Start at `sync.py`."""
