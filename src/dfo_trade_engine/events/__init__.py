"""The published events: records, their codec and their JSON Schemas."""
