"""A plain script on kafka-python's defaults. It keeps no state."""

import job
from kafka import KafkaProducer

producer = KafkaProducer(bootstrap_servers=job.SERVERS)
for page in job.pages(None, None):
    for topic, key, value in page:
        producer.send(topic, value, key.encode())
producer.flush()
producer.close()
