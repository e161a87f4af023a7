PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip --disable-pip-version-check --quiet

.PHONY: install demo test wheel-check bench lock

install: .venv/installed

demo: .venv/installed
	@$(BIN)/gravida demo

test: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses 2 --dist loadfile
ifdef POSTGRES
	GRAVIDA_TEST_DATABASE=$(POSTGRES) $(BIN)/pytest --numprocesses 2 --dist loadfile tests/clinic
else
	@echo "Skipped the clinic's tests on PostgreSQL. Set POSTGRES to a server's address to run them."
endif

# An editable install hides files that the wheel leaves out, so try the wheel itself.
wheel-check: .venv/installed
	set -e; away=$$(mktemp -d); trap 'rm -rf "$$away"' EXIT; \
	$(PIP) wheel --no-deps --wheel-dir "$$away" .; \
	cp requirements.lock "$$away"; $(PYTHON) -m venv "$$away/.venv"; cd "$$away"; \
	$(PIP) install --constraint requirements.lock gravida-*.whl; \
	$(BIN)/gravida simulate clinic --size 20 --out clinic; \
	$(BIN)/gravida triage clinic/readings.csv --pregnancies clinic/pregnancies.csv --out list.html; \
	grep -q SIM-0020 list.html; \
	$(BIN)/gravida clinic init --home home; \
	$(BIN)/gravida clinic import clinic/readings.csv --home home; \
	ls .venv/lib/*/site-packages/gravida/clinic/static/clinic/clinic.css; \
	$(BIN)/gravida simulate postpartum --out women.csv; \
	$(BIN)/gravida diagnose women.csv --criteria nice --out diagnoses.csv; \
	$(BIN)/gravida validate women.csv --outcome outcome --model postpartum --out report.html

bench: .venv/installed-dev
	$(BIN)/python benchmarks/triage_speed.py
	$(BIN)/python benchmarks/validation_speed.py
	$(BIN)/python benchmarks/lasso_speed.py
	$(BIN)/python benchmarks/super_learner_speed.py
	$(BIN)/python benchmarks/noise.py
	$(BIN)/python benchmarks/team.py
	$(BIN)/python benchmarks/forecast_designs.py
	$(BIN)/python benchmarks/forecast_speed.py
	$(BIN)/python benchmarks/explanation_speed.py
	$(BIN)/python benchmarks/clustering_memory.py
	$(BIN)/python benchmarks/device_speed.py
	$(BIN)/python benchmarks/clinic_speed.py

# Needs uv.
lock:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.lock

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml requirements.lock | $(BIN)/python
	$(PIP) install --constraint requirements.lock --editable .
	@touch $@

.venv/installed-dev: pyproject.toml requirements.lock | $(BIN)/python
	$(PIP) install --constraint requirements.lock --editable '.[dev]'
	@touch .venv/installed $@
