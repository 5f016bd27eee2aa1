//! Hoey's recurrence and the check of counts against it.

use std::cmp::Ordering;

use cubecensus_analysis::hoey::{Expectation, HoeyCheck, Recurrence};
use cubecensus_analysis::syllables::count_syllables;
use cubecensus_engine::Depth;
use cubecensus_puzzle::{Metric, Space};

use crate::support::{build_irregular_spaces, build_space, create_means, read_published_column};

/// Returns the check for a count of all depths of `space`.
fn create_check(space: &Space) -> Option<HoeyCheck> {
    HoeyCheck::for_count(space, None).unwrap()
}

#[test]
fn coefficients_are_derived_from_the_axes() {
    let quarter_turns = Recurrence::from_space(&Space::cube(Metric::Qtm)).unwrap();
    assert_eq!(quarter_turns.axis_element_counts(), [12, 18, 12, 3]);
    assert_eq!(quarter_turns.coefficients(), [8, 12, 8, 2]);
    let counts = read_published_column("3x3x3-qtm.csv", 1);
    assert_eq!(
        quarter_turns.compute_terms(&counts[..6]),
        [750_720, 120_132, 8544, 228]
    );
    let face_turns = Recurrence::from_space(&Space::cube(Metric::Ftm)).unwrap();
    assert_eq!(face_turns.axis_element_counts(), [18, 27]);
    assert_eq!(face_turns.coefficients(), [12, 18]);
}

#[test]
fn every_published_row_passes() {
    let cases = [
        (Metric::Qtm, "3x3x3-qtm.csv", 6, 744),
        (Metric::Ftm, "3x3x3-htm.csv", 4, 15),
    ];
    for (metric, file_name, shortfall_depth, shortfall) in cases {
        let counts = read_published_column(file_name, 1);
        let check = create_check(&Space::cube(metric)).unwrap();
        assert_eq!(check.check_row(&counts[..1]), None);
        for depth in 1..counts.len() {
            let result = check.check_row(&counts[..=depth]).unwrap();
            let expected = match depth.cmp(&shortfall_depth) {
                Ordering::Less => Expectation::Equal,
                Ordering::Equal => Expectation::ShortBy(shortfall),
                Ordering::Greater => Expectation::AtMost,
            };
            assert_eq!(result.expectation, expected);
            assert!(result.is_satisfied(), "{metric:?} {depth}: {result:?}");
        }
    }
}

#[test]
fn incorrect_row_fails() {
    let check = create_check(&Space::cube(Metric::Qtm)).unwrap();
    let counts = read_published_column("3x3x3-qtm.csv", 1);
    let passes = |depth: usize, count| {
        let result = check.check_row(&[&counts[..depth], &[count]].concat());
        result.unwrap().is_satisfied()
    };
    for (depth, count) in counts.iter().enumerate().take(7).skip(1) {
        assert!(!passes(depth, count + 1), "depth {depth}");
        assert!(!passes(depth, count - 1), "depth {depth}");
    }
    assert!(!passes(6, 879_624));
    assert!(passes(7, 8_239_344));
    assert!(!passes(7, 8_239_345));
    assert!(!passes(counts.len(), u128::MAX));
    let after_overflow = check.check_row(&[1, u128::MAX, 1]).unwrap();
    assert_eq!(after_overflow.prediction, u128::MAX);
}

#[test]
fn the_space_decides_how_the_check_applies() {
    let reordered_cube = create_check(&build_space(3, Metric::Qtm, "B,L,D,F,R,U", "")).unwrap();
    assert!(reordered_cube.is_whole_cube());
    assert_eq!(reordered_cube.first_shortfall(), Some((6, 744)));

    let corners = create_check(&build_space(3, Metric::Qtm, "", "corners")).unwrap();
    assert_eq!(corners.recurrence(), reordered_cube.recurrence());
    assert!(!corners.is_whole_cube());
    assert_eq!(corners.check_row(&[1, 13]).unwrap().shortfall, -1);

    // Half turns of slices commute across axes.
    assert!(create_check(&build_space(3, Metric::Stm, "", "")).is_none());
    assert!(create_check(&build_space(9, Metric::Qstm, "", "")).is_none());
}

#[test]
fn the_bound_holds_in_spaces_that_are_not_groups() {
    let mut checked_count = 0;
    for (name, space, depth) in build_irregular_spaces() {
        let Some(check) = create_check(&space) else {
            continue;
        };
        let census = count_syllables(&space, Depth::To(depth), create_means()).unwrap();
        let counts = census.position_counts();
        for depth in 1..counts.len() {
            assert!(
                check.check_row(&counts[..=depth]).unwrap().is_satisfied(),
                "{name} {depth}"
            );
        }
        checked_count += 1;
    }
    assert!(checked_count >= 5, "{checked_count}");
}
