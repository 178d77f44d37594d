"""The status and the alerts of every stream."""
