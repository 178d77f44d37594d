"""What Quantum, the treasury management system, is told."""
