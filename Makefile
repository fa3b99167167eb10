PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
LOWEST := .venv-lowest
LOWEST_BIN := $(LOWEST)/$(notdir $(BIN))
CORE_TESTS := tests/support tests/data/test_files.py tests/data/test_read.py tests/data/test_seen.py \
	tests/designs/test_designs.py tests/inference/test_likelihood.py tests/api/test_fit.py \
	tests/api/test_folder.py tests/api/test_released_runs.py tests/api/test_workers.py

.PHONY: demo docs test test-lowest lint benchmark

demo: $(VENV)/.has-demo
	$(BIN)/sociallearn demo --out demo --overwrite

# The manual as a site, in site/. A broken link fails it.
docs: $(VENV)/.has-docs
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env --conf-dir docs . site

test: $(VENV)/.has-test
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadgroup

# The core tests on the lowest versions that pyproject.toml allows, in an environment of their own.
test-lowest:
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST_BIN)/python -m pip install --quiet uv
	$(LOWEST_BIN)/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct \
		--only-binary :all: --requirements pyproject.toml --extra spss
	$(LOWEST_BIN)/uv pip install --quiet --python $(LOWEST) hypothesis mpmath openpyxl pytest pytest-xdist
	$(LOWEST_BIN)/uv pip install --quiet --python $(LOWEST) --no-deps --editable .
	NUMBA_CACHE_DIR=$(LOWEST)/cache $(LOWEST_BIN)/pytest -q -p no:cacheprovider $(CORE_TESTS)

lint: $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmark: $(VENV)/.has-test
	$(BIN)/python -m pip install --quiet -r benchmarks/requirements.txt
	$(BIN)/python -m benchmarks.gradient

$(VENV)/pyvenv.cfg:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-%: pyproject.toml | $(VENV)/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --no-compile --editable ".$(if $(filter demo,$*),,[$*])"
	touch $@
