//! Counts by ranked keys. Each test asserts which of their algorithms it reaches.

use std::cell::RefCell;

use cubecensus_puzzle::{Frame, Metric, Puzzle, Space, SpaceOptions};
use cubecensus_simd::Backend;
use itertools::iproduct;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::TestRunner;

use super::support::{CountParameters, count_reference_rows, select_depth};
use crate::cosets::ranked::{RankedIndex, RankedTuning};
use crate::cosets::task::PassCounts;
use crate::plan::KeyFormat;
use crate::planner::coordinates::{bound_state_count, list_symmetric_coordinates};
use crate::projection::Projection;
use crate::test_support::random_spaces::{
    create_config, create_cube_space, create_options, random_spaces,
};

/// The sym-coordinate table ignores costs, so it can be far larger than the count.
const MAX_RANDOM_COSETS: f64 = 1e5;

/// Returns the coordinate of `space`, a part of the 3x3x3, that has the locations of the edges.
fn locate_edges(space: &Space) -> Projection {
    let label_colour = |orbit: usize, colour| match &space.shape().orbits()[orbit].name {
        name if name.starts_with("corners") => 0,
        _ => Projection::piece_label(space, colour),
    };
    Projection::new(space, label_colour).unwrap()
}

/// Returns parameters for counting `space` by ranked keys and the locations of the edges, to
/// `depth` from a table to `table_depth`.
fn create_parameters(space: &Space, depth: u32, table_depth: u32) -> CountParameters {
    CountParameters {
        coordinate: locate_edges(space),
        key_format: KeyFormat::Ranked,
        ..CountParameters::new(space, depth, table_depth)
    }
}

#[test]
fn the_cube_has_11_flips_and_a_rank_for_each_even_arrangement_of_the_corners() {
    let space = Space::cube(Metric::Ftm);
    let index = RankedIndex::new(&space, &locate_edges(&space)).unwrap();
    assert_eq!(index.flip_bit_count(), 11);
    // One byte of a rank has 252 values and the radix 256.
    assert_eq!(index.bitmap_bytes() * 8 / 256 * 252, 40_320 / 2 * 2187);
    let has_index = |coordinate: &Projection| RankedIndex::new(&space, coordinate).is_some();
    // The whole edges have an index too; the corners and their locations leave 12 pieces.
    assert_eq!(
        list_symmetric_coordinates(&space)
            .iter()
            .filter(|coordinate| has_index(coordinate))
            .count(),
        2
    );
}

#[test]
fn parts_of_the_cube_agree_on_every_back_end() {
    let free_frame = SpaceOptions {
        frame: Some(Frame::Free),
        ..create_options(Metric::Listed, "U2,D2,R2,L2,F2,B2,U D'", "")
    };
    let spaces = [
        (Space::cube(Metric::Qtm), 4),
        (Space::cube(Metric::Ftm), 3),
        (create_cube_space(Metric::Qtm, "U,R,F", ""), 5),
        (create_cube_space(Metric::Qtm, "U,R=2,F=3", ""), 8),
        (create_cube_space(Metric::Ftm, "U,R", ""), 6),
        (create_cube_space(Metric::Listed, "U,R,F", ""), 7),
        (create_cube_space(Metric::Ftm, "U,D,R2,L2,F2,B2", ""), 4),
        (create_cube_space(Metric::Qtm, "U D',R L',F B'", ""), 6),
        (create_cube_space(Metric::Qtm, "", "edges,corners:place"), 3),
        (Puzzle::cube(3).unwrap().space(&free_frame).unwrap(), 2),
    ];
    let mut ranked_space_count = 0;
    for (space_index, (space, depth)) in spaces.iter().enumerate() {
        if RankedIndex::new(space, &locate_edges(space)).is_none() {
            continue;
        }
        ranked_space_count += 1;
        let expected = count_reference_rows(space, *depth, true);
        for (backend, table_depth) in iproduct!(Backend::available(), [depth / 2, depth - 1]) {
            let parameters = CountParameters {
                backend,
                ..create_parameters(space, *depth, table_depth)
            };
            let mut pass_counts = PassCounts::default();
            let context = format!("space {space_index}, {backend}, table depth {table_depth}");
            assert_eq!(
                parameters.count_rows(space, &mut pass_counts),
                expected,
                "{context}"
            );
            assert!(pass_counts.ranked > 0, "{context}");
        }
    }
    assert!(ranked_space_count >= spaces.len() - 1);
}

fn random_tunings() -> impl Strategy<Value = RankedTuning> {
    let limits = (
        select(&[2, 3, 8, usize::MAX][..]),
        select(&[16, 200, 1 << 20][..]),
        select(&[0, 4, 1 << 20][..]),
        select(&[1, 1 << 13][..]),
    );
    limits.prop_map(
        |(max_pool_bitmaps, max_pool_records, min_shared_keys, keys_per_partition)| RankedTuning {
            max_pool_bitmaps,
            max_pool_records,
            min_shared_keys,
            keys_per_partition,
        },
    )
}

#[test]
fn random_spaces_agree_at_low_thresholds() {
    let ranked_spaces =
        (random_spaces(), any::<Index>()).prop_filter_map("no index", |(random, index)| {
            let mut coordinates = list_symmetric_coordinates(&random.space);
            coordinates.retain(|coordinate| {
                bound_state_count(&random.space, coordinate) <= MAX_RANDOM_COSETS
                    && RankedIndex::new(&random.space, coordinate).is_some()
            });
            (!coordinates.is_empty()).then(|| (random, index.get(&coordinates).clone()))
        });
    let backends = select(Backend::available().collect::<Vec<_>>());
    let strategy = (
        ranked_spaces,
        random_tunings(),
        backends,
        1..4usize,
        1..5u32,
    );
    let ranked_case_count = RefCell::new(0);
    let config = create_config(5, 2);
    let case_count = config.cases;
    let result = TestRunner::new(config).run(&strategy, |case| {
        let ((random, coordinate), tuning, backend, thread_count, suffix_length) = case;
        let space = &*random.space;
        let depth = select_depth(space);
        // Classes cost the reference search an image under every symmetry.
        let counts_classes = space.symmetries().len() <= 16;
        let mut parameters = CountParameters {
            counts_classes,
            coordinate,
            key_format: KeyFormat::Ranked,
            backend,
            thread_count,
            ..CountParameters::new(space, depth, depth.saturating_sub(suffix_length))
        };
        parameters.tuning.ranked = tuning;
        let mut pass_counts = PassCounts::default();
        prop_assert_eq!(
            parameters.count_rows(space, &mut pass_counts),
            count_reference_rows(space, depth, counts_classes)
        );
        *ranked_case_count.borrow_mut() += u32::from(pass_counts.ranked > 0);
        Ok(())
    });
    result.unwrap();
    assert!(ranked_case_count.into_inner() >= case_count / 2);
}

/// Returns a space with 5 flipped pieces and 4 ranked ones, whose cosets are far larger than their
/// bitmaps, and the coordinate that locates the former.
fn create_dense_space() -> (Space, Projection) {
    let definition = "Set EDGES 5 2\nSet POINTS 4 1\n\
        Solved\nEDGES\n1 2 3 4 5\nPOINTS\n1 2 3 4\nEnd\n\
        Move A\nEDGES\n2 3 4 5 1\n1 0 0 0 0\nPOINTS\n2 1 3 4\nEnd\n\
        Move B\nEDGES\n1 2 3 4 5\n1 1 0 0 0\nPOINTS\n2 3 4 1\nEnd\n\
        Move C\nEDGES\n2 3 4 5 1\n0 0 0 0 0\nPOINTS\n1 3 2 4\nEnd\n";
    let puzzle = Puzzle::parse("dense.tws", definition).unwrap();
    let space = puzzle.space(&create_options(Metric::Ftm, "", "")).unwrap();
    let label_colour = |orbit, colour| {
        if orbit == 0 {
            Projection::piece_label(&space, colour)
        } else {
            0
        }
    };
    let coordinate = Projection::new(&space, label_colour).unwrap();
    (space, coordinate)
}

#[test]
fn keys_are_generated_once_while_the_pool_holds_the_bitmap_and_in_passes_otherwise() {
    let (space, coordinate) = create_dense_space();
    let depth = 6;
    let expected = count_reference_rows(&space, depth, true);
    let partition_count = 1
        << RankedIndex::new(&space, &coordinate)
            .unwrap()
            .flip_bit_count();
    assert_eq!(partition_count, 32);
    for (backend, thread_count, max_pool_bitmaps) in
        iproduct!(Backend::available(), [1, 3], [2, 11, 40])
    {
        let mut parameters = CountParameters {
            coordinate: coordinate.clone(),
            key_format: KeyFormat::Ranked,
            backend,
            thread_count,
            ..CountParameters::new(&space, depth, 2)
        };
        parameters.tuning.ranked = RankedTuning {
            max_pool_bitmaps,
            max_pool_records: 2000,
            ..RankedTuning::default()
        };
        let context = format!("{backend}, {thread_count} threads, {max_pool_bitmaps} bitmaps");
        let mut pass_counts = PassCounts::default();
        assert_eq!(
            parameters.count_rows(&space, &mut pass_counts),
            expected,
            "{context}"
        );
        assert!(pass_counts.compacted > 0, "{context}");
        assert_eq!(
            pass_counts.partial > 0,
            max_pool_bitmaps < partition_count,
            "{context}"
        );
        assert_eq!(pass_counts.parallel > 0, thread_count > 1, "{context}");
    }
}

#[test]
fn many_threads_and_both_key_formats_agree() {
    let space = create_cube_space(Metric::Qtm, "U,R,F", "");
    let hashed = CountParameters::new(&space, 8, 4).count_rows(&space, &mut PassCounts::default());
    for thread_count in [64, 256] {
        let parameters = CountParameters {
            thread_count,
            memory_limit_bytes: 4 << 30,
            ..create_parameters(&space, 8, 4)
        };
        assert_eq!(
            parameters.count_rows(&space, &mut PassCounts::default()),
            hashed
        );
    }
}
