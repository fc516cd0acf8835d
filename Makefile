PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup demo test test-without-ray lint lock

setup: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable '.[chem,faiss,keras,pandas,ray,dev]'
	@# On every core, as pip uses one. Some packages ship templates that do not compile.
	$(BIN)/python -m compileall -qq -j 0 -x '/tests/' .venv/lib || true
	touch $@

demo: setup
	$(BIN)/askance demo

# Ray's tests need both cores to themselves.
test: setup
	$(MAKE) --jobs 2 --output-sync lint test-without-ray
	$(BIN)/pytest tests/engines

# Idle threads of one test process must not spin on the other's core.
test-without-ray: setup
	OMP_WAIT_POLICY=passive $(BIN)/pytest --numprocesses 2 --dist worksteal --ignore tests/engines

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# After upgrading a package in .venv. A local suffix such as +cpu would tie the lock to one build.
lock:
	$(BIN)/pip freeze --exclude-editable | sed 's/+.*//' > constraints.txt
