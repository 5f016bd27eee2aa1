#!/usr/bin/env bash
# Builds the Python package from the debug artefacts of the tests in .ci/run, lints it, and tests it.
set -euo pipefail
cd "$(dirname "$0")/.."

# PyO3 is rebuilt if PATH changes, so this precedes the virtual environment.
# maturin would select only this package, and so rebuild the libraries with other features.
PYO3_BUILD_EXTENSION_MODULE=1 cargo build --locked --workspace --lib --tests \
    --features cubecensus-python/extension

environment=$PWD/target/python
[ -x "$environment/bin/pip" ] || python3 -m venv "$environment"
export PATH=$environment/bin:$PATH
pip install --quiet --disable-pip-version-check --no-compile --requirement crates/python/requirements-dev.txt

ruff format --check
ruff check

package=$(python -c 'import sysconfig; print(sysconfig.get_path("platlib"))')/cubecensus
rm -rf "$package"
cp -r crates/python/python/cubecensus "$package"
cp target/debug/libcubecensus_python.so "$package/_native.abi3.so"

MYPYPATH=crates/python/python mypy --strict --cache-dir target/mypy crates/python/python crates/python/tests
pytest --quiet
