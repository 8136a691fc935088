#!/usr/bin/env bash
# Install Earmark into a new environment without constraints.txt, and run it on voice notes.
#
#   scripts/check_install.sh [--floors] [REQUIREMENT]
#
# REQUIREMENT, such as a git URL, defaults to a wheel built from this checkout. Each dependency is
# the newest release or, with --floors, the oldest that pyproject.toml allows. Only torch, for its
# size, is lent by the environment VENV (default .venv). The new one is kept if SCRATCH names a folder.
set -euo pipefail
cd "$(dirname "$0")/.."
lender=${VENV:-.venv}/bin/python
scratch=${SCRATCH:-$(mktemp -d)}
[ -n "${SCRATCH:-}" ] || trap 'rm -rf "$scratch"' EXIT
unset PYTHONPATH

floors=()
if [ "${1:-}" = --floors ]; then
    shift
    mapfile -t floors < <(sed -nE '/^dependencies/,/^]/s/ *"([^>]+)>=([^,"]+).*/\1==\2/p' pyproject.toml | grep -v ^torch=)
fi
[ $# -gt 0 ] || "$lender" -m hatchling build --target wheel --directory "$scratch/dist"

python=$scratch/env/bin/python
packages() { "$1" -c 'import sysconfig; print(sysconfig.get_path("purelib"))'; }
"$lender" -m venv "$scratch/env"
ln -s "$(packages "$lender")"/{torch,torchgen,functorch,torch-*.dist-info} "$(packages "$python")"
"$python" -m pip install --quiet --no-compile "${1:-$(echo "$scratch"/dist/*.whl)}" "${floors[@]}"
"$python" scripts/run_on_notes.py "$scratch"
