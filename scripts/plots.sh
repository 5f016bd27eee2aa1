#!/usr/bin/env bash
# Regenerates the plots in docs/images.
# Runs the binary in CUBECENSUS if that is set, or else a new release build.
set -euo pipefail
cd "$(dirname "$0")/.."

cubecensus() {
    if [ -n "${CUBECENSUS:-}" ]; then "$CUBECENSUS" "$@"; else cargo run --release -- "$@"; fi
}

mkdir -p docs/images
cubecensus count --metric qtm --depth 12 --classes --plot docs/images/cube.svg
cubecensus count --metric ftm --moves U,R --classes --plot docs/images/two-faces.svg
