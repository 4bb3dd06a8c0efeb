# Each target installs what it needs into its own virtual environment. It takes Python 3.11+.
#
#   make demo         train an agent for each game by self-play, then play a tournament
#   make test         run the tests, except those marked slow, as CI does
#   make test-long    run every test; do so before a release
#   make lint         run ruff, import-linter and mypy
#   make bench        measure speed and memory beside the peers (ARGS=--help for options)
#   make referee      compare the engine with the slow referee, at length
#   make nash-conv    compare Tiny Rummy's exact NashConv with OpenSpiel's, on the whole game
#   make coverage-study   simulate how often each printed interval holds the truth
#   make docs         rewrite the tables that the docs take from the code
#   make site         build the manual and the API reference as a searchable site, in build/site/
#   make leaderboard  play the gauntlet with the built-in agents, and rewrite its tables
#   make notebooks    run the course at full size, and store its outputs (ARGS=3 for one)
#   make llm          run both language-model examples with a small model from Hugging Face
#   make constraints  pin the newest releases in constraints.txt

PYTHON ?= python3
VENV ?= .venv
WORKERS ?= auto
MARKS ?= not slow
ARGS ?=

BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt
TORCH := torch==2.13.0

.PHONY: demo test test-long lint bench referee nash-conv coverage-study docs site leaderboard
.PHONY: notebooks llm constraints
.PRECIOUS: $(VENV)/has-%

demo: $(VENV)/has-torch $(VENV)/has-train
	$(BIN)/rummy demo $(ARGS)

# The kernels are compiled once, and not by every worker.
test: $(VENV)/has-torch $(VENV)/has-dev
	$(BIN)/python tests/warm_up.py
	$(BIN)/python -m pytest -n $(WORKERS) --maxprocesses 8 --dist loadfile -m "$(MARKS)" $(ARGS)

test-long:
	$(MAKE) test MARKS=

lint: $(VENV)/has-torch $(VENV)/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

bench: $(VENV)/has-bench
	$(BIN)/python -m benchmarks $(ARGS)

referee: $(VENV)/has-torch $(VENV)/has-dev
	$(BIN)/python -m tests.referee $(ARGS)

nash-conv: $(VENV)/has-openspiel
	$(BIN)/python tests/tiny/against_open_spiel.py

coverage-study: $(VENV)/has-tournament
	cd tests && $(abspath $(BIN))/python -m reports_kit.coverage $(ARGS)

docs: $(VENV)/has-torch $(VENV)/has-dev
	$(BIN)/python tests/docs/spec_tables.py

# A broken link or anchor is a warning, and a warning fails the build.
site: $(VENV)/has-torch $(VENV)/has-site
	rm -rf build/site
	$(BIN)/sphinx-build --quiet --fail-on-warning --conf-dir docs . build/site
	@echo "Open build/site/index.html"

leaderboard: $(VENV)/has-tournament
	$(BIN)/python tests/docs/leaderboard.py $(ARGS)

notebooks: $(VENV)/has-torch $(VENV)/has-notebooks
	$(BIN)/python tests/notebooks/refresh.py $(ARGS)

llm: $(VENV)/has-torch $(VENV)/has-llm
	$(BIN)/python examples/grpo_puzzles.py --steps 2 --out build/grpo $(ARGS)
	$(BIN)/python examples/language_model.py $(ARGS)

constraints:
	$(PYTHON) -m venv --clear .venv-pins
	.venv-pins/bin/python -m pip install --quiet $(TORCH)
	.venv-pins/bin/python -m pip install --quiet -e ".[dev]"
	{ echo "# The releases that the project is tested with. Written by: make constraints"; \
	  .venv-pins/bin/python -m pip freeze --exclude-editable | sed 's/+.*//'; } > constraints.txt
	rm -r .venv-pins

.NOTPARALLEL:

$(VENV)/created:
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else \
	  "This needs Python 3.11 or later. Name one, as in: make demo PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)
	@touch $@

# On its own and first, so that pip takes a CPU build wherever it is set up to find one.
$(VENV)/has-torch: constraints.txt | $(VENV)/created
	$(INSTALL) $(TORCH)
	@touch $@

$(VENV)/has-%: pyproject.toml constraints.txt | $(VENV)/created
	$(INSTALL) -e ".[$*]"
	@touch $@
