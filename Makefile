PYTHON ?= python3
VENV ?= .venv
RUN = $(VENV)/bin/python

.PHONY: demo test test-all lint bench ui reference

demo: $(VENV)/.with-base
	@$(RUN) example_dags/demo.py

test: $(VENV)/.with-test
	$(RUN) -m pytest -q -m "not slow" -n 2 --dist loadfile $(ARGS)

# Needs the servers and the browser that .ci/run installs.
test-all: $(VENV)/.with-test-servers
	$(RUN) -m pytest -q $(ARGS)

lint: $(VENV)/.with-test-servers $(VENV)/.with-lint
	$(RUN) -m ruff check .
	$(RUN) -m ruff format --check .
	$(RUN) -m mypy
	$(VENV)/bin/lint-imports

bench: $(VENV)/.with-test-servers
	$(RUN) -m benchmarks $(ARGS)
	$(if $(ARGS),,$(RUN) -m benchmarks.diff)
	$(if $(ARGS),,$(RUN) -m benchmarks.dbt)

ui: $(VENV)/.with-test
	$(RUN) -m scripts.local_ui

# Rewrites docs/rules.md and the JSON Schema from the rules.
reference: $(VENV)/.with-test
	$(RUN) -m scripts.reference

$(RUN):
	$(PYTHON) -m venv $(VENV)

# One stamp for each extra that is installed.
$(VENV)/.with-%: pyproject.toml | $(RUN)
	$(RUN) -m pip install --quiet --disable-pip-version-check --editable ".$(if $(filter base,$*),,[$*])"
	@touch $@
