// The oracle: breadth-first search over cubing.js's own patterns and transformations.

import { hash } from "node:crypto";

/** Returns the transformations that are one move in `metric`, for `moves` of `kpuzzle`. */
export function expandMoves(kpuzzle, moves, metric) {
  return moves.flatMap((move) => {
    const base = kpuzzle.algToTransformation(move);
    if (metric === "listed") return [base];
    if (metric === "qtm") return [base, base.invert()];
    const powerCount = base.repetitionOrder() - 1;
    return Array.from({ length: powerCount }, (_, index) => base.selfMultiply(index + 1));
  });
}

/**
 * Returns the number of patterns at each depth from `start` along `transformations`.
 *
 * The search ends at the last depth, or before a level that would apply more than `maxMoveCount`.
 */
export function countLevels(start, transformations, maxMoveCount) {
  const visited = new Set([computeKey(start)]);
  const levelSizes = [];
  let level = [start];
  while (level.length > 0) {
    levelSizes.push(level.length);
    if (levelSizes.length > 1 && level.length * transformations.length > maxMoveCount) break;
    level = level.flatMap((pattern) =>
      transformations
        .map((transformation) => pattern.applyTransformation(transformation))
        .filter((next) => visited.size < visited.add(computeKey(next)).size),
    );
  }
  return levelSizes;
}

/** Returns a digest of `pattern`. JavaScript's `%` leaves negative orientations, so it reduces. */
function computeKey(pattern) {
  const values = [];
  for (const { orbitName, numOrientations } of pattern.kpuzzle.definition.orbits) {
    const { pieces, orientation, orientationMod } = pattern.patternData[orbitName];
    for (const [slot, piece] of pieces.entries()) {
      const modulus = orientationMod?.[slot] || numOrientations;
      values.push(piece, modulus, ((orientation[slot] % modulus) + modulus) % modulus);
    }
  }
  return hash("sha1", new Uint16Array(values), "base64");
}
