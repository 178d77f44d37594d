"""From one raw leg to Ebury's terms, or to all that is wrong with it. Start at `mapper.py`."""
