// The stock definitions of cubing.js: their default tables, their notation and their patterns.

import { KPuzzle } from "cubing/kpuzzle";
import { puzzles } from "cubing/puzzles";

import { countLevels, expandMoves } from "./search.js";

const MAX_SEARCH_MOVES = 2000;

const CLOCK_MOVES = ["UL", "UR", "DL", "DR", "U", "R", "D", "L"].flatMap((pins) => [
  `${pins}1+`,
  `B${pins}1+`,
]);

/** The moves of the puzzles whose definitions derive some of them from rotations. */
const DERIVED_GENERATORS = {
  "2x2x2": ["U", "D", "R", "L", "F", "B"],
  clock: [...CLOCK_MOVES, "ALL1+", "B1+"],
  redi_cube: ["F", "UR", "U", "UL", "D", "L", "R", "B"],
};

/** Sequences in the notation that cubing.js has for one puzzle. */
const SPECIAL_SEQUENCES = {
  clock: "UR3+ DR2- U0+ ALL5- y2 L1+ UL DR",
  square1: "(3,-1) / (0, 6)/ (-2,4)",
};

/** Checks every stock definition with `checker` and `random`; the 40x40x40 if `includesLarge`. */
export async function checkStockDefinitions(checker, random, includesLarge) {
  for (const [id, loader] of Object.entries(puzzles)) {
    if (id === "40x40x40" && !includesLarge) continue;
    const { definition } = await loader.kpuzzle();
    // A new KPuzzle has only the definition, without PuzzleGeometry's other move names.
    const kpuzzle = new KPuzzle(definition);
    const fileName = checker.writeFile(`${id}.json`, JSON.stringify(definition, null, 1));
    const isRotation = (name) => /^[xyz]2?$|v$/.test(name);
    const generators =
      DERIVED_GENERATORS[id] ?? Object.keys(definition.moves).filter((name) => !isRotation(name));
    const transformations = expandMoves(kpuzzle, generators, "qtm");
    const expected = countLevels(kpuzzle.defaultPattern(), transformations, MAX_SEARCH_MOVES);
    checker.expectEqual(id, checker.countLevels([fileName], expected.length - 1), expected);

    const names = Object.keys({ ...definition.moves, ...definition.derivedMoves });
    const families = names.filter((name) => !/\d$/.test(name));
    const sequence = SPECIAL_SEQUENCES[id] ?? random.createSequence(families, 20);
    checkPattern(checker, [fileName], kpuzzle.defaultPattern().applyAlg(sequence), sequence);
  }
}

/** Checks cubing.js's patterns on the built-in cubes, with `checker` and sequences from `random`. */
export async function checkCubePatterns(checker, random) {
  const movesById = { "2x2x2": "U D R L F B x y", "3x3x3": "U D R L F B M E S Rw x y z" };
  for (const [id, moves] of Object.entries(movesById)) {
    const { definition } = await puzzles[id].kpuzzle();
    const supercube = JSON.parse(JSON.stringify(definition));
    delete supercube.defaultPattern.CENTERS?.orientationMod;
    for (const [centers, variant] of Object.entries({ plain: definition, oriented: supercube })) {
      for (let index = 0; index < 3; index++) {
        const sequence = random.createSequence(moves.split(" "), 25);
        const pattern = new KPuzzle(variant).defaultPattern().applyAlg(sequence);
        checkPattern(checker, [id, "--frame", "fixed", "--centers", centers], pattern, sequence);
      }
    }
  }
}

/** Checks with `checker` that `pattern` and `sequence` are one goal in the space of `args`. */
function checkPattern(checker, args, pattern, sequence) {
  const fileName = checker.writeFile("pattern.json", pattern.patternData);
  const actual = checker.countLevels([...args, "--goal", fileName, "--goal", sequence], 0);
  checker.expectEqual(`${args.join(" ")}: the pattern of ${sequence}`, actual, [1]);
}
