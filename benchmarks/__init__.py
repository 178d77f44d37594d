"""Measurements on real Kafka and Postgres. docs/performance.md gives the method and the figures."""
