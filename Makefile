PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup demo test lint lock

setup: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[chem,keras,onnx,pandas,ray,server,dev]'
	touch $@

demo: setup
	$(BIN)/askance demo

# Idle threads of one test process must not spin on the other's core. Ray's tests need both cores.
test: lint
	OMP_WAIT_POLICY=passive $(BIN)/pytest --numprocesses 2 --dist worksteal --ignore tests/engines
	$(BIN)/pytest tests/engines

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

# After upgrading a package in .venv. A local suffix such as +cpu would tie the lock to one build.
lock:
	$(BIN)/pip freeze --exclude-editable | sed 's/+.*//' > constraints.txt
