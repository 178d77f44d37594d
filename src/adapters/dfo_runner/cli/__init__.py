"""The `dfo` command: what every context's commands share. The wiring never imports it."""
