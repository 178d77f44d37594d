"""Transaction reporting, wired from settings."""
