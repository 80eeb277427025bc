PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
BUILD_INPUTS := setup.py pyproject.toml $(wildcard cython/*)
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all
SANITIZER_ENVIRONMENT = PYTHONPATH=build/sanitize/lib LD_PRELOAD="$$(gcc -print-file-name=libasan.so)" \
	ASAN_OPTIONS=detect_leaks=0 PYTHONMALLOC=malloc

# Without cached bytecode, each subprocess of the tests would compile the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test lint sanitize bench tables reference clean

run: $(VENV)/installed
	$(BIN)/chessbits queens list 50000 -o b275895.txt
	$(BIN)/chessbits queens verify b275895.txt

# One worker runs all of a file, so the oracles and fixtures that its tests share are built once.
test: $(VENV)/dev-installed
	$(BIN)/pytest --numprocesses=auto --dist=loadfile --no-loadscope-reorder

lint: $(VENV)/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(CURDIR)/$(BIN):$$PATH" cython-lint cython/*
	$(BIN)/mypy --platform linux
	$(BIN)/mypy --platform darwin
	$(BIN)/mypy --platform win32

# Requires gcc. `make sanitize FUZZ=100` runs 100 times as many random examples.
FUZZ ?= 1
sanitize: $(VENV)/dev-installed
	CFLAGS="$(SANITIZERS) -g -DNO_CLONES" LDFLAGS="$(SANITIZERS)" \
		$(BIN)/python setup.py -q build --build-base build/sanitize --build-lib build/sanitize/lib
	$(SANITIZER_ENVIRONMENT) $(BIN)/python -c 'import chessbits; assert "sanitize" in chessbits.__file__'
	$(SANITIZER_ENVIRONMENT) CHESSBITS_FUZZ=$(FUZZ) $(BIN)/pytest --capture=sys -q -m kernels -k "not pure"

bench: $(VENV)/dev-installed
	$(BIN)/pip install --quiet --editable '.[bench]'
	$(BIN)/pytest bench

tables: $(VENV)/dev-installed
	$(BIN)/python scripts/derive_tables.py

reference: $(VENV)/dev-installed
	$(BIN)/python scripts/generate_reference.py > docs/reference.md

clean:
	rm -rf $(VENV) build dist src/*.egg-info b275895.txt
	find src -name '*.so' -delete

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: $(BUILD_INPUTS) | $(BIN)/python
	@echo 'Installing chessbits and compiling its kernels. This takes a minute or two.'
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/dev-installed: $(BUILD_INPUTS) | $(BIN)/python
	@echo 'Installing the development tools and compiling the kernels. This takes a few minutes.'
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ $(VENV)/installed
