"""Tests what we assume of ICE, the topics and the database. Nothing here writes."""
