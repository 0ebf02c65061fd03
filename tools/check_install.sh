#!/usr/bin/env bash
# Install the last commit as users do, outside the checkout, and run the main job.
# Usage: tools/check_install.sh 3.15
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# Print the path of this version of Python: from PATH, from pyenv, or else downloaded by uv.
find_python() {
  PYENV_VERSION=$1 "python$1" -c 'import sys; print(sys.executable)' 2>/dev/null && return
  export UV_PYTHON_INSTALL_DIR=$work/pythons
  python -m pip install -q --upgrade --target "$work/uv" uv >&2 &&
    "$work/uv/bin/uv" python install -q --no-bin "$1" >&2 &&
    "$work/uv/bin/uv" python find --system "$1" && return
  echo "Python $1 is not on PATH, and uv could not download it. Install it, or name the" \
    "versions to check: make packaging PYTHONS=3.15" >&2
  return 1
}

# check PYTHON PIP_ARGUMENT...: install into an environment that has nothing else.
check() {
  echo "== $*"
  "$1" -m venv --clear bare
  bare/bin/python -m pip install -q --no-compile "${@:2}"
  bare/bin/python -I -B "$root/tools/smoke.py"
}

python -m build --quiet --sdist --outdir . "$root"

# Only the first wheel is built in full. The others prove the same without the slow compiling.
settings=()
for version in "$@"; do
  python=$(find_python "$version")
  "$python" -m venv --clear builder
  builder/bin/python -m pip wheel -q --no-deps --no-cache-dir ${settings[@]+"${settings[@]}"} \
    --wheel-dir "$version" ./*.tar.gz
  check "$python" "$version"/*.whl
  settings=(-Csetup-args=-Dvector_builds= -Csetup-args=-Doptimization=0)
  check "$python" "git+file://$root" "${settings[@]}"
done
