PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check
PYTEST := $(BIN)/python -m pytest --numprocesses auto --maxprocesses 6 --maxschedchunk 1

# Without bytecode, each of the many processes that the tests start would compile Podium again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test thorough screens faults bench lint messages screenshots pins

demo: $(VENV)/.installed
	$(BIN)/podium serve --demo $(ARGS)

test: $(VENV)/.installed-dev
	$(PYTEST) -m "not thorough" $(ARGS)

thorough: $(VENV)/.installed-dev
	$(PYTEST) -m thorough $(ARGS)

screens: $(VENV)/.installed-dev
	$(BIN)/python -m pytest tests/browser/test_every_screen.py $(ARGS)

faults: $(VENV)/.installed-dev
	PODIUM_RUSH=1000 $(BIN)/python -m pytest tests/services/test_faults.py --capture=no --quiet $(ARGS)

bench: $(VENV)/.installed-dev
	$(BIN)/python -m benchmarks $(ARGS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/python tests/marked_text.py
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m django makemigrations --check --dry-run --settings tests.settings

# Needs gettext.
messages: $(VENV)/.installed
	$(if $(LOCALE),,$(error Name the language, as in: make messages LOCALE=de))
	mkdir -p locale
	$(BIN)/python -m django makemessages --locale $(LOCALE) --ignore $(VENV) --ignore tests --ignore benchmarks $(ARGS)

screenshots: $(VENV)/.installed-dev
	$(BIN)/python docs/screenshots.py $(ARGS)

# Needs uv. The file is a list of constraints for every platform and every supported Python.
pins:
	uv pip compile pyproject.toml --quiet --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --output-file requirements.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit("Podium needs Python 3.11 or later: try make PYTHON=python3.12" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml requirements.txt | $(BIN)/python
	@echo "Installing Podium into $(VENV). This takes a minute or two, the first time only."
	$(INSTALL) --constraint requirements.txt --editable .
	touch $@

$(VENV)/.installed-dev: pyproject.toml requirements.txt | $(BIN)/python
	$(INSTALL) --constraint requirements.txt --editable '.[dev]'
	touch $@ $(VENV)/.installed
