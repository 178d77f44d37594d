"""Mail to support, and the report that goes with it."""
