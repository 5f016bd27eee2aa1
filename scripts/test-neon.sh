#!/usr/bin/env bash
# Runs the tests of the vector kernels on the NEON back end, under qemu. This checks results, not speed.
#
# Needs Debian and rustup; installs the rest. It takes about 40 minutes, and qemu 7.2 grows to 21 GB.
# With `-- --skip cosets::tests` it takes under ten.
# Usage: scripts/test-neon.sh [ARGUMENTS FOR cargo test]
set -euo pipefail
cd "$(dirname "$0")/.."

target=aarch64-unknown-linux-gnu

scripts/need.sh qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross
[ -d "$(rustc --print target-libdir --target "$target")" ] || rustup target add "$target"

libc=$(aarch64-linux-gnu-gcc -print-file-name=libc.so.6)
sysroot=$(realpath "$(dirname "$libc")/..")
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -L $sysroot"
export CARGO_TARGET_DIR=target/neon

rustc --version
cargo check --locked --target "$target" --package cubecensus
cargo test --locked --target "$target" --package cubecensus-simd --package cubecensus-engine --tests "$@"
