"""Metrics and health endpoints, for every long-running command."""
