"""Apache Kafka through kafka-python. Only `settings` can be imported without it."""
