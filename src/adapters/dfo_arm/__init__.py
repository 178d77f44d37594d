"""Transaction reporting's outside systems: ISO 20022 messages, an ARM over HTTP, and reference data over HTTP."""
