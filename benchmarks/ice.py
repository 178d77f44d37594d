"""Serves a sandbox book in a process of its own, until its input closes: `ice.py LEGS SEED LATENCY`."""

import json
import sys

from dfo_sandbox.ice import IceServer, Quirks, generate_book

if __name__ == "__main__":
    legs, seed, latency = int(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3])
    book = generate_book(legs, seed=seed, mistakes=0.01, zone="Europe/London")
    with IceServer(book, quirks=Quirks(latency_seconds=latency), log_size=1) as server:
        print(json.dumps(server.variables), flush=True)
        sys.stdin.read()
