BIN := .venv/bin
PYTHON ?= $(or $(wildcard $(BIN)/python),python3)
# More flags for `make bench` and `make test`, such as ARGS="-k gensim".
ARGS ?=
# Many images set this, and then each of the tests' child processes would compile the package anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: setup setup-pytorch bench test test-more test-all test-quick lint constraints supported-python

setup: supported-python
	@$(PYTHON) scripts/set_up everything

setup-pytorch: supported-python
	@$(PYTHON) scripts/set_up pytorch

# Two short races, and one report of both. Flags in ARGS take their place.
bench: supported-python
	@$(PYTHON) scripts/set_up frameworks $(if $(ARGS),,--first-look)
	@$(BIN)/pytest -qq -o console_output_style=classic --rounds 2 $(or $(ARGS),--settings sg-hs --epochs 2)
	@$(if $(ARGS),,$(BIN)/w2vbench report persistent --output persistent/report.html)

# It trains with gensim, the C tool and simd alone.
test: setup
	$(BIN)/pytest tests -n auto --maxprocesses 4 --dist loadfile -m "not (heavy or measuring or extended)" $(ARGS)

# The rest: the JVM, TensorFlow, Triton, the wheel, the browser and the long scenarios, and then the tests of measuring.
test-more: setup
	$(BIN)/pytest tests -n auto --maxprocesses 4 --dist loadfile -m "heavy and not (measuring or extended)" $(ARGS)
	$(BIN)/pytest tests -m "measuring and not extended" $(ARGS)

test-all: setup
	$(BIN)/pytest tests -n auto --maxprocesses 4 --dist loadfile $(ARGS)

# The one to run while editing. It needs no JVM and no TensorFlow.
test-quick: setup
	$(BIN)/pytest tests -n auto --maxprocesses 4 --dist loadfile -m "not slow" $(ARGS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Pin every extra, keeping the pins that are there; ARGS=--upgrade renews them. They must suit the oldest Python.
constraints: setup
	$(BIN)/uv pip compile pyproject.toml --all-extras --python-version 3.11 --python-platform linux --quiet \
		--no-annotate --custom-compile-command "make constraints" --output-file constraints.txt $(ARGS)

supported-python:
	@$(PYTHON) -c 'import sys; sys.exit(None if (3, 11) <= sys.version_info < (3, 14) else "Python 3.11 to 3.13 is needed: make PYTHON=python3.13 ...")'
