export DO_NOT_TRACK := 1

PYTHON ?= python3
UV := .tools/bin/uv
RUN := $(UV) run --locked

.PHONY: test lint

test: $(UV)
	$(RUN) pytest -n 2 --dist loadfile

lint: $(UV)
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv
