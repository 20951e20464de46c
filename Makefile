PYTHON ?= python3
BIN := .venv/bin
KERNELS := $(wildcard ssvmkit/_ext/*.pyx ssvmkit/_ext/*.pxd ssvmkit/_ext/*.h)

.PHONY: install demo figures exercises docs lint test packages bench clean

install: .venv/built

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet "setuptools>=77" "Cython>=3.1" scipy
	$(BIN)/pip install --quiet --no-build-isolation --editable ".[test]"
	touch $@ .venv/built

.venv/built: .venv/installed setup.py $(KERNELS)
	$(BIN)/python setup.py --quiet build_ext --inplace
	touch $@

demo: install
	$(BIN)/python examples/planted_motif.py output/demo

figures: install
	$(BIN)/python -m paper_figures $(ARGS)

exercises: install
	$(BIN)/python -m exercises

docs: install
	$(BIN)/mkdocs build --strict

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/cython-lint $$(find ssvmkit examples tests -name '*.pyx' -o -name '*.pxd')
	$(BIN)/mypy

test: lint
	$(BIN)/pytest --numprocesses auto

packages: install
	$(BIN)/python tools/check_packages.py $(ARGS)

bench: install
	$(BIN)/pip install --quiet --no-build-isolation --editable ".[bench]"
	$(BIN)/python -m benchmarks $(ARGS)

clean:
	rm -rf .venv build dist output site *.egg-info ssvmkit/_ext/*.so
