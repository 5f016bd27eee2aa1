// Runs the binary under test on generated files, and records the results that differ.

import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";

export class Checker {
  checkCount = 0;
  failureCount = 0;
  #binaryPath;
  #directory;

  /** Tests the program at `binaryPath`, with its files in `directory`. */
  constructor(binaryPath, directory) {
    this.#binaryPath = binaryPath;
    this.#directory = directory;
  }

  /** Writes `contents`, a text or a JSON value, to `fileName`, and returns `fileName`. */
  writeFile(fileName, contents) {
    const text = typeof contents === "string" ? contents : JSON.stringify(contents);
    writeFileSync(join(this.#directory, fileName), text);
    return fileName;
  }

  /** Runs the binary with `args`, and returns its JSON output, or `{error}` if it fails. */
  runBinary(args) {
    const options = { cwd: this.#directory, encoding: "utf8", maxBuffer: 2 ** 28 };
    const result = spawnSync(this.#binaryPath, [...args, "--format", "json"], options);
    if (result.error) throw result.error;
    return result.status === 0 ? JSON.parse(result.stdout) : { error: result.stderr };
  }

  /** Returns the positions at each depth up to `maxDepth` for `args`, or the error message. */
  countLevels(args, maxDepth) {
    const output = this.runBinary(["count", ...args, "--depth", `${maxDepth}`, "--threads", "1"]);
    return output.error ?? output.rows.map((row) => Number(row.positions));
  }

  /** Records a failure, which `description` identifies, unless `actual` equals `expected`. */
  expectEqual(description, actual, expected) {
    this.checkCount++;
    if (!isDeepStrictEqual(actual, expected)) {
      this.failureCount++;
      console.error(`DIFFERS: ${description}`);
      console.error(`  cubecensus: ${JSON.stringify(actual)}`);
      console.error(`  cubing.js:  ${JSON.stringify(expected)}`);
    }
  }
}
