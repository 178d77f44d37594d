"""Writing that outlasts a power cut."""

import os
from pathlib import Path


def sync_entries(folder: Path) -> None:
    """Make the names in a folder as durable as the content of its files. Windows cannot open a folder to do so."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
