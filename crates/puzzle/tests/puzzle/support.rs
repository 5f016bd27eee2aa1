//! Shared test helpers: options from text, sample files, and a naive uniform-cost search.

use std::collections::{BTreeMap, HashSet};

use cubecensus_puzzle::{Error, Position, Puzzle, Space, SpaceOptions};
use itertools::Itertools;
use proptest::test_runner::{Config, RngSeed};

/// One puzzle of 18 positions, as a `.tws` file and as a KPuzzle.
pub const TWS_SAMPLE: &str = "Name three\nSet P 3 3\n\nSolved\nP\n1 2 3\n0 0 0\nEnd\n\n\
    Move A\nP\n2 1 3\nEnd\n\nMove B\nP\n2 3 1\n0 1 2\nEnd\n\nMoveAlias C A B A'\n";
pub const JSON_SAMPLE: &str = r#"{ "name": "three",
"orbits": [{ "orbitName": "P", "numPieces": 3, "numOrientations": 3 }],
"defaultPattern": { "P": { "pieces": [0, 1, 2], "orientation": [0, 0, 0], "orientationMod": [0, 0, 0] } },
"moves": { "A": { "P": { "permutation": [1, 0, 2], "orientationDelta": [0, 0, 0] } },
           "B": { "P": { "permutation": [1, 2, 0], "orientationDelta": [1, 2, 0] } } },
"derivedMoves": { "C": "[A: B]" } }
"#;

/// Returns a configuration that runs the same `case_count` cases every time.
pub fn seeded_config(case_count: u32) -> Config {
    Config {
        cases: case_count,
        rng_seed: RngSeed::Fixed(1980),
        failure_persistence: None,
        ..Config::default()
    }
}

/// Parses options from `text` such as `metric=ftm; moves=U,R`.
pub fn parse_options(text: &str) -> SpaceOptions {
    let mut options = SpaceOptions::default();
    for (key, value) in text
        .split(';')
        .filter_map(|pair| pair.trim().split_once('='))
    {
        match key {
            "metric" => options.metric = value.parse().unwrap(),
            "moves" => options.moves = Some(value.into()),
            "pieces" => options.pieces = Some(value.into()),
            "colors" => options.colors = Some(value.into()),
            "frame" => options.frame = Some(value.parse().unwrap()),
            "centers" => options.centers = value.parse().unwrap(),
            "goal" => options.goals.push(value.into()),
            "quotient" => options.quotient = Some(value.parse().unwrap()),
            _ => panic!("no option is called {key}"),
        }
    }
    options
}

/// Builds the space of `options` on the cube with `layer_count` layers, or returns the error.
pub fn try_cube_space(layer_count: usize, options: &str) -> Result<Space, Error> {
    Puzzle::cube(layer_count)?.space(&parse_options(options))
}

/// Builds the space of `options` on the cube with `layer_count` layers.
pub fn build_cube_space(layer_count: usize, options: &str) -> Space {
    try_cube_space(layer_count, options)
        .unwrap_or_else(|error| panic!("{layer_count}, {options}: {error}"))
}

/// Builds the space of `options` on the definition `text`, whose file is called `file_name`.
#[track_caller]
pub fn build_file_space(file_name: &str, text: &str, options: &str) -> Space {
    Puzzle::parse(file_name, text)
        .and_then(|puzzle| puzzle.space(&parse_options(options)))
        .unwrap_or_else(|error| panic!("{error}"))
}

/// Asserts that `text`, called `file_name`, is rejected at `expected_line` with `expected_cause`.
#[track_caller]
pub fn assert_file_error(
    file_name: &str,
    text: &str,
    expected_line: Option<usize>,
    expected_cause: &str,
) {
    match Puzzle::parse(file_name, text) {
        Err(Error::File { file, line, cause }) => {
            assert!(cause.contains(expected_cause), "{cause}");
            assert_eq!(file, file_name);
            assert_eq!(line, expected_line, "{cause}");
        }
        other => panic!("expected {expected_cause:?}, not {:?}", other.err()),
    }
}

/// Returns the size of `space` in decimal.
pub fn format_size(space: &Space) -> String {
    space.size().expect("the size is known").to_string()
}

/// Returns the names of the generators of `space`, separated by spaces.
pub fn format_generators(space: &Space) -> String {
    space
        .generators()
        .iter()
        .map(|generator| &generator.name)
        .join(" ")
}

/// Returns the positions of `space` at each distance up to `max_depth`.
pub fn search_levels(space: &Space, max_depth: u32) -> Vec<HashSet<Position>> {
    let mut queue = BTreeMap::from([(0, space.goals().to_vec())]);
    let mut visited = HashSet::new();
    let mut levels = Vec::new();
    while let Some((depth, candidates)) = queue.pop_first() {
        let level: HashSet<_> = (candidates.into_iter())
            .filter(|position| space.is_legal(position) && visited.insert(position.clone()))
            .collect();
        if level.is_empty() {
            continue;
        }
        for generator in space.generators() {
            if depth + generator.cost <= max_depth {
                let successors = level
                    .iter()
                    .map(|position| position.apply_permutation(&generator.permutation));
                queue
                    .entry(depth + generator.cost)
                    .or_default()
                    .extend(successors);
            }
        }
        levels.resize(depth as usize, HashSet::new());
        levels.push(level);
    }
    levels
}

/// Returns the number of positions of `space` at each distance up to `max_depth`.
pub fn count_levels(space: &Space, max_depth: u32) -> Vec<usize> {
    let rotation_count = space.rotation_group().len();
    let levels = search_levels(space, max_depth);
    levels
        .iter()
        .map(|level| level.len() / rotation_count)
        .collect()
}

/// Asserts that the first levels of `space` have the `expected` sizes.
#[track_caller]
pub fn assert_levels(space: &Space, expected: &[usize]) {
    assert_eq!(count_levels(space, expected.len() as u32 - 1), expected);
}
