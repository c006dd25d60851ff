PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: install serve test lint stubs constraints

install: .venv/.installed

# make serve ARGS="--port 9000"
serve: .venv/.installed
	@exec $(BIN)/shapewise serve $(ARGS)

test: .venv/.installed
	$(BIN)/pytest $(ARGS)

lint: .venv/.lint-installed
	$(BIN)/python proto/generate.py --check
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# After a change to a .proto file.
stubs: .venv/.lint-installed
	$(BIN)/python proto/generate.py

# After a change to the dependencies: pin what .venv holds.
constraints:
	$(BIN)/python -m pip freeze --exclude-editable | sed 's/+cpu$$//' > constraints.txt

.venv/.installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Shapewise needs Python 3.11 or later: make PYTHON=python3.11")'
	@echo "Installing into .venv; the first time takes a minute or two."
	@test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(PIP) -e '.[test]'
	@touch $@

.venv/.lint-installed: .venv/.installed
	$(PIP) -e '.[lint]'
	@touch $@
