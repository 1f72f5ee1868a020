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

# Each runs the slow tests of one folder under tests/.
SLOW := browser deploy interop kafka-security monitoring openapi packaging payouts reconciliation restore upgrade
BENCHES := backlog console export interfaces notifier overload reconcile recovery timers

.PHONY: demo test lint simulate chaos bench schemas dashboards format $(SLOW:%=test-%) $(BENCHES:%=bench-%)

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

$(SLOW:%=test-%): test-%: $(BOOTSTRAP)
	$(RUN) pytest -m slow -rP --show-capture=stdout tests/$(subst -,_,$*)

simulate: $(BOOTSTRAP)
	PYTHONPATH=tests $(RUN) python -m simulation $(ARGS)

chaos: $(BOOTSTRAP)
	PYTHONPATH=tests $(RUN) python -m chaos $(ARGS)

bench: $(BOOTSTRAP)
	$(RUN) python bench/run.py $(ARGS)

$(BENCHES:%=bench-%): bench-%: $(BOOTSTRAP)
	PYTHONPATH=tests $(RUN) python bench/$*.py $(ARGS)

schemas: $(BOOTSTRAP)
	$(RUN) python -m splitroute_cli.schemas
	$(RUN) python -m splitroute_cli.reference
	$(RUN) python -m splitroute_cli.chart

dashboards: $(BOOTSTRAP)
	PYTHONPATH=deploy/monitoring $(RUN) python -m dashboards

format: $(BOOTSTRAP)
	$(RUN) ruff check --fix-only
	$(RUN) ruff format

# Debian's python3 can make a venv but may have no pip to put in it, so the machine's own pip is the second choice.
.bootstrap/bin/uv:
	(python3 -m venv --clear .bootstrap >/dev/null && .bootstrap/bin/python -m pip install --quiet uv) \
		|| python3 -m pip install --quiet --upgrade --target .bootstrap uv \
		|| { echo "Could not install uv. Install it, or python3-venv, and run make again." >&2; exit 1; }
