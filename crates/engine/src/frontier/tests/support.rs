//! Test spaces, table construction, and a hash-map search that serves as the oracle.

use std::collections::{BTreeMap, BTreeSet};

use cubecensus_puzzle::{Metric, Position, Puzzle, Space, SpaceOptions};
use cubecensus_simd::Backend;
use itertools::Itertools;

use crate::NullObserver;
use crate::frontier::FrontierTable;
use crate::kernels::{KeyColumns, KeyLayout, LastMoveMask, ProductBatch};
use crate::projection::Projection;
use crate::symmetry::sym_coordinate::{BuildDepth, SymCoordinateTable};
use crate::system::memory_budget::MemoryBudget;

/// A memory limit that no test table approaches.
pub const AMPLE_BYTES: u64 = 256 << 20;

/// The part of a position that serves as the coset coordinate.
#[derive(Clone, Copy, Debug)]
pub enum CosetChoice {
    Empty,
    /// The first orbit, without orientations.
    FirstOrbitPieces,
    FirstOrbit,
    WholePosition,
}

/// The positions of one level, each with the generators that end one of its shortest words.
pub type NaiveLevel = BTreeMap<Position, BTreeSet<usize>>;

/// Returns the space of the 3x3x3 in `metric` with `moves` and `pieces`; empty strings mean all.
pub fn build_cube_space(metric: Metric, moves: &str, pieces: &str) -> Space {
    let options = SpaceOptions {
        metric,
        moves: (!moves.is_empty()).then(|| moves.into()),
        pieces: (!pieces.is_empty()).then(|| pieces.into()),
        ..SpaceOptions::default()
    };
    Puzzle::cube(3).unwrap().space(&options).unwrap()
}

/// Returns the space of the `.tws` definition `text` in `metric`.
pub fn parse_space(text: &str, metric: Metric) -> Space {
    let puzzle = Puzzle::parse("test.tws", text).unwrap();
    let options = SpaceOptions {
        metric,
        ..SpaceOptions::default()
    };
    puzzle.space(&options).unwrap()
}

/// Returns the space of independent cycles of `cycle_lengths`, with one generator each, in `metric`.
pub fn build_dial_space(cycle_lengths: &[usize], metric: Metric) -> Space {
    let mut sets = String::new();
    let mut moves = String::new();
    for (name, &length) in ('A'..).zip(cycle_lengths) {
        sets += &format!("Set S{name} {length} 1\n");
        let sources = (2..=length).chain([1]).join(" ");
        moves += &format!("Move {name}\nS{name}\n{sources}\nEnd\n");
    }
    parse_space(&format!("{sets}Solved\nEnd\n{moves}"), metric)
}

/// Runs `work` in a new pool of `thread_count` threads.
pub fn run_in_pool<T: Send>(thread_count: usize, work: impl FnOnce() -> T + Send) -> T {
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(thread_count)
        .build();
    pool.unwrap().install(work)
}

/// Returns an empty table of `space` with `coset` as its coset coordinate, that can be expanded to
/// `max_depth` on `backend` within `budget`.
pub fn create_table<'a>(
    space: &'a Space,
    coset: CosetChoice,
    max_depth: u32,
    backend: Backend,
    budget: &MemoryBudget,
) -> FrontierTable<'a> {
    let projection = Projection::new(space, |orbit, colour| match coset {
        CosetChoice::FirstOrbitPieces if orbit == 0 => Projection::piece_label(space, colour),
        CosetChoice::FirstOrbit if orbit == 0 => colour,
        CosetChoice::WholePosition => colour,
        _ => 0,
    });
    let projection = projection.unwrap();
    let in_coset = KeyLayout::find_in_coset_projection(space, &projection).unwrap();
    let simd_token = backend.try_token().unwrap();
    let depth = BuildDepth::ShortestPathEdges(max_depth);
    let classes = SymCoordinateTable::build(
        space,
        projection,
        depth,
        budget.available_bytes(),
        simd_token,
        &NullObserver,
    );
    FrontierTable::new(space, classes.unwrap(), in_coset, simd_token, budget).unwrap()
}

/// Expands `table` until it has the level at `max_depth`.
pub fn expand_to_depth(table: &mut FrontierTable<'_>, max_depth: u32) {
    while table.level_count() <= max_depth {
        table.expand_level(&NullObserver, &|_| {}).unwrap();
    }
}

/// Returns the levels of `space` up to `max_depth`, ending early after `max_positions` positions.
pub fn search_naively(space: &Space, max_depth: u32, max_positions: usize) -> Vec<NaiveLevel> {
    let mut visited: BTreeSet<_> = space.goals().iter().cloned().collect();
    let mut levels = vec![NaiveLevel::from_iter(
        visited.iter().map(|goal| (goal.clone(), BTreeSet::new())),
    )];
    while levels.len() <= max_depth as usize && visited.len() < max_positions {
        let mut level = NaiveLevel::new();
        for (generator_index, generator) in space.generators().iter().enumerate() {
            let parent_depth = levels.len().checked_sub(generator.cost as usize);
            for parent in parent_depth
                .into_iter()
                .flat_map(|depth| levels[depth].keys())
            {
                let child = parent.apply_permutation(&generator.permutation);
                if space.is_legal(&child) && !visited.contains(&child) {
                    level.entry(child).or_default().insert(generator_index);
                }
            }
        }
        visited.extend(level.keys().cloned());
        levels.push(level);
    }
    levels
}

/// Asserts that the buckets of `table` hold exactly the representatives of `expected_levels`,
/// with their last-move masks.
pub fn assert_levels_equal(table: &FrontierTable<'_>, expected_levels: &[NaiveLevel]) {
    let coordinates = table.sym_coordinates();
    let layout = table.layout();
    let representatives: BTreeSet<_> = (0..coordinates.class_count() as u32)
        .map(|class| coordinates.representative(class))
        .collect();
    for (depth, level) in (0..).zip(expected_levels) {
        let mut actual: Vec<(Position, LastMoveMask)> = Vec::new();
        for class in table.nonempty_classes(depth) {
            let mut batch = ProductBatch::default();
            let mut keys = KeyColumns::new(layout.words_per_key());
            table.queue_bucket(depth, class, &mut batch);
            batch.multiply(table.simd_token(), layout, &mut keys);
            let bucket = table.bucket(depth, class);
            let read_entry = |index| {
                (
                    table.unpack_position(class, &keys, index),
                    bucket.read_mask(layout, index),
                )
            };
            actual.extend((0..keys.len()).map(read_entry));
        }
        actual.sort_unstable();
        // A layout of 8-bit values has no spare bits for masks.
        let has_masks = layout.projection().max_value_count() <= 64;
        let mut expected = Vec::new();
        for (position, last_moves) in level {
            let state = coordinates
                .projection()
                .project_position(table.space(), position);
            if representatives.contains(&state[..]) {
                let masks = last_moves
                    .iter()
                    .map(|&index| layout.mask_groups().generator_mask(index));
                let mask = masks
                    .filter(|_| has_masks)
                    .fold(0, |union, mask| union | mask);
                expected.push((position.clone(), mask));
            }
        }
        assert!(actual == expected, "the entries differ at depth {depth}");
        assert_eq!(table.entry_count(depth), expected.len(), "depth {depth}");
        assert_eq!(
            table.count_positions(depth),
            level.len() as u128,
            "depth {depth}"
        );
    }
}
