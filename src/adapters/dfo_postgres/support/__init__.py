"""Support's read-only view of the feed, and what it stores: snoozes, and who was mailed what."""
