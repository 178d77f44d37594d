"""Gets messages from a database transaction to a topic, in order, whatever crashes in between."""
