"""A tuned script on confluent-kafka. It keeps no state."""

import job

producer = job.confluent_producer()
for page in job.pages(None, None):
    for topic, key, value in page:
        producer.produce(topic, value, key)
    producer.poll(0)
producer.flush()
