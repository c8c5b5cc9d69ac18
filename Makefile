PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --constraint constraints.txt
# More flags for `make bench` and `make test`, such as ARGS="-k gensim".
ARGS ?=
# Many images set this, and then each of the tests' child processes would compile the package anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: setup bench test test-quick lint constraints

setup: $(VENV)/.installed

# The C tool is compiled for this very CPU, so it never comes from pip's cache. Without it the rest still runs.
$(VENV)/.installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(None if (3, 11) <= sys.version_info < (3, 14) else "Python 3.11 to 3.13 is needed: make PYTHON=python3.13 ...")'
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) --editable '.[dev,spark]'
	$(INSTALL) tensorflow || echo "TensorFlow could not be installed, so it will be skipped."
	$(INSTALL) --no-cache-dir word2vec || echo "The C tool was not built, so originalc will be skipped."
	touch $@

bench: setup
	$(BIN)/pytest --rounds 1 $(ARGS)

test: setup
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
