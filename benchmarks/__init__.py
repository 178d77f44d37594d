"""Measurements on real Kafka and Postgres. docs/design/performance.md gives the method and the figures."""
