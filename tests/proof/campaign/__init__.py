"""Kills real processes and servers while the desk works, and has the checker judge what reached Kafka.

`processes`, `rig`, `faults` and `topics` know nothing of the feed, and serve any command that relays an outbox.
"""
