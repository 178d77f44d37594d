"""A dlt pipeline with a custom destination, tuned as its performance guide advises, with its resource state."""

import dlt
import job

dlt.config["data_writer.disable_compression"] = True
dlt.config["data_writer.buffer_max_items"] = 20_000
producer = job.confluent_producer()


@dlt.resource(write_disposition="append", max_table_nesting=0)
def legs():
    state = dlt.current.resource_state().setdefault("legs", {})
    for page in job.pages(state.get, state.__setitem__):
        yield [{"topic": topic, "key": key, "value": value.decode()} for topic, key, value in page]


@dlt.destination(batch_size=10_000, loader_file_format="typed-jsonl", naming_convention="direct")
def kafka(items, table):
    for item in items:
        producer.produce(item["topic"], item["value"], item["key"])
    producer.flush()


dlt.pipeline("ice", destination=kafka, pipelines_dir="pipelines").run(legs)
