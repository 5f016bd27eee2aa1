// Random KPuzzle definitions and goal patterns, whose generators are known by construction.

import { KPattern, KPuzzle } from "cubing/kpuzzle";

import { countLevels, expandMoves } from "./search.js";

const MAX_SEARCH_MOVES = 5000;
const ROTATION_NAMES = ["x", "y", "Fv", "rv", "D_BRv"];

/** Compares the tables of `caseCount` definitions from `random`, using `checker`. */
export function checkRandomDefinitions(checker, random, caseCount) {
  for (let index = 0; index < caseCount; index++) {
    const { definition, generators } = createDefinition(random);
    const kpuzzle = new KPuzzle(definition);
    const metric = random.chooseItem(["qtm", "ftm", "listed"]);
    const transformations = expandMoves(kpuzzle, generators, metric);
    const args = [checker.writeFile("random.json", definition), "--metric", metric];
    const scramble = random.createSequence(generators, 5);
    const goals = [
      undefined,
      kpuzzle.defaultPattern().applyAlg(scramble).patternData,
      createPattern(random, definition.orbits),
    ];
    for (const goal of goals) {
      const start = goal ? new KPattern(kpuzzle, goal) : kpuzzle.defaultPattern();
      const expected = countLevels(start, transformations, MAX_SEARCH_MOVES);
      // A space of one position is an error, since no generator moves anything.
      if (expected.length === 1) continue;
      const goalArgs = goal ? ["--goal", checker.writeFile("goal.json", goal)] : [];
      const actual = checker.countLevels([...args, ...goalArgs], expected.length - 1);
      checker.expectEqual(JSON.stringify({ metric, definition, goal }), actual, expected);
    }
  }
}

/** Returns a definition from `random`, and the names of its generators. */
function createDefinition(random) {
  const orbits = Array.from({ length: random.nextInteger(1, 3) }, (_, index) => ({
    orbitName: `ORBIT${index}`,
    numPieces: random.nextInteger(1, 5),
    numOrientations: random.chooseItem([1, 2, 3, 4, 6]),
  }));
  const undeclaredOrbit = { orbitName: "UNDECLARED", numPieces: 2, numOrientations: 2 };
  const generators = ["A", "rev", "Rw"].slice(0, random.nextInteger(1, 3));
  const rotations = ROTATION_NAMES.filter(() => random.nextInteger(0, 2) === 0);
  const moves = Object.fromEntries(
    [...generators, ...rotations].map((name) => [
      name,
      createMove(random, random.nextInteger(0, 3) ? orbits : [...orbits, undeclaredOrbit]),
    ]),
  );
  const derivedMoves = {
    A: "_",
    ALIAS: "A'",
    PRODUCT: random.createSequence(generators, 3),
    BRACKETS: `[${random.chooseItem(generators)}: [A, PRODUCT]]2'`,
  };
  for (const name of rotations.length > 0 ? ["P", "Q"] : []) {
    const rotation = random.createSequence(rotations, random.nextInteger(1, 2));
    // The amount 5 exceeds the other two, so the rotations cannot cancel.
    const conjugator = `${rotations[0]}5 ${rotation}`;
    const base = random.chooseItem(generators) + random.chooseItem(["", "'"]);
    derivedMoves[name] = random.chooseItem([
      `[${conjugator}: ${base}]`,
      `${conjugator} ${base} (${conjugator})'`,
    ]);
    generators.push(name);
  }
  const defaultPattern = createPattern(random, orbits);
  return { definition: { name: "random", orbits, defaultPattern, moves, derivedMoves }, generators };
}

/** Returns a pattern of `orbits` from `random`, with identical pieces and orientation moduli. */
function createPattern(random, orbits) {
  return mapOrbits(orbits, ({ numPieces, numOrientations }) => {
    const isDistinct = random.nextInteger(0, 1) === 0;
    const pieces = random
      .createPermutation(numPieces)
      .map((piece) => (isDistinct ? piece : random.nextInteger(0, 2)));
    const orientation = pieces.map(() => random.nextInteger(0, numOrientations - 1));
    if (random.nextInteger(0, 1) === 0) return { pieces, orientation };
    const moduli = [0, 1, 2, 3].filter((modulus) => numOrientations % (modulus || 1) === 0);
    return { pieces, orientation, orientationMod: pieces.map(() => random.chooseItem(moduli)) };
  });
}

/** Returns a move of `orbits` from `random`, with twists that may be negative. */
function createMove(random, orbits) {
  return mapOrbits(orbits, ({ numPieces, numOrientations }) => ({
    permutation: random.createPermutation(numPieces),
    orientationDelta: Array.from({ length: numPieces }, () =>
      random.nextInteger(1 - numOrientations, numOrientations - 1),
    ),
  }));
}

/** Returns an object with `createEntry(orbit)` under the name of each of `orbits`. */
function mapOrbits(orbits, createEntry) {
  return Object.fromEntries(orbits.map((orbit) => [orbit.orbitName, createEntry(orbit)]));
}
