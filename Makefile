PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint benchmarks weights

demo: .venv/has-all
	$(BIN)/tailcast demo

test: .venv/has-dev
	$(BIN)/pytest -n auto

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# These two run on our SciPy and pandas, but ask for older ones.
benchmarks: .venv/has-benchmarks
	$(BIN)/python -m pip install --quiet --no-deps ssalib statsforecast
	$(BIN)/python -m benchmarks $(ONLY)

weights: .venv/has-pretraining
	$(BIN)/python -m pretraining

# One stamp for each extra that is installed.
.venv/has-%: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
