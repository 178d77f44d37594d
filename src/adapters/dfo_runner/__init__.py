"""The composition root: settings, wiring and the `dfo` command. No other package imports it."""
