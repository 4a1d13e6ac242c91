export DO_NOT_TRACK := 1
# Or each of the tests' many processes would compile dbt anew.
unexport PYTHONDONTWRITEBYTECODE

PYTHON ?= python3
UV := .tools/bin/uv
RUN := $(UV) run --locked

.PHONY: bench demo test test-installs test-postgres test-spark lint

test: $(UV)
	$(RUN) pytest -n 2 --dist loadfile

# Each has an environment of its own, so that `make test` needs neither warehouse's drivers.
ON_EVERY_WAREHOUSE := cases data_tests incremental inspection project_held user_sql warehouse_types
SUITES_postgres := $(ON_EVERY_WAREHOUSE) postgres dbt_features fal_project flights latest_contract project random refresh scale
SUITES_spark := $(ON_EVERY_WAREHOUSE) spark

test-postgres test-spark: test-%: $(UV)
	UV_PROJECT_ENVIRONMENT=.venv-$* $(RUN) --extra $* pytest --warehouse $* $(SUITES_$*:%=integration_tests/test_%.py)

test-installs: $(UV)
	$(RUN) pytest -m installs integration_tests/test_installs.py

demo: $(UV)
	$(RUN) dbt build
	$(RUN) python examples/demo.py

lint: $(UV)
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) lint-imports --no-cache

# As in `make bench ARGS="wide --scale 0.1"`; see ARGS=--help.
bench: $(UV)
	$(UV) venv --quiet --allow-existing .venv-feast
	$(UV) pip install --quiet --python .venv-feast --requirements benchmarks/feast.txt
	UV_PROJECT_ENVIRONMENT=.venv-bench $(RUN) --no-dev --group bench python -m benchmarks $(ARGS)

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv
