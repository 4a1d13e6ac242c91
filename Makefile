export DO_NOT_TRACK := 1

PYTHON ?= python3
UV := .tools/bin/uv
RUN := $(UV) run --locked

.PHONY: bench demo test lint

test: $(UV)
	$(RUN) pytest -n 2 --dist loadfile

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
