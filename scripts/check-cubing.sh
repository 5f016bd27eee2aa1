#!/usr/bin/env bash
# Checks the definition readers against cubing.js, which it installs on first use.
# Usage: scripts/check-cubing.sh BINARY [--seed N] [--cases N] [--large]
set -euo pipefail

package_directory=$(dirname "$0")/cubing
npm ls --prefix "$package_directory" >/dev/null 2>&1 ||
    npm install --prefix "$package_directory" --no-package-lock --ignore-scripts --silent
exec node "$package_directory/main.js" "$@"
