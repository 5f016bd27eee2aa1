//! The upper bounds, compared with the published counts.

use std::assert_matches;

use cubecensus_analysis::bounds::{Bounds, find_first_violation};
use cubecensus_analysis::{Error, Means};
use cubecensus_puzzle::{Metric, Space};

use crate::support::{build_space, create_means, read_published_column};

fn compute_bounds(metric: Metric, cutoff: Option<u32>) -> Bounds {
    Bounds::new(&Space::cube(metric), cutoff, create_means()).unwrap()
}

#[test]
fn quarter_turn_bounds_have_expected_values() {
    let bounds = compute_bounds(Metric::Qtm, None);
    let all_bounds = [&bounds.factors, &bounds.bryan, &bounds.hoey];
    let get_row = |depth: usize| all_bounds.map(|bound| bound.values[depth]);
    assert_eq!(
        bounds.forbidden_factors.count_by_length(),
        [0, 30, 6, 0, 0, 744]
    );
    assert_eq!(get_row(6), [878_880, 878_880, 879_624]);
    assert_eq!(get_row(7), [8_231_644, 8_234_208, 8_245_296]);
    assert_eq!(
        get_row(12),
        [593_331_311_787, 594_325_669_320, 596_694_646_092]
    );
    assert_eq!(
        get_row(22),
        [
            3_082_605_897_470_162_261_949,
            3_096_219_120_181_371_125_925,
            3_124_956_099_473_351_080_320
        ]
    );
    let growth_rates = all_bounds.map(|bound| format!("{:.6}", bound.growth_rate));
    assert_eq!(growth_rates, ["9.366171", "9.368730", "9.373660"]);
    assert_eq!(all_bounds.map(|bound| bound.min_diameter), [21; 3]);
    assert!(bounds.is_bryan_proved);
}

#[test]
fn bryan_refinement_bounds_the_published_counts() {
    let mut counts = read_published_column("3x3x3-qtm.csv", 1);
    let predictions = compute_bounds(Metric::Qtm, None).predict_with_bryan(&counts);
    assert_eq!(predictions.len(), counts.len() + 1);
    assert_eq!(predictions[8], 77_043_521);
    assert_eq!(predictions[12], 586_366_550_350);
    assert_eq!(find_first_violation(&predictions, &counts), None);
    counts[9] = predictions[9] + 1;
    assert_eq!(find_first_violation(&predictions, &counts), Some(9));
}

#[test]
fn short_cutoffs_reproduce_hoey_recurrence() {
    for (metric, cutoff, expected_rate) in
        [(Metric::Qtm, 4, "9.373660"), (Metric::Ftm, 2, "13.348469")]
    {
        let bounds = compute_bounds(metric, Some(cutoff));
        assert_eq!(bounds.factors.values, bounds.hoey.values);
        assert_eq!(format!("{:.6}", bounds.factors.growth_rate), expected_rate);
        assert_eq!(format!("{:.6}", bounds.hoey.growth_rate), expected_rate);
    }
}

#[test]
fn factor_bound_is_exact_up_to_cutoff_and_strict_beyond() {
    for (metric, cutoff, file_name) in [
        (Metric::Qtm, 7, "3x3x3-qtm.csv"),
        (Metric::Ftm, 5, "3x3x3-htm.csv"),
    ] {
        let values = compute_bounds(metric, Some(cutoff)).factors.values;
        let counts = read_published_column(file_name, 1);
        for (depth, (bound, count)) in (0..).zip(values.into_iter().zip(counts)) {
            assert!(bound >= count, "{metric} {depth}");
            assert_eq!(bound == count, depth <= cutoff, "{metric} {depth}");
        }
    }
}

#[test]
fn unsupported_requests_report_their_cause() {
    let find_error = |space: &Space, means| Bounds::new(space, None, means).unwrap_err();
    let one_face = build_space(3, Metric::Qtm, "U", "");
    assert_matches!(
        find_error(&one_face, create_means()),
        Error::BoundsWithoutDuplicates
    );
    let slice_turns = Space::cube(Metric::Stm);
    assert_matches!(
        find_error(&slice_turns, create_means()),
        Error::BoundsWithoutAxes
    );
    let cube = Space::cube(Metric::Qtm);
    assert_matches!(
        find_error(&cube, Means::of(1000)),
        Error::InsufficientMemory { .. }
    );
}
