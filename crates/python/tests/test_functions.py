"""The results of the functions, compared with a plain search and with published values."""

import dataclasses
import math
import random
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy
import pytest

import cubecensus
from cubecensus._options import ALIASES, SPACE_DEFAULTS

SHIFT_AND_SWAP = [[1, 2, 3, 0], [1, 0, 2, 3]]
GROWTH = [1, 3, 5, 6, 5, 3, 1]


def search_levels(generators: list[list[int]], state: list[int]) -> list[set[tuple[int, ...]]]:
    levels = [{tuple(state)}]
    visited = set(levels[0])
    while level := {tuple(s[i] for i in g) for s in levels[-1] for g in generators} - visited:
        levels.append(level)
        visited |= level
    return levels


@pytest.mark.parametrize("seed", range(12))
def test_random_generators_equal_a_plain_search(seed: int) -> None:
    rng = random.Random(seed)
    generators = [rng.sample(range(6), 6) for _ in range(2)]
    colors = [0, 0, 1, 1, 2, 10]
    expected = search_levels(generators, colors)
    options: cubecensus.RunOptions = {
        "generators": generators,
        "colors": colors,
        "metric": "listed",
    }
    assert cubecensus.count(**options).positions == [len(level) for level in expected]
    antipodes = cubecensus.list_positions(depth="max", **options)
    states = [tuple(colors[i] for i in position.permutation or []) for position in antipodes]
    assert sorted(states) == sorted(expected[-1])


def test_every_form_of_generators_gives_the_same_table(tmp_path: Path) -> None:
    path = tmp_path / "graph.json"
    path.write_text(str(SHIFT_AND_SWAP))
    tables = [
        cubecensus.count(generators=SHIFT_AND_SWAP),
        cubecensus.count(generators=numpy.array(SHIFT_AND_SWAP, dtype=numpy.uint8)),
        cubecensus.count(generators=(tuple(map(numpy.int64, g)) for g in SHIFT_AND_SWAP)),
        cubecensus.count(
            generators={"L": numpy.roll(range(4), -1), "X": numpy.array([1, 0, 2, 3])}
        ),
        cubecensus.count(definition="L := (1,2,3,4); X := (1,2);", depth=numpy.int32(6)),
        cubecensus.count(path),
        cubecensus.count("lrx-4", moves=["L", "X"], engine="bfs", memory="1GB", threads=1),
    ]
    assert [table.positions for table in tables] == [GROWTH] * len(tables)
    assert tables[0].diameter == 6
    assert tables[0].mean == 3


def test_a_puzzle_has_its_own_default_metric() -> None:
    assert cubecensus.count("lx-5").positions[1] == 2
    assert cubecensus.count("lx-5", metric="qtm").positions[1] == 3


def test_every_space_option_has_an_annotation() -> None:
    names = {ALIASES.get(name, name) for name in cubecensus.SpaceOptions.__optional_keys__}
    assert names == {*SPACE_DEFAULTS, "generators", "definition"}


def test_classes_and_published_tables() -> None:
    table = cubecensus.count(metric="ftm", depth=4, classes=True)
    assert table.positions == [1, 18, 243, 3240, 43239]
    assert table.classes_sym == [1, 2, 9, 75, 934]
    assert (table.published_table, table.diameter) == ("3x3x3-htm", None)


def test_statistics_become_columns() -> None:
    columns = cubecensus.count("lrx-4", stats=["branching", "maxima"]).to_dict()
    assert list(columns["branching_factor"][:2]) == [None, 3]
    assert columns["local_maxima"][-1] == 1


def test_one_goal_or_several() -> None:
    assert cubecensus.count("lrx-4", goal="X").positions == GROWTH
    assert cubecensus.count("lrx-4", goal=["solved", "X"]).positions[0] == 2


def test_a_size_is_exact_beyond_the_limit_on_decimal_digits() -> None:
    assert cubecensus.info("lrx-2000", depth=1).size == math.factorial(2000)
    result = cubecensus.info(depth="all")
    assert result.plan is None
    assert result.rejection


def test_an_estimate_is_near_the_published_row() -> None:
    result = cubecensus.estimate(depth=7, samples=200, seed=1)
    assert result.low <= result.positions <= result.high
    assert result.positions == pytest.approx(8_221_632, rel=0.2)


def test_the_terms_of_each_depth_sum_to_its_positions() -> None:
    result = cubecensus.syllables(depth=4)
    assert result.syllables[1:3] == [12, 18]
    assert sum(term for (depth, _), term in result.terms.items() if depth == 4) == 10_011


def test_distances_of_permutations_equal_their_depths() -> None:
    levels = search_levels([*SHIFT_AND_SWAP, [3, 0, 1, 2]], [0, 1, 2, 3])
    states = numpy.array([state for level in levels for state in level])
    results = cubecensus.distances(states, generators=SHIFT_AND_SWAP)
    expected = [depth for depth, level in enumerate(levels) for _ in level]
    assert [result.distance for result in results] == expected


def test_listing_and_sampling() -> None:
    positions = cubecensus.list_positions(depth=2)
    facelets = {position.facelets for position in positions}
    assert len(facelets) == 114
    classes = cubecensus.list_positions(depth=2, classes=True)
    assert sum(position.class_size or 0 for position in classes) == 114
    assert [len(cubecensus.list_positions(depth=2, limit=limit)) for limit in (0, 5)] == [0, 5]
    first, second = (cubecensus.sample_positions(depth=2, sample=9, seed=3) for _ in range(2))
    assert first == second
    assert len(first) == 9
    assert {position.facelets for position in first} <= facelets


def test_facelets_follow_the_order_of_the_sequence() -> None:
    positions = cubecensus.list_positions(depth=2)
    facelets = {position.sequence: position.facelets for position in positions}
    assert facelets["R U"] == "UUUUUUFFFUBBRRRRRRRRRFFDFFDDDBDDBDDBFFDLLLLLLLLLUBBUBB"
    assert facelets["U R"] == "UURUUFUUFRRBRRBRRBRRDFFDFFDDDBDDBDDLFFFLLLLLLULLUBBUBB"


def test_views_are_exact_and_escaped() -> None:
    table = dataclasses.replace(cubecensus.count("lrx-4"), positions=[1, 2**63 + 1])
    assert table.to_pandas()["positions"].tolist() == [1, 2**63 + 1]
    assert "<td>9,223,372,036,854,775,809</td>" in table._repr_html_()
    assert "<td>R&#x27;</td>" in cubecensus.list_positions(depth=1)._repr_html_()
    long_table = dataclasses.replace(table, positions=[1] * 1000)
    assert len(repr(long_table).splitlines()) == 202


def test_neither_pandas_nor_numpy_is_imported() -> None:
    script = "import sys, cubecensus; repr(cubecensus.count('lrx-4')); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "pandas"} & set(modules)


@pytest.mark.parametrize(
    ("options", "exception", "message"),
    [
        ({"generators": [[2, 3, 1]]}, cubecensus.InputError, "g1.*0-based"),
        ({"generators": {"a": [1, 0], "b": [0]}}, cubecensus.InputError, '"b" has 1 entries'),
        ({"puzzle": "lrx-4", "generators": [[1, 0]]}, cubecensus.InputError, "only one of"),
        ({"puzzle": "no-such-puzzle"}, cubecensus.InputError, "no such file"),
        ({"puzzle": SHIFT_AND_SWAP}, TypeError, "generators="),
        ({"metric": "xtm"}, cubecensus.InputError, "metric: .*choose from"),
        ({"moves": 3}, cubecensus.InputError, "moves: invalid type"),
        ({"depth": -1}, cubecensus.InputError, "depth: "),
        ({"threads": 0}, cubecensus.InputError, "threads: "),
        ({"memory": "8"}, cubecensus.InputError, "memory: "),
        ({"engine": "fast"}, cubecensus.InputError, "engine: "),
        ({"deep": 3}, TypeError, "'deep'"),
        ({"depth": "all"}, cubecensus.InfeasibleError, "whole space"),
    ],
)
def test_invalid_requests_raise(
    options: dict[str, Any], exception: type[Exception], message: str
) -> None:
    with pytest.raises(exception, match=message):
        cubecensus.count(**options)


def test_invalid_positions_raise() -> None:
    with pytest.raises(cubecensus.UnreachableError):
        cubecensus.distance("F", moves="U,R")
    with pytest.raises(cubecensus.UnreachableError):
        cubecensus.distance([1, 0, 2, 3, 4, 5, 6], "top-spin-7")
    with pytest.raises(cubecensus.InputError, match="permutation of 0 to 3"):
        cubecensus.distance([1, 2, 3, 4], "lrx-4")
