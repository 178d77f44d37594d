"""A Singer SDK tap piped into a target, tuned as its performance guide advises, with its state in bookmarks."""

import json
import subprocess
import sys
from pathlib import Path

import job
from singer_sdk import Stream, Tap, Target
from singer_sdk.contrib.msgspec import MsgSpecReader, MsgSpecWriter
from singer_sdk.helpers._typing import TypeConformanceLevel
from singer_sdk.sinks import BatchSink

STATE = Path("state.json")


class Legs(Stream):
    name = "legs"
    schema = {"type": "object", "properties": {name: {"type": "string"} for name in ("topic", "key", "value")}}  # noqa: RUF012
    TYPE_CONFORMANCE_LEVEL = TypeConformanceLevel.NONE
    STATE_MSG_FREQUENCY = 10**9  # Each one repeats the whole state.

    def get_records(self, context):
        state = self.get_context_state(context).setdefault("legs", {})
        for page in job.pages(state.get, state.__setitem__):
            for topic, key, value in page:
                yield {"topic": topic, "key": key, "value": value.decode()}


class TapIce(Tap):
    name = "tap-ice"
    message_writer_class = MsgSpecWriter

    def discover_streams(self):
        return [Legs(self)]


class KafkaSink(BatchSink):
    def setup(self):
        self.producer = job.confluent_producer()

    def process_batch(self, context):
        for record in context["records"]:
            self.producer.produce(record["topic"], record["value"], record["key"])
        self.producer.flush()


class TargetKafka(Target):
    name = "target-kafka"
    default_sink_class = KafkaSink
    message_reader_class = MsgSpecReader


if "tap" in sys.argv:
    TapIce(config={}, state=json.loads(STATE.read_text()) if STATE.exists() else None).sync_all()
elif "target" in sys.argv:
    TargetKafka(config={"validate_records": False}).listen()
else:
    me = [sys.executable, *sys.argv]
    with subprocess.Popen([*me, "tap"], stdout=subprocess.PIPE) as tap:
        states = subprocess.run([*me, "target"], stdin=tap.stdout, stdout=subprocess.PIPE, check=True).stdout
    STATE.write_bytes(states.splitlines()[-1])
    sys.exit(tap.returncode)
