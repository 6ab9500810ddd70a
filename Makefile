PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-postgres bench wheels

demo: .venv/.installed
	$(BIN)/gradecast demo --serve

test: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -q -n 2

# The site's tests again, on a PostgreSQL of their own, without those that need a browser.
test-postgres: .venv/.installed-dev
	$(BIN)/python -m tests.postgres $(BIN)/python -m pytest -q -n 2 -p tests.postgres tests/web

# DATA is the folder of public data that docs/figures.md describes. ONLY names some of the benchmarks.
bench: .venv/.installed-bench .venv/.installed-bench-nets
	$(BIN)/python -m benchmarks --data "$(DATA)" $(ONLY)

# All that a machine without the internet needs, if it has the same system and Python as this one.
wheels: | $(BIN)/python
	$(BIN)/python -m pip wheel -q -c constraints.txt -w dist/wheels ".[postgres,cluster]"

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install -q -c constraints.txt -e .
	touch $@

.venv/.installed-%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install -q -c constraints.txt -e ".[$*]"
	touch $@
