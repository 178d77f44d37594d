# Every target sets up what it needs in .venv. `make PYTHON=/path/to/python ...` chooses the interpreter.
PYTHON ?= $(shell for python in python3 python3.14 python3.13 python3.12 python3.11 python; do \
	$$python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$python && break; done)
BIN := .venv/bin

.PHONY: demo test soak bench lint services services-down

demo: .venv/installed-service $(addprefix .venv/installed-,$(filter treasury regulatory,$(CONTEXT)))
	$(BIN)/dfo demo $(CONTEXT)

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses 3 --dist loadfile $(ARGS)

soak: .venv/installed-dev
	$(BIN)/python -m tests.proof.simulation --seeds 10000
	$(BIN)/python -m tests.proof.regulatory.market_open
	$(BIN)/python -m tests.proof.campaign --kills 200

bench: .venv/installed-dev .cache/peers/installed
	$(BIN)/python -m benchmarks.backfill
	$(BIN)/python -m benchmarks.commands
	$(BIN)/python -m benchmarks.translate
	$(BIN)/python -m benchmarks.treasury
	$(BIN)/python -m benchmarks.regulatory

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

services: .venv/installed-dev
	@$(BIN)/python -m tools.services up

services-down: .venv/installed-dev
	@$(BIN)/python -m tools.services down

$(BIN)/pip:
	$(or $(PYTHON),$(error Python 3.11 or later is needed. Install it, or name it with PYTHON=...)) -m venv .venv

.venv/installed-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[$*]'
	@touch $@

# The alternatives need other versions of some libraries, so they have an environment of their own.
.cache/peers/installed: benchmarks/peers/requirements.txt | $(BIN)/pip
	$(BIN)/python -m venv .cache/peers
	.cache/peers/bin/pip install --quiet --disable-pip-version-check -r $< -e .
	@touch $@
