PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed

.PHONY: help install demo test lint scores

help:
	@echo "make demo     simulate a small genome, call it, and compare with what was planted"
	@echo "make test     run the tests"
	@echo "make lint     check style, types and import directions; the report's scripts need Node.js"
	@echo "make scores   measure accuracy beside the documented figures; takes ONLY=\"a b\" and BENCHMARKS=folder"
	@echo "make install  only set up $(VENV), which the others do when needed"

install: $(INSTALLED)

$(INSTALLED): pyproject.toml
	@"$(PYTHON)" -c 'import sys; sys.exit(sys.version_info < (3, 11))' || { \
		echo "seqcna needs Python 3.11 or later, and $(PYTHON) is older or missing." >&2; \
		echo "Name another one, as in: make $(MAKECMDGOALS) PYTHON=python3.12" >&2; exit 1; }
	"$(PYTHON)" -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@

demo: $(INSTALLED)
	$(BIN)/seqcna demo demo-output

test: $(INSTALLED)
	$(BIN)/python -m pytest --numprocesses auto

scores: $(INSTALLED)
	$(BIN)/python -m benchmarks.scores $(if $(BENCHMARKS),--benchmarks "$(BENCHMARKS)") $(ONLY)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npx --yes @biomejs/biome@2.6.12 ci --error-on-warnings
