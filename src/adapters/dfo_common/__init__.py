"""What several adapters need. Only `http` needs an extra."""
