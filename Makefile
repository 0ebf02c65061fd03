PYTHON ?= python3
PYTHONS ?= 3.11 3.13
export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: quickstart test lint reference packaging bench

quickstart: .venv/ready
	python examples/quickstart.py

# The whole suite on the fastest build, then the solvers' tests on each other build that runs here.
test: .venv/ready
	python -m pytest
	for build in $$(python -c "from fastsparse._kernels import BUILDS; print(*BUILDS[1:])"); do \
		FASTSPARSE_KERNELS=$$build python -m pytest -q -m kernels || exit 1; done

lint: .venv/ready
	ruff check . && ruff format --check .
	cython-lint src/fastsparse/_kernels/*.pyx src/fastsparse/_kernels/*.pxd
	mypy

reference: .venv/ready
	python tools/reference.py

packaging: .venv/ready
	tools/check_install.sh $(PYTHONS)

bench: .venv/ready
	python -m pip install -q --group bench
	asv machine --yes && asv run --python=same --show-stderr

# An editable install rebuilds the kernels on import, so the build tools live in the environment.
.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install -q "pip>=25.1"
	.venv/bin/python -m pip install -q --group build --group test --group lint
	.venv/bin/python -m pip install -q --no-build-isolation --editable .
	touch $@
