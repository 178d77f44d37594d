"""In-memory ports, builders and the ports' contract suites."""
