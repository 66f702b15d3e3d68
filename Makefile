PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: run test lint gpu-check

run: .venv/installed
	$(BIN)/streamlit run dashboard/app.py

# One thread for each of two workers is faster than letting them fight over the cores.
test: .venv/installed-dev
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# With DATA=folder, on a machine with CUDA: the GPU must agree with the CPU, and is then timed.
gpu-check: .venv/installed-dev
	$(BIN)/python -c "import torch; assert torch.cuda.is_available(), 'no CUDA device'"
	$(BIN)/pytest -q -k "cuda or gpu"
	$(BIN)/python -m benchmarks $(DATA) paper_network accuracy controls --device cuda

.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -r requirements.txt
	touch $@

.venv/installed-dev: requirements-dev.txt .venv/installed
	$(BIN)/pip install -r requirements-dev.txt
	touch $@
