"""A Quix Streams source, with its state in RocksDB and a changelog topic."""

import job
from quixstreams import Application
from quixstreams.sources import Source, StatefulSource

PAGES_PER_FLUSH = 40


class IceSource(StatefulSource if job.STATEFUL else Source):
    def run(self):
        pages = job.pages(lambda key: self.state.get(key), lambda key, value: self.state.set(key, value))
        failures = job.confluent_producer()  # A source has one topic.
        for number, page in enumerate(pages, 1):
            for topic, key, value in page:
                if topic == job.UPDATES:
                    self.produce(key=key, value=value)
                else:
                    failures.produce(topic, value, key)
            if number % PAGES_PER_FLUSH == 0:
                failures.flush()
                self.flush()
        failures.flush()
        self.flush()


if __name__ == "__main__":
    app = Application(job.SERVERS, consumer_group=job.UPDATES, producer_extra_config=job.PRODUCER, loglevel="WARNING")
    app.add_source(IceSource(job.UPDATES), app.topic(job.UPDATES))
    app.run()
