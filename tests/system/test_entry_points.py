"""Every command of `make soak` and `make bench` runs to its end, as the Makefile's short form gives it.

Each checks its own results, and fails if they are wrong. Nothing here depends on a time.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tools.services import PgBouncer, Postgres

ROOT = Path(__file__).parents[2]
PATIENCE_SECONDS = 600

SOAKS = {
    "tests.proof.simulation": ["40 seeds in", "of which 0 failed", "judged: active events"],
    "tests.proof.regulatory.market_open": ["1,000 trades", "live=1000"],
    "pytest": [" passed"],
    "tests.proof.campaign": ["Seed 0 passed", "of which 0 failed", "judged: active events"],
}
BENCHMARKS = {
    "benchmarks.backfill": ["| speed of dfo |", "| dfo |", "| 1.00x |", "| dfo, confluent producer |"],
    "benchmarks.commands": ["`map_leg`:", "answering in 100 ms:", "| `dfo` | 300 legs |", "| `republish` |"],
    "benchmarks.translate": ["| 297, kafka-python |", "| 297, confluent |"],
    "benchmarks.treasury": ["| 200, 0 parked, confluent |", "| 200, 50 parked, confluent |"],
    "benchmarks.regulatory": ["| trickle p99, ms |", "| 200, in files of 1,000 |"],
}
NARROWED = {
    # The peers need an environment of their own.
    "benchmarks.backfill": ["--only", "dfo", "dfo, confluent producer"],
    # tests/proof/test_campaign.py plays a round with every kind of fault.
    "tests.proof.campaign": ["--kills", "0"],
    # The other choices run the same code of the benchmark.
    "benchmarks.treasury": ["--producers", "confluent"],
    "benchmarks.regulatory": ["--file-sizes", "1000"],
}


def commands_of(target, *, short):
    """Return the module and the arguments of each command that the target would run."""
    installed = ["--assume-old=.venv/installed-dev", "--assume-old=.cache/peers/installed"]
    make = ["make", "--dry-run", "--no-print-directory", *installed, target, f"SHORT={int(short)}"]
    recipe = subprocess.check_output(make, cwd=ROOT, env=os.environ | {"MAKEFLAGS": ""}, text=True)
    commands = [shlex.split(line) for line in recipe.splitlines()]
    assert all(command[:2] == [".venv/bin/python", "-m"] for command in commands), recipe
    return [(module, arguments) for _, _, module, *arguments in commands]


def run_short(target, module, **variables):
    arguments = dict(commands_of(target, short=True))[module] + NARROWED.get(module, [])
    done = subprocess.run(
        [sys.executable, "-m", module, *arguments],
        cwd=ROOT,
        env=os.environ | variables,
        capture_output=True,
        encoding="utf-8",
        timeout=PATIENCE_SECONDS,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("short", [True, False])
@pytest.mark.parametrize(("target", "tested"), [("soak", SOAKS), ("bench", BENCHMARKS)])
def test_each_command_of_a_target_is_tested_here(target, tested, short):
    assert [module for module, _ in commands_of(target, short=short)] == list(tested)


def test_no_other_target_has_an_entry_point():
    modules = set(re.findall(r"python -m ([\w.]+)", (ROOT / "Makefile").read_text(encoding="utf-8")))

    # Other tests run the two tools.
    assert modules - {"venv", "tools.reference", "tools.services"} == {*SOAKS, *BENCHMARKS}


@pytest.mark.parametrize("module", SOAKS)
def test_a_soak_runs_to_its_end(module, request, start_service):
    if module == "tests.proof.campaign":
        # It starts servers of its own. Asking for them first skips the test on a machine that cannot.
        request.getfixturevalue("local_kafka")
        start_service(PgBouncer(start_service(Postgres())))

    printed = run_short("soak", module)

    assert [text for text in SOAKS[module] if text not in printed] == [], printed


@pytest.mark.parametrize("module", BENCHMARKS)
def test_a_benchmark_runs_to_its_end(module, kafka_servers, postgres_server_url):
    printed = run_short("bench", module, DFO_TEST_KAFKA=kafka_servers, DFO_TEST_POSTGRES=postgres_server_url)

    assert [text for text in BENCHMARKS[module] if text not in printed] == [], printed
