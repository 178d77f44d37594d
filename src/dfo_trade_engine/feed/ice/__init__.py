"""Finds and fetches legs from an ICE that may cut replies short, refuse ids or leave them out."""
