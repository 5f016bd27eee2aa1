#!/usr/bin/env bash
# Checks that the library compiles without the `cli` feature, and then has none of the command's
# dependencies.
set -euo pipefail
cd "$(dirname "$0")/.."

options=(--locked --package cubecensus --no-default-features)
dependencies=$(cargo tree "${options[@]}" --edges normal,build --target all --prefix none)
if grep --extended-regexp '^(clap|plotters|indicatif|ctrlc|signal-hook|console)' <<<"$dependencies"; then
    echo "The library depends on the crates above without the cli feature." >&2
    exit 1
fi
cargo check "${options[@]}" --lib
