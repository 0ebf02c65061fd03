PYTHON ?= python3
PYTHONS ?= 3.15
PARALLEL ?= -n auto --maxprocesses 4 --dist loadgroup
export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: quickstart test sanitize lint reference packaging bench

quickstart: .venv/ready
	python examples/quickstart.py

# The whole suite on the fastest build, then the solvers' tests on each other build that runs here.
test: .venv/ready
	python -m pytest $(PARALLEL)
	for build in $$(python -c "from fastsparse._kernels import BUILDS; print(*BUILDS[1:])"); do \
		FASTSPARSE_KERNELS=$$build python -m pytest -q $(PARALLEL) -m kernels || exit 1; done

# The baseline kernels under AddressSanitizer and UndefinedBehaviorSanitizer (GCC on Linux).
# Python's -S keeps the editable install from taking this build's place.
sanitize: .venv/ready
	python -m pip install -q --no-build-isolation --no-deps --upgrade --target build/sanitized . \
		-Cbuild-dir=build/sanitizing -Csetup-args=-Dvector_builds= -Csetup-args=-Doptimization=1 \
		-Csetup-args=-Db_sanitize=address,undefined -Csetup-args=-Db_lundef=false
	PYTHONPATH=build/sanitized:$$(python -c "import sys; print(*sys.path[1:], sep=':')") \
		LD_PRELOAD="$$($(CC) -print-file-name=libasan.so) $$($(CC) -print-file-name=libstdc++.so)" \
		ASAN_OPTIONS=detect_leaks=0 UBSAN_OPTIONS=halt_on_error=1 OPENBLAS_NUM_THREADS=1 \
		python -S -m pytest -q --capture=sys tests/design/test_contract.py tests/guarantees

lint: .venv/ready
	ruff check . && ruff format --check .
	cython-lint $$(find src -name '*.pyx' -o -name '*.pxd')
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
