# Everything here needs only Python 3.10 or later, and make.
PYTHON ?= python3
VENV ?= .venv
REAL ?= .venv-real
PIP = -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: demo test lint test-real

demo: $(VENV)/.installed
	$(VENV)/bin/benchtui --demo

test: $(VENV)/.installed
	$(VENV)/bin/pytest --quiet --numprocesses logical --maxprocesses 4

lint: $(VENV)/.lint-installed
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

# Tests the last commit, installed from a git URL as a user would, against the real programs.
test-real: $(REAL)/.installed
	$(REAL)/bin/python $(PIP) --force-reinstall --no-deps "benchtui @ git+file://localhost$(CURDIR)"
	PATH="$(abspath $(REAL))/programs/bin:$$PATH:/usr/sbin" $(REAL)/bin/pytest tests/real/test_*.py

$(VENV)/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/python $(PIP) --editable ".[test]"
	touch $@

$(VENV)/.lint-installed: $(VENV)/.installed
	$(VENV)/bin/python $(PIP) --editable ".[lint]"
	touch $@

$(REAL)/.installed: pyproject.toml tests/real/install.sh
	$(PYTHON) -m venv $(REAL)
	sh tests/real/install.sh $(REAL)
	$(REAL)/bin/python $(PIP) "benchtui[test] @ git+file://localhost$(CURDIR)"
	touch $@
