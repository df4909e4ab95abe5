# Each target sets up what it needs in .venv. To choose the interpreter: make demo PYTHON=python3.12

PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: demo test lint kafka

demo: .venv/base.stamp
	@$(BIN)/toxsieve demo $(if $(FILE),"$(FILE)")

test: .venv/full.stamp
	$(BIN)/pytest $(ARGS)

lint: .venv/full.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

kafka: .venv/dev.stamp
	@$(BIN)/python -m tests.support.kafka $(ARGS)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || { \
		echo "toxsieve needs Python 3.11 or newer, and '$(PYTHON)' is older or missing." \
			"Name another: make $(MAKECMDGOALS) PYTHON=python3.12" >&2; exit 1; }
	$(PYTHON) -m venv .venv

.venv/base.stamp: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing toxsieve into .venv"
	@$(INSTALL) -e .
	@touch $@

.venv/dev.stamp: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing toxsieve and the development tools into .venv"
	@$(INSTALL) -e '.[dev]'
	@touch $@ .venv/base.stamp

.venv/full.stamp: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing toxsieve, the trainer and the development tools into .venv (several GB)"
	@$(INSTALL) -e '.[train,dev]'
	@touch $@ .venv/dev.stamp .venv/base.stamp
