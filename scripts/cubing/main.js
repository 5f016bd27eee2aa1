// Runs each group of checks against cubing.js, and exits 1 if any result differs.

import { mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";

import { Checker } from "./checker.js";
import { checkPuzzleGeometry } from "./puzzle-geometry.js";
import { checkRandomDefinitions } from "./random-definitions.js";
import { Random } from "./random.js";
import { checkCubePatterns, checkStockDefinitions } from "./stock-definitions.js";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    seed: { type: "string", default: "1980" },
    cases: { type: "string", default: "60" },
    large: { type: "boolean", default: false },
  },
});
if (positionals.length !== 1 || !/^\d+$/.test(values.seed) || !/^\d+$/.test(values.cases)) {
  console.error("Usage: scripts/check-cubing.sh BINARY [--seed N] [--cases N] [--large]");
  process.exit(2);
}

using directory = mkdtempDisposableSync(join(tmpdir(), "check-cubing-"));
const checker = new Checker(resolve(positionals[0]), directory.path);
const random = new Random(Number(values.seed));
const groups = {
  "random definitions": () => checkRandomDefinitions(checker, random, Number(values.cases)),
  "stock definitions": () => checkStockDefinitions(checker, random, values.large),
  "patterns on built-in cubes": () => checkCubePatterns(checker, random),
  "PuzzleGeometry exports": () => checkPuzzleGeometry(checker, values.large),
};
for (const [name, runGroup] of Object.entries(groups)) {
  const initialCount = checker.checkCount;
  await runGroup();
  console.log(`${name}: ${checker.checkCount - initialCount} comparisons`);
}
console.log(`${checker.failureCount} of ${checker.checkCount} comparisons differ`);
process.exitCode = checker.failureCount > 0 ? 1 : 0;
