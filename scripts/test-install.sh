#!/usr/bin/env bash
# Installs the last commit from a path, from Git and from packaged crates, and runs each binary
# without the checkout. Also checks each package's files, and runs its doctests from the package alone.
# Usage: scripts/test-install.sh [ARGUMENTS FOR cargo install, such as --debug]
set -euo pipefail
repository=$(cd "$(dirname "$0")/.." && pwd)
work_directory=$(mktemp -d)
trap 'rm -rf "$work_directory"' EXIT
export CARGO_TARGET_DIR=$repository/target/install
cd "$work_directory"

# Runs a count and a verification with the binary under the installation root $1.
check_installation() {
    "$1/bin/cubecensus" count --depth 7 --format bfile | grep --line-regexp '7 8221632'
    "$1/bin/cubecensus" verify 2x2x2-qtm cross-htm pyraminx
    echo "The $1 installation works."
}

# Checks that the extracted package in the directory $1 has its licences, README and metadata.
check_package_files() {
    cmp "$1/LICENSE-MIT" "$repository/LICENSE-MIT"
    cmp "$1/LICENSE-APACHE" "$repository/LICENSE-APACHE"
    test -s "$1/README.md"
    for key in description license readme keywords categories rust-version; do
        grep --quiet "^$key = " "$1/Cargo.toml" || { echo "$1 has no $key" >&2; return 1; }
    done
}

git clone --quiet "$repository" source
cargo install --locked --root path --path source/crates/cubecensus "$@"
cargo install --locked --root git --git "file://$work_directory/source" cubecensus "$@"

rm -rf "$CARGO_TARGET_DIR/package"
cargo package --manifest-path source/Cargo.toml --no-verify \
    --package=cubecensus{,-analysis,-data,-engine,-puzzle,-simd}
rm -rf source

# The extracted packages form a workspace, and patches replace the registry's copies of them.
mkdir packages
{
    printf '[workspace]\nmembers = ["cubecensus-*"]\nresolver = "3"\n'
    printf '[profile.dev]\nopt-level = 1\ndebug = false\n'
    printf '[profile.dev.package.cubecensus]\nopt-level = 0\n'
    printf '[patch.crates-io]\n'
} >packages/Cargo.toml
for archive in "$CARGO_TARGET_DIR"/package/*.crate; do
    tar --extract --file "$archive" --directory packages
    directory=$(basename "$archive" .crate)
    check_package_files "packages/$directory"
    package_name=${directory%-*}
    if [ "$package_name" != cubecensus ]; then
        printf '%s.path = "%s"\n' "$package_name" "$directory" >>packages/Cargo.toml
    fi
done
cargo install --root packaged --path packages/cubecensus-[0-9]* "$@"
cargo test --manifest-path packages/Cargo.toml --workspace --doc
rm -rf packages

for installation in path git packaged; do
    check_installation "$installation"
done
