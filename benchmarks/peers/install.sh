#!/bin/sh
# Install the peers into benchmarks/.envs. Needs python3 and micromamba.
# Usage: sh benchmarks/peers/install.sh [python] [adelie] [r]    (default: all three)
set -eu
envs="$(cd "$(dirname "$0")/.." && pwd)/.envs"

make_venv() {
    venv="$envs/$1"
    shift
    python3 -m venv "$venv"
    "$venv/bin/python" -m pip install --quiet "$@"
}

for name in ${*:-python adelie r}; do
    case "$name" in
    python) make_venv python scikit-learn celer skglm abess fastsparsegams glum cvxpy ;;
    adelie) make_venv adelie adelie "numpy<2" ;; # apart, because of that bound on NumPy
    r) micromamba create --yes --quiet --prefix "$envs/r" --override-channels \
        --channel conda-forge r-glmnet r-leaps r-jsonlite ;;
    *) echo "unknown environment '$name': choose from python, adelie, r" >&2 && exit 2 ;;
    esac
done
