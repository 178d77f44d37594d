"""What the treasury systems store."""
