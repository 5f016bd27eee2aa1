// Every named puzzle of PuzzleGeometry, exported as .tws, KPuzzle and GAP, must give one table.

import { KPuzzle } from "cubing/kpuzzle";
import { getPG3DNamedPuzzles, getPuzzleGeometryByName } from "cubing/puzzle-geometry";

import { countLevels, expandMoves } from "./search.js";

const MAX_SEARCH_MOVES = 1500;

/** The puzzles that take PuzzleGeometry or the search more than a few seconds. */
const LARGE_PUZZLES = /^(\d\dx|(tera|peta|exa|zeta|yotta)minx)/;

/** Export options that change the pieces or the moves, each tried on `VARIED_PUZZLES`. */
const OPTION_VARIANTS = [
  { optimizeOrbits: true },
  { orientCenters: true },
  { outerBlockMoves: true },
  { fixedPieceType: "v" },
  { includeEdgeOrbits: false },
];
const VARIED_PUZZLES = ["3x3x3", "4x4x4", "skewb"];

/** Compares the three exports with `checker`; those of large puzzles if `includesLarge`. */
export function checkPuzzleGeometry(checker, includesLarge) {
  for (const name of Object.keys(getPG3DNamedPuzzles())) {
    if (LARGE_PUZZLES.test(name) && !includesLarge) continue;
    checkExports(checker, name, {});
    for (const options of VARIED_PUZZLES.includes(name) ? OPTION_VARIANTS : []) {
      checkExports(checker, name, options);
    }
  }
}

/** Compares with `checker` the exports of the puzzle `name` under `options`, with rotations. */
function checkExports(checker, name, options) {
  const geometry = getPuzzleGeometryByName(name, { ...options, addRotations: true });
  const definition = geometry.getKPuzzleDefinition(false);
  const kpuzzle = new KPuzzle(definition);
  const { isRotation } = geometry.getOrbitsDef(false);
  const generators = Object.keys(definition.moves).filter((_, index) => !isRotation[index]);
  const transformations = expandMoves(kpuzzle, generators, "qtm");
  const expected = countLevels(kpuzzle.defaultPattern(), transformations, MAX_SEARCH_MOVES);
  const exports = { tws: geometry.writeksolve(), json: definition, gap: geometry.writegap() };
  for (const [extension, contents] of Object.entries(exports)) {
    const fileName = checker.writeFile(`export.${extension}`, contents);
    const actual = checker.countLevels([fileName], expected.length - 1);
    checker.expectEqual(`${name} ${JSON.stringify(options)} as .${extension}`, actual, expected);
  }
}
