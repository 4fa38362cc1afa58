# Every target first makes .venv from uv.lock. ARGS goes to the target's command:
#   make book ARGS="-p seed 7"      make test ARGS="-k kernels"
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.synced
PYTEST := $(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=worksteal

# A folder of publishers' files beside the checkout spares the downloads.
ifneq ($(wildcard ../shared/data),)
export HUBBLE_GP_DATA ?= $(CURDIR)/../shared/data
endif

.PHONY: book test test-browser validate bench lint

book: $(READY)
	$(BIN)/hubble-gp book --out _build $(ARGS)

test test-browser validate: export OMP_NUM_THREADS = 1

test: $(READY)
	$(PYTEST) $(ARGS)

# Reads the book that `make book` left in _build, or the one in HUBBLE_GP_BOOK.
test-browser: $(READY)
	$(PYTEST) -m browser tests/browser $(ARGS)

# These studies start their own workers.
validate: $(READY)
	$(BIN)/pytest -m validation $(ARGS)

bench: $(READY)
	$(BIN)/python tests/benchmarks/run.py $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11, 5) or sys.exit("Python 3.11.5 or later is needed. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv

$(READY): pyproject.toml uv.lock | $(BIN)/uv
	UV_PROJECT_ENVIRONMENT=.venv $(BIN)/uv sync --quiet --locked --inexact --python $(BIN)/python
	@touch $@
