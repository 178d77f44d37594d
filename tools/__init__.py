"""Development tools. Nothing here is shipped."""
