"""The treasury systems, wired from settings."""
