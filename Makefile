SUITABLE := import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15))
PYTHON ?= $(shell for p in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$p -c '$(SUITABLE)' 2>/dev/null && echo $$p && break; done)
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
	$(BIN)/python -m benchmarks.crowding
	$(BIN)/python -m benchmarks.disk
	$(BIN)/python -m benchmarks.features
	$(BIN)/python -m benchmarks.importing
	$(BIN)/python -m benchmarks.lessons
	$(if $(DATA),$(BIN)/python -m benchmarks.own_data "$(DATA)" && $(BIN)/python -m benchmarks.finding "$(DATA)",@echo "Give DATA=folder to measure reading too.")

$(BIN)/python:
	$(if $(PYTHON),,$(error Install Python 3.11 to 3.14 from python.org, and try again))
	$(PYTHON) -m venv .venv

.venv/app-installed: requirements.txt pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --editable .
	touch $@

.venv/dev-installed: requirements.txt pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --editable ".[dev]"
	touch $@ .venv/app-installed
