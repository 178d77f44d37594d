"""Reads a running service's endpoints."""

import json

import httpx
from prometheus_client.parser import text_string_to_metric_families

CLIENT = httpx.Client(trust_env=False)


def scrape(url):
    families = text_string_to_metric_families(CLIENT.get(f"{url}/metrics").text)
    return {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}


def probes(url):
    return [CLIENT.get(f"{url}/{name}").status_code for name in ("livez", "readyz")]


def url_of(running):
    running.wait_for("Metrics are at")
    return next(line["url"] for line in map(json.loads, running.stderr.read_text().splitlines()) if "url" in line)
