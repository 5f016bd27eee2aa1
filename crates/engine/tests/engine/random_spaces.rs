//! Proptest strategies for small random spaces: parts of cubes, and random definition files.
//!
//! The engine's unit tests include this file too.

use std::fmt;
use std::sync::Arc;

use cubecensus_puzzle::{Frame, Metric, Puzzle, Space, SpaceOptions};
use itertools::Itertools;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;

const CUBE_MOVES: [&str; 14] = [
    "U", "D", "R", "L", "F", "B", "U2", "D2", "R2", "L2", "F2", "B2", "U'", "R'",
];
const DEFINED_MOVES: [&str; 4] = ["A", "B", "C", "D"];
/// Generating sets with many symmetries, which random ones seldom have.
const SYMMETRIC_MOVE_LISTS: [&str; 10] = [
    "U,D,R,L,F,B",
    "U,R",
    "U,R,F",
    "U2,D2,R2,L2,F2,B2",
    "U,D,R2,L2,F2,B2",
    "U D',R L',F B'",
    "U D,R L,F B",
    "U,R2,F2",
    "M,U",
    "M,E,S",
];
const PIECE_SELECTIONS: [&str; 16] = [
    "corners",
    "corners:place",
    "corners:orient",
    "edges:orient",
    "edges:orient,FR=FL=BR=BL",
    "DF,DR,DB,DL",
    "DF:place,DB:place,UF:place,UB:place",
    "DF=DR=DB=DL",
    "UF=UB,DF=DB",
    "UFR,DBL",
    "UFR=UBL",
    "UFR:place",
    "UF",
    "FR,DFR",
    "edges",
    "centers",
];

/// A space, with the description that a failed test prints.
#[derive(Clone)]
pub struct RandomSpace {
    pub space: Arc<Space>,
    description: String,
}

impl fmt::Debug for RandomSpace {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.description)
    }
}

/// Returns a configuration with a fixed `seed`, and `PROPTEST_CASES` divided by `case_divisor` cases.
pub fn create_config(seed: u64, case_divisor: u32) -> ProptestConfig {
    let default = ProptestConfig::default();
    ProptestConfig {
        rng_seed: RngSeed::Fixed(seed),
        cases: default.cases / case_divisor,
        failure_persistence: None,
        max_shrink_iters: 100,
        ..default
    }
}

/// Returns options with `metric`, `moves` and `pieces`. An empty list selects the default.
pub fn create_options(metric: Metric, moves: &str, pieces: &str) -> SpaceOptions {
    let to_option = |list: &str| (!list.is_empty()).then(|| list.to_owned());
    SpaceOptions {
        metric,
        moves: to_option(moves),
        pieces: to_option(pieces),
        ..SpaceOptions::default()
    }
}

/// Returns the space of the 3x3x3 with `metric`, `moves` and `pieces`, as for [`create_options`].
pub fn create_cube_space(metric: Metric, moves: &str, pieces: &str) -> Space {
    Puzzle::cube(3)
        .unwrap()
        .space(&create_options(metric, moves, pieces))
        .unwrap()
}

/// Returns a strategy for parts of cubes and random puzzles, in equal proportion.
pub fn random_spaces() -> impl Strategy<Value = RandomSpace> {
    prop_oneof![random_cubes(), random_puzzles()]
}

/// Returns the space of `puzzle`, which `source` describes, with `options`, if they are compatible.
fn create_space(puzzle: &Puzzle, source: &str, options: &SpaceOptions) -> Option<RandomSpace> {
    Some(RandomSpace {
        space: Arc::new(puzzle.space(options).ok()?),
        description: format!("{source}\n{options:?}"),
    })
}

/// Returns a strategy for sequences of one to three of `moves`.
fn random_sequences(moves: &'static [&'static str]) -> impl Strategy<Value = String> {
    vec(select(moves), 1..4).prop_map(|names| names.join(" "))
}

/// Returns a strategy for a metric and a cyclic list of move costs.
fn random_metrics() -> impl Strategy<Value = (Metric, Vec<u32>)> {
    let metrics = select(&[Metric::Qtm, Metric::Ftm, Metric::Listed][..]);
    let costs = prop_oneof![2 => Just(vec![1]), 1 => vec(1..5u32, 1..4)];
    (metrics, costs)
}

/// Formats `moves` as a list of generators, with the cyclic `costs` if `metric` allows costs.
fn format_move_list(metric: Metric, moves: Vec<String>, costs: &[u32]) -> String {
    let append_cost = |(name, &cost): (String, &u32)| {
        if metric == Metric::Ftm || cost == 1 {
            name
        } else {
            format!("{name}={cost}")
        }
    };
    moves
        .into_iter()
        .zip(costs.iter().cycle())
        .map(append_cost)
        .join(",")
}

fn random_cubes() -> impl Strategy<Value = RandomSpace> {
    let symmetric_moves = select(&SYMMETRIC_MOVE_LISTS[..])
        .prop_map(|list| list.split(',').map(String::from).collect());
    let moves = prop_oneof![symmetric_moves, vec(random_sequences(&CUBE_MOVES), 1..4)];
    let goals = prop_oneof![
        4 => Just(Vec::new()),
        2 => vec(random_sequences(&CUBE_MOVES), 1..4),
        1 => Just(vec!["rotations".into()]),
    ];
    let frames = select(&[Frame::Fixed, Frame::Fixed, Frame::Free][..]);
    let layer_counts = select(&[2, 3, 3, 3, 3][..]);
    let pieces = subsequence(&PIECE_SELECTIONS[..], 0..3);
    let parameters = (layer_counts, random_metrics(), moves, pieces, goals, frames);
    parameters.prop_filter_map("incompatible options", |parameters| {
        let (layer_count, (metric, mut costs), moves, pieces, goals, frame) = parameters;
        // If every cost exceeds 1, the depth is large and the sym-coordinate table is slow to build.
        costs[0] = 1;
        let moves = format_move_list(metric, moves, &costs);
        let options = SpaceOptions {
            frame: Some(frame),
            goals,
            ..create_options(metric, &moves, &pieces.join(","))
        };
        let puzzle = Puzzle::cube(layer_count).unwrap();
        create_space(&puzzle, &format!("{layer_count} layers"), &options)
    })
}

/// One orbit of a definition file.
#[derive(Clone, Debug)]
struct OrbitDefinition {
    orientation_count: usize,
    solved_labels: Vec<usize>,
    /// Whether the orientation of the pieces with label 1 is ignored.
    ignores_first_label: bool,
    /// For each of `DEFINED_MOVES`, the source and the twist of each slot.
    moves: Vec<(Vec<usize>, Vec<usize>)>,
}

fn random_orbits() -> impl Strategy<Value = OrbitDefinition> {
    (2..8usize, 1..4usize).prop_flat_map(|(slot_count, orientation_count)| {
        let distinct = Just((1..=slot_count).collect_vec());
        let labels = prop_oneof![distinct.clone(), vec(1..4usize, slot_count)];
        // Reversals commute with more permutations than shuffles do, and so give symmetries.
        let reversal = (0..slot_count, 0..slot_count).prop_map(move |(first, second)| {
            let mut sources = (1..=slot_count).collect_vec();
            sources[first.min(second)..=first.max(second)].reverse();
            sources
        });
        let permutations = prop_oneof![distinct.prop_shuffle(), reversal];
        let twists = prop_oneof![
            Just(vec![0; slot_count]),
            vec(0..orientation_count, slot_count)
        ];
        let moves = vec((permutations, twists), DEFINED_MOVES.len());
        (labels, prop::bool::weighted(0.2), moves).prop_map(
            move |(solved_labels, ignores_first_label, moves)| OrbitDefinition {
                orientation_count,
                solved_labels,
                ignores_first_label,
                moves,
            },
        )
    })
}

/// Returns the text of a `.tws` file with `orbits`.
fn format_definition(orbits: &[OrbitDefinition]) -> String {
    let format_block = |title: &str, format_rows: &dyn Fn(&OrbitDefinition) -> [String; 2]| {
        let format_orbit =
            |(index, orbit)| format!("S{index}\n{}\n", format_rows(orbit).join("\n"));
        format!(
            "{title}\n{}End\n",
            orbits.iter().enumerate().map(format_orbit).join("")
        )
    };
    let mut text = String::new();
    for (index, orbit) in orbits.iter().enumerate() {
        text += &format!(
            "Set S{index} {} {}\n",
            orbit.solved_labels.len(),
            orbit.orientation_count
        );
    }
    text += &format_block("Solved", &|orbit| {
        let format_twist = |&label| {
            if orbit.ignores_first_label && label == 1 {
                "?"
            } else {
                "0"
            }
        };
        [
            orbit.solved_labels.iter().join(" "),
            orbit.solved_labels.iter().map(format_twist).join(" "),
        ]
    });
    for (move_index, name) in DEFINED_MOVES.iter().enumerate() {
        text += &format_block(&format!("Move {name}"), &|orbit| {
            let (sources, twists) = &orbit.moves[move_index];
            [sources, twists].map(|row| row.iter().join(" "))
        });
    }
    text
}

fn random_puzzles() -> impl Strategy<Value = RandomSpace> {
    let goals = prop_oneof![
        Just(Vec::new()),
        vec(random_sequences(&DEFINED_MOVES), 1..4)
    ];
    let moves = subsequence(DEFINED_MOVES.map(String::from).to_vec(), 1..=4);
    let parameters = (vec(random_orbits(), 1..3), random_metrics(), moves, goals);
    parameters.prop_filter_map("invalid definition", |parameters| {
        let (orbits, (metric, costs), moves, goals) = parameters;
        let options = SpaceOptions {
            goals,
            ..create_options(metric, &format_move_list(metric, moves, &costs), "")
        };
        let text = format_definition(&orbits);
        create_space(&Puzzle::parse("random.tws", &text).ok()?, &text, &options)
    })
}
