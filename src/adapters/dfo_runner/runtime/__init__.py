"""Runs every long-lived command: one `Service`, its tasks, and the threads and processes that they use."""
