PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: install serve test lint stubs constraints

install: .venv/.installed

# make serve ARGS="--port 9000"
serve: .venv/.installed
	@exec $(BIN)/shapewise serve $(ARGS)

test: .venv/.installed
	$(BIN)/pytest --numprocesses=2 --dist=loadfile $(ARGS)

lint: .venv/.lint-installed
	$(BIN)/python proto/generate.py --check
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# After a change to a .proto file.
stubs: .venv/.lint-installed
	$(BIN)/python proto/generate.py

# Pin the newest versions of what serving, testing and linting need.
constraints:
	$(PYTHON) -m venv --clear .venv-pins
	.venv-pins/bin/python -m pip install --quiet --no-compile -e '.[test,lint]'
	.venv-pins/bin/python -m pip freeze --exclude-editable > constraints.txt
	rm -r .venv-pins

.venv/.installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Shapewise needs Python 3.11 or later: make PYTHON=python3.11")'
	@echo "Installing into .venv; the first time takes a minute or two."
	@test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(PIP) -e '.[test]'
	@touch $@

.venv/.lint-installed: .venv/.installed
	$(PIP) -e '.[lint]'
	@touch $@
