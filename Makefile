# Each target sets up what it needs in .venv, at the versions in requirements.txt, or in an environment of its own.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --disable-pip-version-check --constraint requirements.txt --editable

.PHONY: run test slow notebooks peers lowest lint

run: .venv/.run
	$(BIN)/boems app $(ARGS)

test: .venv/.dev
	$(BIN)/python -m pytest --numprocesses 2 --no-loadscope-reorder $(ARGS)

slow: .venv/.dev
	$(BIN)/python -m pytest -m slow $(ARGS)

# Jupyter is no dependency of ours, so it is not pinned.
notebooks: .venv/.dev
	$(INSTALL) . ipykernel nbclient nbformat
	$(BIN)/python -m pytest -m slow tests/interfaces/test_notebooks.py $(ARGS)

peers: .venv-peers/.installed
	.venv-peers/bin/python -m pytest -m peers tests/browser/test_peers.py $(ARGS)

lowest: .venv-lowest/.installed
	.venv-lowest/bin/python -m pytest $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/.run: requirements.txt pyproject.toml | $(BIN)/pip
	$(INSTALL) .
	touch $@

.venv/.dev: requirements.txt pyproject.toml | $(BIN)/pip
	$(INSTALL) ".[cluster,dev]"
	touch $@ .venv/.run

# Other optimizers get an environment of their own. GPyOpt's pins are too old to install, and it works without them.
.venv-peers/.installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install --constraint requirements.txt --editable ".[dev]" scikit-optimize optuna matplotlib
	.venv-peers/bin/python -m pip install --no-deps GPyOpt
	touch $@

# The lowest version of each dependency that pyproject.toml admits. Only uv can ask for those.
.venv-lowest/.installed: pyproject.toml
	$(PYTHON) -m venv --clear .venv-lowest
	.venv-lowest/bin/python -m pip install --disable-pip-version-check uv
	.venv-lowest/bin/uv pip install --python .venv-lowest --resolution lowest-direct --editable ".[cluster,dev]"
	touch $@

$(BIN)/pip:
	$(PYTHON) -m venv .venv
