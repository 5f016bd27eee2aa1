//! One space for each general case, counted with every coset coordinate and several table depths.

use cubecensus_puzzle::{Centers, Frame, Metric, Puzzle, Space, SpaceOptions};
use cubecensus_simd::Backend;

use super::support::{
    CountParameters, add_sums, count_depth, count_reference_rows, list_coordinates,
};
use crate::cosets::burnside::BurnsideSums;
use crate::cosets::task::PassCounts;
use crate::error::{CheckError, Error};
use crate::observer::NullObserver;
use crate::row::Row;
use crate::test_support::random_spaces::create_options;
use crate::test_support::run_on_threads;

const ANTIPODE_COUNT: usize = 3;

/// Checks the words that the engine of `parameters` lists for the last non-empty of `rows` of `space`.
fn check_antipodes(space: &Space, parameters: &CountParameters, rows: &[Row]) {
    let last_row = rows.iter().rfind(|row| row.positions > 0).unwrap();
    let antipodes = run_on_threads(1, || {
        parameters
            .create_engine(space)
            .find_antipodes(last_row.depth, ANTIPODE_COUNT, &NullObserver)
            .unwrap()
    });
    assert_eq!(
        antipodes.len() as u128,
        last_row.positions.min(ANTIPODE_COUNT as u128)
    );
    for antipode in antipodes.iter() {
        assert_eq!(space.word_cost(&antipode.word), last_row.depth);
    }
}

/// Counts the cube of `layer_count` layers with `options` to `depth`, and compares with the reference
/// search. Back ends and thread counts vary from one count to the next.
fn check_cube(layer_count: usize, options: &SpaceOptions, depth: u32) {
    let space = Puzzle::cube(layer_count).unwrap().space(options).unwrap();
    let backends: Vec<_> = Backend::available().collect();
    let mut count_index = 0;
    for counts_classes in [true, false] {
        let expected = count_reference_rows(&space, depth, counts_classes);
        for coordinate in list_coordinates(&space, counts_classes) {
            for table_depth in [0, depth / 2, depth - 1, depth] {
                count_index += 1;
                let parameters = CountParameters {
                    counts_classes,
                    coordinate: coordinate.clone(),
                    backend: backends[count_index % backends.len()],
                    thread_count: 1 + count_index / 2 % 3,
                    ..CountParameters::new(&space, depth, table_depth)
                };
                let rows = parameters.count_rows(&space, &mut PassCounts::default());
                assert_eq!(rows, expected, "{options:?}, {parameters:?}");
                if table_depth == depth / 2 {
                    check_antipodes(&space, &parameters, &rows);
                }
            }
        }
    }
}

#[test]
fn the_cube_agrees_in_every_metric() {
    for (metric, depth) in [
        (Metric::Qtm, 4),
        (Metric::Ftm, 3),
        (Metric::Stm, 2),
        (Metric::Qstm, 3),
        (Metric::Atm, 2),
    ] {
        check_cube(3, &create_options(metric, "", ""), depth);
    }
}

#[test]
fn multi_word_keys_agree() {
    let oriented_centres = SpaceOptions {
        centers: Centers::Oriented,
        ..create_options(Metric::Qtm, "", "")
    };
    check_cube(3, &oriented_centres, 3);
    let fixed_frame = SpaceOptions {
        frame: Some(Frame::Fixed),
        ..create_options(Metric::Qstm, "", "")
    };
    check_cube(4, &fixed_frame, 2);
}

#[test]
fn free_frames_agree() {
    check_cube(2, &create_options(Metric::Qtm, "", ""), 3);
    let pieces = "DF:place,DB:place,UF:place,UB:place";
    let free_frame = SpaceOptions {
        frame: Some(Frame::Free),
        ..create_options(Metric::Qtm, "", pieces)
    };
    check_cube(3, &free_frame, 4);
}

#[test]
fn costs_that_skip_the_last_stored_level_agree() {
    check_cube(3, &create_options(Metric::Qtm, "U,R=2,F2=3", ""), 8);
    check_cube(
        3,
        &create_options(Metric::Qtm, "U=2,R=2,U2=3", "corners:place"),
        12,
    );
}

#[test]
fn generators_without_inverses_agree() {
    check_cube(
        3,
        &create_options(Metric::Listed, "U,R", "corners:place"),
        12,
    );
    check_cube(3, &create_options(Metric::Listed, "U,R,F", ""), 6);
}

#[test]
fn more_generators_than_mask_bits_agree() {
    check_cube(3, &create_options(Metric::Ftm, "D R,D2,F,U2", ""), 3);
    check_cube(3, &create_options(Metric::Ftm, "R U,L U'", "corners"), 3);
}

#[test]
fn half_turns_that_preserve_parity_agree() {
    check_cube(3, &create_options(Metric::Qtm, "U,R2", ""), 12);
}

#[test]
fn identical_pieces_and_ignored_orientations_agree() {
    check_cube(
        3,
        &create_options(Metric::Ftm, "", "corners:orient,edges:orient,FR=FL=BR=BL"),
        4,
    );
    check_cube(3, &create_options(Metric::Qtm, "", "DF,DR,DFR:place"), 5);
}

#[test]
fn several_goals_agree() {
    let options = SpaceOptions {
        goals: vec!["U".into(), "R F".into(), "R".into()],
        ..create_options(Metric::Qtm, "", "")
    };
    check_cube(3, &options, 3);
}

/// For a short count of so large a cube, the automaton does not even compare pairs of moves.
#[test]
fn the_expected_time_changes_no_row() {
    let options = SpaceOptions {
        frame: Some(Frame::Fixed),
        ..create_options(Metric::Stm, "", "")
    };
    let space = Puzzle::cube(12).unwrap().space(&options).unwrap();
    let expected = count_reference_rows(&space, 2, false);
    for (expected_seconds, table_depth) in [(0.0, 0), (0.0, 1), (100.0, 0)] {
        let parameters = CountParameters {
            counts_classes: false,
            expected_seconds,
            ..CountParameters::new(&space, 2, table_depth)
        };
        assert_eq!(
            parameters.count_rows(&space, &mut PassCounts::default()),
            expected
        );
    }
}

/// A recheck compares whole sums, and may store a level that the first count did not.
#[test]
fn the_table_depth_changes_no_sum() {
    let space = Space::cube(Metric::Qtm);
    let depth = 5;
    for counts_classes in [false, true] {
        let sums = [2, 4, depth].map(|table_depth| {
            let parameters = CountParameters {
                counts_classes,
                ..CountParameters::new(&space, depth, table_depth)
            };
            run_on_threads(2, || {
                add_sums(&count_depth(&parameters.create_engine(&space), depth))
            })
        });
        assert_eq!(sums, [sums[0]; 3]);
        assert_eq!(sums[0].position_count, 93_840);
        assert_eq!(sums[0].symmetric_count > 0, counts_classes);
    }
}

#[test]
fn a_sum_that_the_group_order_does_not_divide_fails_the_check() {
    let sums = BurnsideSums {
        position_count: 12,
        symmetric_count: 35,
        antisymmetric_count: 48,
    };
    let error = sums.to_row(&Space::cube(Metric::Qtm), 1, true).unwrap_err();
    assert!(matches!(
        error,
        Error::CheckFailed(CheckError::NotDivisible {
            depth: 1,
            sum: 47,
            group_order: 48
        })
    ));
}
