# Everything is installed into $(VENV); nothing else on the machine changes.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check
NPM := cd frontend && PATH="$(abspath $(BIN)):$$PATH" npm
# Installing builds the page, so a change to it calls for installing again.
INPUTS := pyproject.toml constraints.txt frontend/index.html frontend/package-lock.json \
	$(shell find frontend/src -type f ! -name messages.ts)

.PHONY: run test lint benchmark wheel schema scenes gallery constraints

run: $(VENV)/.app
	$(BIN)/scenescope serve $(ARGS)

test: $(VENV)/.dev frontend/node_modules/.package-lock.json
	$(BIN)/python -m pytest $(ARGS)

lint: $(VENV)/.dev frontend/node_modules/.package-lock.json
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(NPM) run check

benchmark: $(VENV)/.dev
	$(BIN)/python -m benchmarks $(wildcard ../shared) $(ARGS)

wheel: $(VENV)/.dev
	$(BIN)/python -m build --wheel

schema: $(VENV)/.app
	$(BIN)/python -c 'from scenescope.formats.scene_schema import print_schema; print_schema()' > docs/scene.schema.json

scenes: $(VENV)/.app
	$(BIN)/python -m scenescope.builtin

gallery: $(VENV)/.app
	$(BIN)/python docs/images/gallery.py

# Pins the newest of everything. Use the oldest Python that is supported.
constraints:
	$(PYTHON) -m venv --clear build/constraints
	build/constraints/bin/pip install --quiet --editable '.[dev]'
	build/constraints/bin/pip freeze --exclude-editable > constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV) || { rm -f $@; exit 1; }

$(VENV)/.app: $(INPUTS) | $(BIN)/python
	@echo "Installing Scenescope into $(VENV), which takes a minute or two the first time."
	$(INSTALL) --constraint constraints.txt --editable .
	touch $@

$(VENV)/.dev: $(INPUTS) | $(BIN)/python
	$(INSTALL) --constraint constraints.txt --editable '.[dev]'
	touch $(VENV)/.app $@

frontend/node_modules/.package-lock.json: frontend/package-lock.json | $(VENV)/.dev
	$(NPM) ci --no-audit --no-fund
