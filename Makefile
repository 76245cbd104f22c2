# `make serve` and `make test` do all set-up on a fresh machine, and repeat only what has changed.

VENV ?= .venv
JOBS ?= 2
BIN := $(abspath $(VENV))/bin
# Containers often set this. uv compiles no bytecode, so each new process would spend seconds compiling torch.
unexport PYTHONDONTWRITEBYTECODE

NODE_VERSION := 26
OPEN3D_PACKAGES := libegl1 libgl1 libgomp1 libusb-1.0-0 libx11-6
COMPOSE = $(shell docker compose version >/dev/null 2>&1 && echo docker compose || echo docker-compose)
# The package, unless the program is there already: $(call unless,PROGRAM,PACKAGE)
unless = $(shell PATH="$$PATH:/usr/sbin" command -v $(1) >/dev/null || echo $(or $(2),$(1)))
TEST_PACKAGES = $(foreach program,chromium curl jq nginx openssl redis-server,$(call unless,$(program))) \
	$(call unless,ip,iproute2) $(filter docker-compose,$(COMPOSE))
PAGE_SOURCES := $(shell find frontend -name node_modules -prune -o -type f ! -name schema.d.ts -print)
# Installing also builds the page. No dependency is ever compiled.
INSTALL := $(BIN)/uv pip install --quiet --system-certs --python $(BIN)/python --only-binary :all: --no-binary homolog \
	--constraint constraints.txt --reinstall-package homolog --editable
# Named for the Python version, so that an environment of another one is never taken as ready.
STAMP := $(VENV)/installed-$(shell cat .python-version)

.PHONY: serve test check node test-packages check-python check-page check-compose kernels

serve: $(STAMP)
	$(BIN)/homolog serve $(ARGS)

test:
	$(MAKE) --jobs $(JOBS) kernels check
	PATH="$(BIN):$$PATH:/usr/sbin" $(BIN)/pytest --numprocesses $(JOBS) $(ARGS)

check: check-python check-page check-compose

check-python: $(STAMP)-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports
	$(BIN)/mypy

check-page: $(STAMP)-dev
	cd frontend && PATH="$(BIN):$$PATH" npm run check && npm test

check-compose: test-packages
	HOMOLOG_WORKER_TOKEN=check HOMOLOG_BROKER_PASSWORD=check $(COMPOSE) --profile gpu config --quiet

# Compiled here once, or each test process and each worker would compile them at the same time.
kernels: $(STAMP)-dev
	$(BIN)/python -c 'from homolog.matching.pipeline import warm_up; warm_up()'

test-packages: $(STAMP)-venv
	scripts/system-packages.sh $(TEST_PACKAGES)

node:
	@node -e 'process.exit(+(parseInt(process.versions.node) < $(NODE_VERSION)))' 2>/dev/null || \
		{ echo "homolog needs Node.js $(NODE_VERSION) on PATH, to build its page: see https://nodejs.org." >&2; exit 1; }

$(STAMP)-venv: constraints.txt | node
	scripts/create-venv.sh $(VENV)
	scripts/system-packages.sh $(OPEN3D_PACKAGES)
	touch $@

$(STAMP): $(STAMP)-venv pyproject.toml $(PAGE_SOURCES)
	$(INSTALL) .
	touch $@

$(STAMP)-dev: $(STAMP)-venv pyproject.toml $(PAGE_SOURCES)
	$(INSTALL) '.[dev]'
	touch $@ $(STAMP)
