"""Seeded random spaces of the 3x3x3: a few generators, on a subset of the pieces."""

import random
from dataclasses import dataclass

import cube_file

FACES = list("UDRLFB")
ALL_PIECES = dict.fromkeys(cube_file.SETS["corners"] + cube_file.SETS["edges"], "")


@dataclass(frozen=True)
class CubeSpace:
    """A metric, generators, and the pieces with their suffixes, such as `:orient`."""

    metric: str
    generators: list[str]
    pieces: dict[str, str]

    def to_arguments(self) -> list[str]:
        """Returns the options of cubecensus that select this space."""
        arguments = ["--metric", self.metric]
        if self.metric in ("qtm", "ftm") and self.generators != FACES:
            arguments += ["--moves", ",".join(self.generators)]
        if self.pieces != ALL_PIECES:
            arguments += ["--pieces", ",".join(map("".join, self.pieces.items()))]
        return arguments


def generate_sequence(rng: random.Random) -> str:
    """Returns one to three turns of distinct faces, drawn by `rng`."""
    faces = rng.sample(FACES, rng.choice([1, 1, 1, 2, 3]))
    return " ".join(face + rng.choice(["", "", "2"]) for face in faces)


def generate_space(rng: random.Random) -> CubeSpace:
    """Returns a space drawn by `rng`."""
    generators = {generate_sequence(rng) for _ in range(rng.randint(2, 6))}
    suffixes = rng.choice([[""], ["", "", ":place"], ["", ":orient"]])
    names = rng.sample(list(ALL_PIECES), rng.choice([5, 7, 9, 14, 20]))
    pieces = {name: rng.choice(suffixes) for name in names}
    return CubeSpace(rng.choice(["qtm", "ftm"]), sorted(generators), pieces)


def generate_spaces(seed: int, count: int) -> dict[str, CubeSpace]:
    """Returns `count` spaces by name, drawn with `seed`."""
    rng = random.Random(seed)
    return {f"random-{index}": generate_space(rng) for index in range(count)}
