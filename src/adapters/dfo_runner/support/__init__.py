"""Support's commands, wired from settings."""
