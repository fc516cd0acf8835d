PYTHON ?= python3
BIN := .venv/bin
SCRIPTS := src/askance/pages/templates/review/*.js

# Modules are compiled as they are first imported, which is far quicker than compiling them all.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: setup demo test test-ray test-slow lint lock

setup: .venv/installed node_modules/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable '.[chem,keras,onnx,pandas,ray,server,dev]'
	touch $@

# ESLint and axe-core. Their checks are skipped without npm.
node_modules/installed: package-lock.json
	if command -v npm >/dev/null; then npm ci --silent && touch $@; fi

demo: .venv/installed
	$(BIN)/askance demo

# Ray's tests mostly wait, so the linters run beside them. Idle threads of one test process must not
# spin on the other's core.
test: setup
	$(MAKE) --jobs 2 lint test-ray
	OMP_WAIT_POLICY=passive $(BIN)/pytest --numprocesses 2 --dist worksteal --ignore tests/engines -m 'not slow'

test-ray: setup
	$(BIN)/pytest tests/engines -m 'not slow'

test-slow: setup
	$(BIN)/pytest -m slow

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy
	@# The review page joins these files into one script, so they are checked as one.
	if [ -f node_modules/installed ]; then cat $(SCRIPTS) | npx eslint --stdin --stdin-filename review.js; \
	else echo "ESLint skipped: npm is not installed"; fi

# After upgrading a package in .venv. A local suffix such as +cpu would tie the lock to one build.
lock:
	$(BIN)/pip freeze --exclude-editable | sed 's/+.*//' > constraints.txt
