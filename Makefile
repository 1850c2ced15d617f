PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: report test lint soundness mutants bench words schema clean

report: $(VENV)/.installed
	$(BIN)/egregium check ricci-flows --out reports

test: $(VENV)/.development
	$(BIN)/python -m compileall -q symbolic numeric verify soundness  # once, for all the processes that the tests start
	$(BIN)/pytest -q -n auto --maxprocesses 4

# mypy finds the packages under their installed name through a link to the checkout.
lint: $(VENV)/.development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p $(VENV)/typed && ln -sfn "$(CURDIR)" $(VENV)/typed/egregium
	cd $(VENV)/typed && ../bin/mypy --config-file egregium/pyproject.toml -p egregium.symbolic -p egregium.numeric -p egregium.verify

soundness: $(VENV)/.installed
	$(BIN)/python -m soundness.pairs

mutants: $(VENV)/.development
	$(BIN)/python -m soundness.mutants

# Needs Maxima (Debian: maxima and maxima-share).
bench: $(VENV)/.development
	$(BIN)/pip install --quiet jax geoopt
	$(BIN)/python benchmarks/networks.py
	$(BIN)/python benchmarks/real_size.py
	$(BIN)/python benchmarks/scaling.py
	$(BIN)/python benchmarks/exact.py
	$(BIN)/python benchmarks/unseen.py
	$(BIN)/python benchmarks/manifolds.py
	$(BIN)/python benchmarks/dimension.py
	$(BIN)/python benchmarks/integrals.py
	$(BIN)/python benchmarks/divergences.py
	$(BIN)/python -m compileall -q symbolic numeric verify
	$(BIN)/python benchmarks/sizes.py
	$(BIN)/python benchmarks/interfaces.py

words: $(VENV)/.installed
	$(BIN)/python -m egregium.verify.vocabulary > docs/words.md

schema: $(VENV)/.installed
	$(BIN)/egregium schema > docs/claims.schema.json

clean:
	rm -rf $(VENV) build *.egg-info

$(VENV)/.installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Egregium needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet torch==2.13.0 --editable .
	touch $@

$(VENV)/.development: $(VENV)/.installed
	$(BIN)/pip install --quiet torch==2.13.0 --editable '.[dev]'
	touch $@
