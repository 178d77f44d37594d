"""`dfo demo`: one narrator, and a story for each context. No other package imports it."""
