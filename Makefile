PYTHON ?= python3
BIN := .venv/bin
# The tests run side by side on small tables, where more threads only cost time.
ONE_THREAD := POLARS_MAX_THREADS=1 OPENBLAS_NUM_THREADS=1
# pip does not compile an editable install, and where Python may not do so either, every command starts a second late.
COMPILE := $(BIN)/python -m compileall -q src

.PHONY: demo test lint test-sqlite test-postgres bench wheels

demo: .venv/.installed
	$(BIN)/gradecast demo --serve

test: lint test-sqlite

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-sqlite: .venv/.installed-dev
	$(ONE_THREAD) $(BIN)/pytest -q -n 3 --dist worksteal

# The site's tests again, on a PostgreSQL of their own, without those that need a browser, the walk of
# every address, one that makes its own SQLite site, and most of those that spend their time on arithmetic.
test-postgres: .venv/.installed-dev
	$(ONE_THREAD) $(BIN)/python -m tests.postgres $(BIN)/python -m pytest -q -p tests.postgres tests/web \
		-k "not every_address and not with_no_server_running and (not (test_in_term or test_lesson_rounds or test_lab) or undone or pile_of_runs or once or earlier_term)"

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
	$(COMPILE)
	touch $@

.venv/.installed-%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install -q -c constraints.txt -e ".[$*]"
	$(COMPILE)
	touch $@
