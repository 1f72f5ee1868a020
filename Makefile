# Every target needs only make and python3. uv fetches the Python packages, and they fetch Kafka and PostgreSQL.

ifeq ($(shell uv --version 2>/dev/null),)
UV := .bootstrap/bin/uv
BOOTSTRAP := $(UV)
else
UV := uv
endif
RUN := $(UV) run
# More than a small machine's cores, since the long tests mostly wait for sessions, deadlines and timers.
WORKERS ?= 3

.PHONY: demo test lint bench simulate chaos format schemas
.PHONY: secure-kafka upgrade-test interop
.PHONY: bench-console
.PHONY: test-browser
.PHONY: test-deploy
.PHONY: test-packaging test-restore
.PHONY: test-openapi

demo: $(BOOTSTRAP)
	$(RUN) splitroute demo

test: lint
	$(RUN) pytest -n $(WORKERS) --dist loadfile --no-loadscope-reorder

lint: $(BOOTSTRAP)
	$(RUN) ruff check
	$(RUN) ruff format --check
	$(RUN) mypy
	$(RUN) mypy bench/run.py
	$(RUN) mypy deploy/monitoring/dashboards
	$(RUN) lint-imports

bench: $(BOOTSTRAP)
	$(RUN) python bench/run.py $(ARGS)

.PHONY: bench-reconcile reconcile-test
bench-reconcile: $(BOOTSTRAP)
	PYTHONPATH=tests $(RUN) python bench/reconcile.py $(ARGS)

reconcile-test: $(BOOTSTRAP)
	$(RUN) pytest -m slow tests/reconciliation

bench-console: $(BOOTSTRAP)
	PYTHONPATH=tests $(RUN) python bench/console.py $(ARGS)

.PHONY: bench-export
bench-export: $(BOOTSTRAP)
	PYTHONPATH=tests $(RUN) python bench/export.py $(ARGS)

simulate: $(BOOTSTRAP)
	PYTHONPATH=tests $(RUN) python -m simulation $(ARGS)

chaos: $(BOOTSTRAP)
	PYTHONPATH=tests $(RUN) python -m chaos $(ARGS)

secure-kafka: $(BOOTSTRAP)
	$(RUN) pytest -m slow tests/secure_kafka

upgrade-test: $(BOOTSTRAP)
	$(RUN) pytest -m slow tests/upgrade

.PHONY: test-payouts
test-payouts: $(BOOTSTRAP)
	$(RUN) pytest -m slow -s tests/payouts

interop: $(BOOTSTRAP)
	$(RUN) pytest -m slow tests/interop

# Needs Chromium. It leaves a screenshot of every page in build/screenshots.
test-browser: $(BOOTSTRAP)
	$(RUN) pytest -m slow tests/browser

.PHONY: dashboards test-monitoring
dashboards: $(BOOTSTRAP)
	PYTHONPATH=deploy/monitoring $(RUN) python -m dashboards

test-monitoring: $(BOOTSTRAP)
	$(RUN) pytest -m slow tests/monitoring

test-deploy: $(BOOTSTRAP)
	$(RUN) pytest -m slow -rP tests/deploy

# Installs the last commit, not the working tree.
test-packaging: $(BOOTSTRAP)
	$(RUN) pytest -m slow tests/packaging

test-restore: $(BOOTSTRAP)
	$(RUN) pytest -m slow tests/restore
test-openapi: $(BOOTSTRAP)
	$(RUN) pytest -m slow tests/openapi

schemas: $(BOOTSTRAP)
	$(RUN) python -m splitroute_cli.schemas
	$(RUN) python -m splitroute_cli.reference
	$(RUN) python -m splitroute_cli.chart

format: $(BOOTSTRAP)
	$(RUN) ruff check --fix-only
	$(RUN) ruff format

# Debian's python3 can make a venv but may have no pip to put in it, so the machine's own pip is the second choice.
.bootstrap/bin/uv:
	(python3 -m venv --clear .bootstrap >/dev/null && .bootstrap/bin/python -m pip install --quiet uv) \
		|| python3 -m pip install --quiet --upgrade --target .bootstrap uv \
		|| { echo "Could not install uv. Install it, or python3-venv, and run make again." >&2; exit 1; }
