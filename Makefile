PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/installed

.PHONY: install lint test demo benchmark

install: $(READY)

$(READY): pyproject.toml requirements-dev.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet -r requirements-dev.txt -e .
	touch $@

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: $(READY)
	$(BIN)/python -m lab.tools
	$(BIN)/python -m lab.isolate --if-possible $(BIN)/pytest -n auto --dist worksteal --ignore tests/kubelet $(ARGS)

demo: $(READY)
	$(BIN)/python -m lab.demo $(ARGS)

benchmark: $(READY)
	$(BIN)/python -m lab.tools
	$(BIN)/python -m lab.isolate $(BIN)/python -m benchmarks.scale $(ARGS)
