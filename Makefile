# `make serve` and `make test` do all set-up on a fresh machine, and repeat only what has changed.

PYTHON ?= python3
VENV ?= .venv
export PATH := $(abspath $(VENV))/bin:$(PATH)

NODE_PACKAGES := libatomic1
OPEN3D_PACKAGES := libegl1 libgl1 libgomp1 libusb-1.0-0 libx11-6
VENV_PACKAGE = $(shell $(PYTHON) -c 'import ensurepip' 2>/dev/null || echo python3-venv)
BROWSER_PACKAGE = $(shell command -v chromium >/dev/null || echo chromium)
COMPOSE = $(shell docker compose version >/dev/null 2>&1 && echo docker compose || echo docker-compose)
COMPOSE_PACKAGE = $(filter docker-compose,$(COMPOSE))
PAGE_SOURCES := $(shell find frontend -name node_modules -prune -o -type f ! -name schema.d.ts -print)
INSTALL := $(VENV)/bin/pip install --quiet --constraint constraints.txt --editable

.PHONY: serve test check

serve: $(VENV)/installed
	$(VENV)/bin/homolog serve $(ARGS)

test: check
	$(VENV)/bin/pytest $(ARGS)

check: $(VENV)/installed-dev
	scripts/system-packages.sh $(BROWSER_PACKAGE) $(COMPOSE_PACKAGE) curl jq
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/lint-imports
	$(VENV)/bin/mypy
	cd frontend && npm run check && npm test
	HOMOLOG_WORKER_TOKEN=check HOMOLOG_BROKER_PASSWORD=check $(COMPOSE) --profile gpu config --quiet

$(VENV)/pyvenv.cfg:
	scripts/system-packages.sh $(NODE_PACKAGES) $(OPEN3D_PACKAGES) $(VENV_PACKAGE)
	$(PYTHON) -m venv $(VENV)

# Installing also builds the page.
$(VENV)/installed: $(VENV)/pyvenv.cfg pyproject.toml constraints.txt $(PAGE_SOURCES)
	$(INSTALL) .
	touch $@

$(VENV)/installed-dev: $(VENV)/pyvenv.cfg pyproject.toml constraints.txt $(PAGE_SOURCES)
	$(INSTALL) '.[dev]'
	touch $@ $(VENV)/installed
