PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint bench

run: .venv/app-installed
	$(BIN)/digit-lab

test: .venv/dev-installed
	$(BIN)/pytest

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# DATA is the folder of real handwriting that docs/figures.md describes.
bench: .venv/dev-installed
	$(BIN)/python -m benchmarks.training
	$(BIN)/python -m benchmarks.page
	$(BIN)/python -m benchmarks.memory
	$(BIN)/python -m benchmarks.classroom
	$(if $(DATA),$(BIN)/python -m benchmarks.reading "$(DATA)",@echo "Give DATA=folder to measure reading too.")

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/app-installed: requirements.txt pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --editable .
	touch $@

.venv/dev-installed: requirements.txt pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --editable ".[dev]"
	touch $@ .venv/app-installed
