# Every target sets up what it needs in .venv. `make PYTHON=/path/to/python ...` chooses the interpreter.
# `make soak SHORT=1` and `make bench SHORT=1` run everything at a small size, to show that it works.
BIN := .venv/bin
NEW_ENOUGH := import sys; sys.exit(sys.version_info < (3, 15))
PYTHON ?= python3 python3.15 python
python = $(shell for each in $(PYTHON); do $$each -c '$(NEW_ENOUGH)' 2>/dev/null && echo $$each && break; done)
if_short = $(if $(filter-out 0,$(SHORT)),$1,$2)

.PHONY: demo test soak bench lint reference services services-down unusable-venv

demo: .venv/installed-service $(addprefix .venv/installed-,$(filter treasury regulatory,$(CONTEXT)))
	$(BIN)/dfo demo $(CONTEXT)

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses 3 --dist loadfile $(ARGS)

# tests/system/test_entry_points.py runs the short form of each command of these two targets.
soak: .venv/installed-dev
	$(BIN)/python -m tests.proof.simulation --seeds $(call if_short,40,10000)
	$(BIN)/python -m tests.proof.regulatory.market_open $(call if_short,1000)
	$(BIN)/python -m pytest --numprocesses 2 -m hypothesis --hypothesis-profile=soak $(call if_short,tests/properties/test_codec_properties.py)
	$(BIN)/python -m tests.proof.campaign --kills $(call if_short,3,200)

bench: .venv/installed-dev .cache/peers/installed
	$(BIN)/python -m benchmarks.backfill $(call if_short,--legs 300 --rounds 1)
	$(BIN)/python -m benchmarks.commands $(call if_short,300 --mapped 300 --slow 300 --repeats 1)
	$(BIN)/python -m benchmarks.translate $(call if_short,300 --rounds 1)
	$(BIN)/python -m benchmarks.treasury $(call if_short,200 --parked 50 --rounds 1)
	$(BIN)/python -m benchmarks.regulatory $(call if_short,200 --trickle 20 --rounds 1)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

reference: .venv/installed-dev
	$(BIN)/python -m tools.reference

services: .venv/installed-dev
	@$(BIN)/python -m tools.services up

services-down: .venv/installed-dev
	@$(BIN)/python -m tools.services down

# A .venv that is broken, or of an older Python, is made again.
.venv/pyvenv.cfg: $(shell $(BIN)/python -c 'import pip; $(NEW_ENOUGH)' 2>/dev/null || echo unusable-venv)
	$(or $(python),$(error Python 3.15 or later is needed. Install it, or name it with PYTHON=...)) -m venv --clear .venv

.venv/installed-%: pyproject.toml constraints.txt .venv/pyvenv.cfg
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[$*]'
	@touch $@

# The alternatives have an environment of their own, so that their libraries do not slow or alter the product.
# dlt works on Python 3.15, but does not declare it.
.cache/peers/installed: benchmarks/peers/requirements.txt pyproject.toml .venv/pyvenv.cfg
	$(BIN)/python -m venv --clear .cache/peers
	.cache/peers/bin/pip install --quiet --disable-pip-version-check --ignore-requires-python -r $< -e .
	@touch $@
