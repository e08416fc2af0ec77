PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench

demo: .venv/ready
	$(BIN)/certify check examples/grid.uai

test: .venv/ready
	$(BIN)/pytest -q -n 2

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/ready
	$(BIN)/python -m benchmarks

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
# PGMax declares TensorFlow and Jupyter as dependencies, but needs only jax and numba.
	$(BIN)/pip install --quiet --no-deps pgmax==0.6.1
	touch $@
