//! Property test: every engine gives the reference search's rows on random generators, pieces,
//! costs and goals.

use std::collections::HashSet;

use cubecensus_engine::internal::reference::ReferenceSearch;
use cubecensus_engine::{
    Backend, Census, Depth, Ending, Engine, Error, NullObserver, PlanError, Request, Row,
};
use cubecensus_puzzle::Space;
use itertools::Itertools;
use proptest::prelude::*;
use proptest::sample::select;

use crate::random_spaces::{RandomSpace, create_config, random_spaces};
use crate::support::{list_levels, run_count};

/// The reference search stops at the level that passes this many positions.
const MAX_REFERENCE_POSITIONS: usize = 2500;
/// The maximum positions times generators for the bitset engine, which indexes them all at any depth.
const MAX_BITSET_EDGES: u64 = 600_000_000;
const MAX_DEPTH: u32 = 150;
const ANTIPODE_COUNT: usize = 3;

/// The options of a count. Apart from `counts_classes`, they must not change its rows.
#[derive(Clone, Debug)]
struct CountOptions {
    thread_count: usize,
    backend: Backend,
    /// The number of depths beyond the coset engine's table.
    suffix_length: u32,
    counts_classes: bool,
}

fn random_options() -> impl Strategy<Value = CountOptions> {
    let backends = select(Backend::available().collect_vec());
    (1..4usize, backends, 0..4u32, any::<bool>()).prop_map(
        |(thread_count, backend, suffix_length, counts_classes)| CountOptions {
            thread_count,
            backend,
            suffix_length,
            counts_classes,
        },
    )
}

/// Returns the reference search's first rows of `space`, with classes if `counts_classes` is true,
/// and how they end.
fn count_reference_rows(space: &Space, counts_classes: bool) -> (Vec<Row>, Ending) {
    let mut search = ReferenceSearch::new(space, u64::MAX);
    let mut rows = Vec::new();
    let mut position_count = 0;
    // Classes cost the reference search an image under every symmetry.
    let class_cost_factor = if counts_classes {
        space.symmetries().len().div_ceil(8)
    } else {
        1
    };
    let cost_factor = space.rotation_group().len() * class_cost_factor;
    for depth in 0..=MAX_DEPTH {
        let row = search
            .count_row(depth, counts_classes, &NullObserver)
            .unwrap();
        position_count += row.positions as usize;
        rows.push(row);
        if space.size() == Some(&position_count.into()) {
            return (rows, Ending::Complete);
        }
        if depth > 1 && position_count * cost_factor > MAX_REFERENCE_POSITIONS {
            break;
        }
    }
    (rows, Ending::DepthReached)
}

/// Returns whether the bitset engine indexes `space` quickly.
fn suits_bitset(space: &Space) -> bool {
    let edges_per_position = space.rotation_group().len() * space.generators().len().max(6);
    (space.size()).is_some_and(|size| size * edges_per_position <= MAX_BITSET_EDGES.into())
}

/// Checks that the antipodes of `census` are distinct shortest words for positions in the last
/// non-empty level of `space`.
fn check_antipodes(space: &Space, census: &Census) {
    let last_row = census.rows.iter().rfind(|row| row.positions > 0).unwrap();
    let last_level: HashSet<_> = list_levels(space, last_row.depth)
        .pop()
        .unwrap()
        .into_iter()
        .collect();
    let engine = census.plan.engine;
    assert_eq!(
        census.antipodes.len() as u128,
        last_row.positions.min(ANTIPODE_COUNT as u128),
        "{engine}"
    );
    for antipode in census.antipodes.iter() {
        let position = space.apply_word(&space.goals()[antipode.goal_index], &antipode.word);
        assert_eq!(space.word_cost(&antipode.word), last_row.depth, "{engine}");
        assert!(last_level.contains(&position), "{engine}: {antipode:?}");
    }
    assert!(census.antipodes.iter().all_unique(), "{engine}");
}

/// Counts `space` with `options` on every applicable engine, and compares with the reference search.
fn check_engines(space: &Space, options: &CountOptions) {
    let (expected_rows, expected_ending) = count_reference_rows(space, options.counts_classes);
    let last_depth = expected_rows.len() as u32 - 1;
    let mut engines = vec![
        None,
        Some(Engine::Levels),
        Some(Engine::Cosets),
        Some(Engine::Bfs),
    ];
    engines.extend(suits_bitset(space).then_some(Some(Engine::Bitset)));
    for engine in engines {
        let request = Request {
            depth: match expected_ending {
                Ending::Complete => Depth::All,
                _ => Depth::To(last_depth),
            },
            classes: options.counts_classes,
            antipodes: ANTIPODE_COUNT,
            threads: Some(options.thread_count),
            engine,
            backend: Some(options.backend),
            table_depth: (engine == Some(Engine::Cosets))
                .then(|| last_depth.saturating_sub(options.suffix_length)),
            ..Request::default()
        };
        let census =
            run_count(space, &request).unwrap_or_else(|error| panic!("{engine:?}: {error}"));
        assert_eq!(census.rows, expected_rows, "{engine:?}");
        assert_eq!(census.ending, expected_ending, "{engine:?}");
        check_antipodes(space, &census);
    }
}

/// Checks that the statistics of the first rows of `space` are the same in every engine that
/// supports them, with `options`. Those of `bfs` are compared with their definitions in `sets`.
fn check_statistics(space: &Space, options: &CountOptions) {
    let last_depth = count_reference_rows(space, true).0.len() as u32 - 1;
    let count_statistics = |engine| {
        let request = Request {
            depth: Depth::To(last_depth),
            statistics: "maxima,reducing,symmetric,symmetry-types".parse().unwrap(),
            threads: Some(options.thread_count),
            engine: Some(engine),
            backend: Some(options.backend),
            table_depth: (engine == Engine::Cosets)
                .then(|| last_depth.saturating_sub(options.suffix_length)),
            ..Request::default()
        };
        match run_count(space, &request) {
            Err(Error::Plan(PlanError::Unsupported { .. })) if engine == Engine::Bitset => None,
            result => Some(
                result
                    .unwrap_or_else(|error| panic!("{engine}: {error}"))
                    .statistics,
            ),
        }
    };
    let expected = count_statistics(Engine::Bfs).unwrap();
    let mut engines = vec![Engine::Levels, Engine::Cosets];
    engines.extend(suits_bitset(space).then_some(Engine::Bitset));
    for engine in engines {
        if let Some(actual) = count_statistics(engine) {
            assert_eq!(actual, expected, "{engine}");
        }
    }
}

proptest! {
    #![proptest_config(create_config(16, 4))]

    #[test]
    fn statistics_agree_on_random_spaces(
        RandomSpace { space, .. } in random_spaces(),
        options in random_options(),
    ) {
        check_statistics(&space, &options);
    }
}

proptest! {
    #![proptest_config(create_config(4, 2))]

    #[test]
    fn engines_agree_on_random_spaces(
        RandomSpace { space, .. } in random_spaces(),
        options in random_options(),
    ) {
        check_engines(&space, &options);
    }
}
