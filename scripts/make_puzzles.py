#!/usr/bin/env python3
"""Writes the definitions in data/puzzles from geometry. With --check, only compares them.

A piece is a unit vector, and a move rotates the pieces on one side of a plane (Rodrigues' formula).
"""

import argparse
import math
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path

OUTPUT_DIRECTORY = Path(__file__).resolve().parent.parent / "data/puzzles"
NOTICE = "Written by scripts/make_puzzles.py."
TOLERANCE = 1e-6

Vector = tuple[float, ...]
"""Coordinates towards the right, up, and towards the front."""

File = tuple[str, str]
"""A file's name and text."""


def dot_product(a: Vector, b: Vector) -> float:
    """Returns the dot product of `a` and `b`."""
    return sum(x * y for x, y in zip(a, b))


def cross_product(a: Vector, b: Vector) -> Vector:
    """Returns the cross product of `a` and `b`."""
    return tuple(a[i - 2] * b[i - 1] - a[i - 1] * b[i - 2] for i in range(3))


def normalise_sum(*vectors: Vector) -> Vector:
    """Returns the unit vector along the sum of `vectors`."""
    total = tuple(map(sum, zip(*vectors)))
    return tuple(x / math.hypot(*total) for x in total)


def rotate_point(point: Vector, axis: Vector, order: int) -> Vector:
    """Rotates `point` by 1/`order` of a turn, clockwise as seen from the unit vector `axis`."""
    cos = math.cos(math.tau / order)
    sin = -math.sin(math.tau / order)
    axial = dot_product(axis, point) * (1 - cos)
    normal = cross_product(axis, point)
    return tuple(p * cos + n * sin + a * axial for p, n, a in zip(point, normal, axis))


def find_point(point: Vector, points: Sequence[Vector]) -> int:
    """Returns the index of `point` in `points`."""
    return [math.dist(point, other) < TOLERANCE for other in points].index(True)


@dataclass(frozen=True)
class Piece:
    """A piece in its solved slot."""

    name: str
    location: Vector
    stickers: tuple[Vector, ...] = ()
    """The stickers' normals, clockwise. Empty if the orientation is ignored."""


@dataclass(frozen=True)
class Turn:
    """A rotation of the pieces whose coordinate along `axis` exceeds `cut`."""

    name: str
    axis: Vector
    order: int
    cut: float
    sets: tuple[str, ...] = ()
    """The sets that it moves. Empty means all."""


class Solid:
    """A regular solid. Each piece lies at the unit vector through its face, edge or vertex."""

    def __init__(self, faces: Mapping[str, Vector], vertex_degree: int) -> None:
        """`faces` maps names to normals, and `vertex_degree` faces meet at a vertex."""
        self.faces = {name: normalise_sum(normal) for name, normal in faces.items()}
        self.centers = [Piece(name, normal) for name, normal in self.faces.items()]
        self.edges = self.list_pieces(2)
        self.corners = self.list_pieces(vertex_degree)

    def list_pieces(self, face_count: int) -> list[Piece]:
        """Lists a piece for each `face_count` faces whose normals are closest together."""

        def sum_cosines(names: Sequence[str]) -> float:
            pairs = combinations(names, 2)
            return sum(dot_product(self.faces[a], self.faces[b]) for a, b in pairs)

        subsets = list(combinations(self.faces, face_count))
        threshold = max(map(sum_cosines, subsets)) - TOLERANCE
        return [self.create_piece(names) for names in subsets if sum_cosines(names) > threshold]

    def create_piece(self, names: Sequence[str]) -> Piece:
        """Returns the piece on the faces called `names`."""
        normals = [self.faces[name] for name in names]
        location = normalise_sum(*normals)
        stickers = normals[:1]
        while len(stickers) < len(names):
            stickers.append(rotate_point(stickers[-1], location, len(names)))
        separator = "_" if any(len(name) > 1 for name in self.faces) else ""
        name = separator.join(names[find_point(sticker, normals)] for sticker in stickers)
        return Piece(name, location, tuple(stickers))


def list_turns(pivots: Sequence[Piece], order: int, cut: float) -> list[Turn]:
    """Lists a turn of `order` at `cut` about each of `pivots`."""
    return [Turn(piece.name, piece.location, order, cut) for piece in pivots]


def drop_orientations(pieces: Sequence[Piece]) -> list[Piece]:
    """Returns `pieces` without their stickers."""
    return [replace(piece, stickers=()) for piece in pieces]


def format_row(numbers: Sequence[int]) -> str:
    """Joins `numbers` with spaces."""
    return " ".join(map(str, numbers))


def format_move_rows(pieces: Sequence[Piece], turn: Turn) -> list[str]:
    """Formats the sources of `pieces` under `turn`, then any twists. Empty if nothing moves."""
    sources = list(range(len(pieces)))
    twists = [0] * len(pieces)
    for source, piece in enumerate(pieces):
        if dot_product(piece.location, turn.axis) > turn.cut:
            location = rotate_point(piece.location, turn.axis, turn.order)
            slot = find_point(location, [other.location for other in pieces])
            sources[slot] = source
            if piece.stickers:
                first_sticker = rotate_point(piece.stickers[0], turn.axis, turn.order)
                twists[slot] = find_point(first_sticker, pieces[slot].stickers)
    if any(twists):
        return [format_row(sources), format_row(twists)]
    return [format_row(sources)] if sources != sorted(sources) else []


def format_tws(description: str, sets: Mapping[str, Sequence[Piece]], moves: Sequence[Turn]) -> str:
    """Formats a .tws file of `sets` and `moves`, with `description` as its first comment."""
    lines = [f"# {description}", f"# {NOTICE}", ""]
    for name, pieces in sets.items():
        lines += [f"# {' '.join(piece.name for piece in pieces)}"]
        lines += [f"Set {name} {len(pieces)} {len(pieces[0].stickers) or 1}"]
    lines += ["", "StartState", "End"]
    for turn in moves:
        lines += ["", f"MoveTransformation {turn.name}"]
        for name in turn.sets or sets:
            rows = format_move_rows(sets[name], turn)
            lines += [name, *rows] if rows else []
        lines += ["End"]
    return "\n".join(lines) + "\n"


CUBE = Solid(
    dict(zip("UDFBRL", [(0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1), (1, 0, 0), (-1, 0, 0)])), 3
)


def generate_tetrahedra() -> Iterator[File]:
    """Yields the Pyraminx and its variants."""
    normals = {"D": (-1, -1, -1), "F": (-1, 1, 1), "L": (1, 1, -1), "R": (1, -1, 1)}
    solid = Solid(normals, 3)
    # A vertex is named as in competition scrambles, and lies opposite one face.
    opposite_faces = {"U": "D", "L": "R", "R": "L", "B": "F"}
    vertices = [
        Piece(name, tuple(-x for x in solid.faces[face])) for name, face in opposite_faces.items()
    ]
    sets = {"corners": solid.corners, "edges": solid.edges}
    description = "The Pyraminx without its tips. A move turns two layers about a vertex."
    yield "pyraminx.tws", format_tws(description, sets, list_turns(vertices, 3, 0))

    tip_turns = [replace(turn, sets=("tips",)) for turn in list_turns(solid.corners, 3, 0.9)]
    description = "The Pyraminx, fixed in space. A move turns a face or a tip."
    moves = list_turns(solid.centers, 3, 0) + tip_turns
    text = format_tws(description, sets | {"tips": solid.corners}, moves)
    yield "pyraminx-faces-and-tips.tws", text

    description = "Jing's Pyraminx, fixed in space. A move turns either side of a cut."
    moves = list_turns(solid.centers + solid.corners, 3, 0)
    yield "jings-pyraminx.tws", format_tws(description, sets | {"centers": solid.centers}, moves)


def generate_corner_turners() -> Iterator[File]:
    """Yields the puzzles that turn about a cube's diagonals."""
    sets = {"corners": CUBE.corners, "centers": CUBE.centers}
    tetrad = [corner for corner in CUBE.corners if math.prod(corner.location) > 0]
    description = (
        "The Skewb. A move turns half of it about one of four corners, which stay in place."
    )
    yield "skewb.tws", format_tws(description, sets, list_turns(tetrad, 3, 0))

    description = "The Skewb, fixed in space. A move turns half of it about any corner."
    yield "skewb-all-corners.tws", format_tws(description, sets, list_turns(CUBE.corners, 3, 0))

    sets = {"edges": drop_orientations(CUBE.edges)}
    description = "The Dino Cube, fixed in space. A move turns the three edges at a corner."
    yield "dino.tws", format_tws(description, sets, list_turns(CUBE.corners, 3, 0.5))

    solid = Solid({corner.name: corner.location for corner in CUBE.corners}, 4)
    sets = {"corners": solid.corners, "centers": solid.centers}
    description = "The Skewb Diamond, fixed in space. A move turns half of it about any face."
    yield "skewb-diamond.tws", format_tws(description, sets, list_turns(solid.centers, 3, 0))


def generate_megaminx() -> Iterator[File]:
    """Yields the Megaminx."""
    faces: dict[str, Vector] = {"U": (0, 1, 0), "D": (0, -1, 0)}
    normal: Vector = (0, 1, 2)
    for name, opposite in zip("F L BL BR R".split(), "B DR FR FL DL".split()):
        faces |= {name: normal, opposite: tuple(-x for x in normal)}
        normal = rotate_point(normal, faces["U"], 5)
    solid = Solid(faces, 3)
    sets = {"corners": solid.corners, "edges": solid.edges}
    description = "The Megaminx. A move turns a face by a fifth."
    yield "megaminx.tws", format_tws(description, sets, list_turns(solid.centers, 5, 0.7))


def generate_cuboids() -> Iterator[File]:
    """Yields the cuboids whose sides have only half turns."""
    up, down, *sides = CUBE.centers
    half_turns = [replace(turn, name=f"{turn.name}2") for turn in list_turns(sides, 2, 0.1)]
    quarter_turns = list_turns([up, down], 4, 0.1)
    corners = drop_orientations(CUBE.corners)
    middle_edges = drop_orientations([edge for edge in CUBE.edges if edge.location[1] == 0])
    outer_edges = drop_orientations([edge for edge in CUBE.edges if edge.location[1] != 0])
    description = "The Domino, or 2x3x3, fixed in space. Its sides turn only by halves."
    moves = [*quarter_turns, *half_turns, Turn("y", up.location, 4, -2)]
    yield "domino.tws", format_tws(description, {"corners": corners, "edges": outer_edges}, moves)

    description = "The Tower Cube, or 2x2x3, held by its BL edge. Its sides turn only by halves."
    moves = quarter_turns + [turn for turn in half_turns if turn.name in ("F2", "R2")]
    yield "tower.tws", format_tws(description, {"corners": corners, "edges": middle_edges}, moves)

    edges = [replace(side, stickers=(up.location, down.location)) for side in sides]
    sets = {"corners": middle_edges, "edges": edges}
    description = "The Floppy Cube, or 1x3x3, held by its centre. Its sides turn only by halves."
    yield "floppy.tws", format_tws(description, sets, half_turns)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="exit 1 if a file would change")
    options = parser.parse_intermixed_args()
    files = [
        *generate_tetrahedra(),
        *generate_corner_turners(),
        *generate_megaminx(),
        *generate_cuboids(),
    ]
    for name, text in files:
        path = OUTPUT_DIRECTORY / name
        if not options.check:
            path.write_text(text)
        elif not path.is_file() or path.read_text() != text:
            print(f"{path} is not what this script writes", file=sys.stderr)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
