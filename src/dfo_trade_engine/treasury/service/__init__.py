"""The treasury service: decides what Quantum is told, by whom and in what order.

Each input becomes a `Claim`. `choosing` picks the claims that count, and `booking` takes them through the gate.
"""
