"""Adapters for local files: a folder of JSON Lines in place of Kafka, and directories in CSV."""
