# Every target sets up what it needs. `make demo` and `make test` need only Python 3.11 or later.

VENV := .venv
BIN := $(VENV)/bin
READY := $(VENV)/.installed
PYTHON ?= $(shell for name in python3 python3.13 python3.12 python3.11 python; do \
	$$name -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$name && break; \
	done)

.PHONY: help install demo test test-editors test-reports test-node test-wasm test-windows accuracy soundness check-self lint format docs

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-18s %s\n", $$1, $$2 }' Makefile

install: $(READY) ## Put ProveKit and its development tools in .venv

demo: $(READY) ## Check examples/, which has bugs on purpose
	$(BIN)/provekit check --exit-zero examples

test: $(READY) ## Run the tests that need only Python
	$(BIN)/pytest -q -n auto --maxprocesses 4

test-editors: $(READY) ## Test in real VS Code and Neovim (needs npm and micromamba or conda)
	editors/install-test-tools.sh
	cd editors/vscode && npm run package && npm test
	$(BIN)/pytest -q tests/editors -m editors

test-reports: $(READY) ## Test the HTML report in Chromium, and SARIF against its schema (needs npm)
	tests/reports/install-tools.sh
	$(BIN)/pytest -q tests/reports -m reports

test-node: $(READY) ## Test against real Node, jest and vitest (needs npm)
	mkdir -p .tools/node && cp tests/node/package.json .tools/node/
	@# Prisma's install script would download an engine that no test needs.
	npm install --prefix .tools/node --silent --no-package-lock --no-audit --ignore-scripts
	$(BIN)/pytest -q -n auto --maxprocesses 4 tests/node -m node

test-windows: $(READY) ## Test under Wine (needs wine, wine64, MinGW and micromamba)
	tests/windows/run.sh

test-wasm: $(READY) ## Test Python in WebAssembly, and score the Python corpus there
	$(BIN)/pytest -q tests/runners -m wasm
	PROVEKIT_SANDBOX=wasm $(BIN)/python -m benchmarks.accuracy corpus

accuracy: $(READY) ## Score the corpus; fail on a false proof or alarm, or a figure under its floor
	$(BIN)/python -m benchmarks.accuracy corpus

soundness: $(READY) ## Hunt for a false proof in 20,000 generated programs a language (slow)
	$(BIN)/python -m tests.soundness.long_run python
	$(BIN)/python -m tests.soundness.long_run typescript

check-self: $(READY) ## Check ProveKit with its own solver
	$(BIN)/provekit check --no-replay provekit_lsp

lint: $(READY) ## Check style, types and the import walls
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(READY) ## Format the Python code
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

docs: $(READY) ## Write docs/rules.md from the rules' pages
	$(BIN)/provekit rules --markdown > docs/rules.md

$(BIN)/pip:
	@test -n "$(PYTHON)" || { echo "ProveKit needs Python 3.11 or later: make PYTHON=/path/to/python"; exit 2; }
	$(PYTHON) -m venv $(VENV)

$(READY): pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	@# pip compiles no editable source, and where Python may not, each start would cost seconds.
	$(BIN)/python -m compileall -q provekit_lsp
	touch $@

PEERS := .tools/peers

.PHONY: benchmark-speed
benchmark-speed: $(READY) $(PEERS)/.installed ## Time ProveKit beside its peers (PARTS="save check")
	$(BIN)/python -m benchmarks.speed --peers $(PEERS) $(PARTS)

$(PEERS)/.installed: benchmarks/peers.txt | $(BIN)/pip
	$(BIN)/python -m venv $(PEERS)
	$(PEERS)/bin/python -m pip install --quiet --requirement benchmarks/peers.txt
	npm install --prefix $(PEERS) --no-save --silent typescript@7.1.2 @types/node@26.6.12 zod@4.6.7
	touch $@

.PHONY: benchmark-peers
benchmark-peers: $(READY) $(PEERS)/.installed ## Run the corpus through CrossHair, basedpyright and tsc
	$(BIN)/python -m benchmarks.peers --peers $(PEERS) $(TOOLS)

.PHONY: benchmark-falsify
benchmark-falsify: $(READY) ## Compare falsify's generators with random inputs on the corpus
	$(BIN)/python -m benchmarks.falsify

.PHONY: fuzz
fuzz: $(READY) ## Read whole and damaged copies of real files (PATHS=..., or the standard library)
	$(BIN)/python -m benchmarks.fuzz $(PATHS)
