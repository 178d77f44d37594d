"""The commands of each context. `registry.py` names them, and imports only the one that is run."""
