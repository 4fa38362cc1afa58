# Every target first installs what it needs into VENV, from uv.lock. ARGS goes to its command:
#   make book ARGS="-p seed 7"      make test ARGS="-k kernels"
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.synced
SYNC := UV_PROJECT_ENVIRONMENT=$(VENV) $(BIN)/uv sync --quiet --locked --inexact --python $(BIN)/python
LOWEST := $(VENV)/lowest
SIDE_BY_SIDE := --numprocesses=auto --maxprocesses=4 --dist=worksteal

# A folder of publishers' files beside the checkout spares the downloads.
ifneq ($(wildcard ../shared/data),)
export HUBBLE_GP_DATA ?= $(CURDIR)/../shared/data
endif

.DELETE_ON_ERROR:
.PHONY: book test test-lowest test-browser validate bench lint

book: $(READY)-book
	$(BIN)/hubble-gp book --out _build $(ARGS)

test test-lowest test-browser validate: export OMP_NUM_THREADS = 1

test: $(READY)
	$(BIN)/pytest $(SIDE_BY_SIDE) $(ARGS)

# The same tests, with each dependency at its lower bound. It needs the oldest supported Python.
test-lowest: $(LOWEST).txt
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip install --quiet --python $(LOWEST) --requirement $< --editable .
	$(LOWEST)/bin/pytest $(SIDE_BY_SIDE) $(ARGS)

# Reads the book that `make book` left in _build, or the one in HUBBLE_GP_BOOK.
test-browser: $(READY)
	$(BIN)/pytest $(SIDE_BY_SIDE) -m browser tests/browser $(ARGS)

# These studies start their own workers.
validate: $(READY)
	$(BIN)/pytest -m validation $(ARGS)

bench: $(READY)-bench
	$(BIN)/python tests/benchmarks/run.py $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/uv:
	@$(PYTHON) .ci/versions.py check
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet uv

$(READY)-book: SELECTION = --no-dev
$(READY)-bench: SELECTION = --no-dev --group bench
$(READY) $(READY)-book $(READY)-bench: pyproject.toml uv.lock | $(BIN)/uv
	$(SYNC) $(SELECTION)
	@touch $@

$(LOWEST).txt: .ci/versions.py $(READY)-book
	$(BIN)/uv export --quiet --locked --no-emit-project --no-hashes --no-annotate --output-file $@.locked
	$(BIN)/python .ci/versions.py lowest <$@.locked >$@
