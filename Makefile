# `make run` and `make test` set up .venv themselves. They need Python 3.11 or later: make run PYTHON=python3.12
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
COMPILE ?= --compile-bytecode
# uv installs the dependencies in a fraction of pip's time. Like pip here, it trusts the system's certificates.
INSTALL ?= $(BIN)/uv pip install --system-certs $(COMPILE) --python $(BIN)/python

.PHONY: run test test-serving test-label-studio walkthroughs lint docs

run: $(VENV)/.run
	$(BIN)/corrpipe run

test: $(VENV)/.dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder $(ARGS)

# Serves a plugin's model in the environment that MLflow builds by default. It needs pyenv and a package index.
test-serving: $(VENV)/.dev
	CORRPIPE_BUILD_ENV=1 $(BIN)/pytest tests/test_packaging.py -k default_environment

# Takes a review through a real Label Studio, and rewrites the exports that the tests read. It needs a package index.
STUDIO ?= /tmp/corrpipe-label-studio
test-label-studio: $(VENV)/.dev $(STUDIO)/bin/label-studio
	$(BIN)/python tests/review/label_studio/round_trip.py $(STUDIO)

$(STUDIO)/bin/label-studio: | $(BIN)/uv
	$(PYTHON) -m venv $(STUDIO)
	$(BIN)/uv pip install --system-certs --python $(STUDIO)/bin/python label-studio

# Rewrites the output that the README and the walk-throughs show, from real runs.
walkthroughs: $(VENV)/.dev
	CORRPIPE_REWRITE=1 $(BIN)/pytest tests/cli/test_walkthroughs.py

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The manual as a site, in build/docs. It starts afresh each time, so that no broken link goes unreported.
docs: $(VENV)/.dev
	@mkdir -p build
	$(BIN)/typer corrpipe.cli.app utils docs --name corrpipe --output build/help.md
	@sed -n '/^## /,$$p' build/help.md | sed 's/^## /# /' >build/options.md
	$(BIN)/sphinx-build --conf-dir docs --fresh-env --fail-on-warning --quiet . build/docs
	@cp build/docs/README.html build/docs/index.html
	@echo "Open build/docs/index.html"

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "corrpipe needs Python 3.11 or later: set PYTHON")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv

$(VENV)/.run: pyproject.toml | $(BIN)/uv
	$(INSTALL) --editable .
	@touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/uv
	$(INSTALL) --editable '.[dev]'
	@touch $@
