PYTHON ?= python3
CORES ?= all
BIN = .venv/bin
PIP = $(BIN)/pip install --quiet
TORCH = $(shell grep ^torch== constraints.txt)

.PHONY: run test lint install

run: install
	$(BIN)/snakemake --cores $(CORES)

test: install
	$(BIN)/pytest --numprocesses auto

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/snakemake --lint

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
ifndef GPU
	@# PyPI's torch for Linux brings several GB of CUDA. Take the CPU build: from pip's own sources
	@# if they have it, and else by uv, which knows where PyTorch publishes it.
	$(PIP) --no-deps "$(TORCH)+cpu" 2>/dev/null || \
	    { $(PIP) uv && $(BIN)/uv pip install --quiet --python $(BIN)/python --torch-backend cpu --no-deps "$(TORCH)"; }
endif
	$(PIP) --constraint constraints.txt --editable ".[dev]"
	$(BIN)/python -m compileall -q src
	touch $@
