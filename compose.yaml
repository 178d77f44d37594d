# Kafka and Postgres for people who would rather use Docker than `make services`:
#
#   docker compose up --detach
#   export DFO_TEST_KAFKA=127.0.0.1:9092 DFO_TEST_POSTGRES=postgresql://postgres@127.0.0.1:5432/postgres
services:
  kafka:
    # The image's defaults are one KRaft node that advertises localhost:9092.
    image: apache/kafka:4.4.0
    ports: ["127.0.0.1:9092:9092"]
  postgres:
    image: postgres:15
    ports: ["127.0.0.1:5432:5432"]
    environment:
      POSTGRES_HOST_AUTH_METHOD: trust
