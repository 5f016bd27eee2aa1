#!/usr/bin/env bash
# Installs the last commit's Python package from a path, from Git and from a wheel, and runs a count
# with each after the checkout is gone.
set -euo pipefail
repository=$(cd "$(dirname "$0")/.." && pwd)
work_directory=$(mktemp -d)
trap 'rm -rf "$work_directory"' EXIT
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$repository/target/install}
cd "$work_directory"

git clone --quiet "$repository" source
for installation in path git wheel; do
    python3 -m venv "$installation"
done
path/bin/pip install ./source
wheel/bin/pip wheel --wheel-dir wheels ./source
wheel/bin/pip install --no-index wheels/cubecensus-*.whl
git/bin/pip install "git+file://$work_directory/source"
rm -rf source wheels

for installation in path git wheel; do
    "$installation/bin/python" -c 'import cubecensus; assert cubecensus.count(depth=7).positions[7] == 8221632'
    echo "The $installation installation works."
done
