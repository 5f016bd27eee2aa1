//! The random walk, compared with a walk on a hash map of positions.

use std::assert_matches;
use std::collections::HashMap;

use cubecensus_analysis::Error;
use cubecensus_analysis::walk::{RandomWalk, compute_lower_bounds};
use cubecensus_puzzle::{Metric, Space};
use itertools::Itertools;
use num_traits::ToPrimitive;

use crate::support::{build_space, create_means};

fn start_walk(space: &Space, laziness: f64) -> RandomWalk {
    RandomWalk::new(space, laziness, create_means()).unwrap()
}

fn build_small_spaces() -> [Space; 4] {
    [
        build_space(3, Metric::Qtm, "", "corners:orient"),
        build_space(3, Metric::Listed, "U,R,F", "DF,DR,DFR"),
        build_space(3, Metric::Qtm, "U,R2=3", "corners:place"),
        build_space(3, Metric::Ftm, "U D', R L', F B'", ""),
    ]
}

#[test]
fn two_generator_2x2x2_has_expected_distances() {
    for (metric, expected) in [
        (Metric::Ftm, ["0.869953", "0.638167", "0.141596"]),
        (Metric::Qtm, ["0.937075", "0.793987", "0.500149"]),
    ] {
        let distances = start_walk(&build_space(2, metric, "U,R", ""), 0.0)
            .take(61)
            .collect_vec();
        assert_eq!(
            [10, 20, 60].map(|step| format!("{:.6}", distances[step])),
            expected
        );
    }
}

#[test]
fn distances_match_walk_without_symmetry() {
    for (space, laziness) in build_small_spaces().iter().cartesian_product([0.0, 0.25]) {
        let uniform_probability = 1.0 / space.size().unwrap().to_f64().unwrap();
        let move_probability = (1.0 - laziness) / space.generators().len() as f64;
        let mut probabilities = HashMap::from([(space.goals()[0].clone(), 1.0)]);
        for distance in start_walk(space, laziness).take(9) {
            let expected: f64 = (probabilities.values())
                .map(|probability| f64::max(probability - uniform_probability, 0.0))
                .sum();
            assert!(
                (distance - expected).abs() < 1e-9,
                "{distance}, expected {expected}"
            );
            for (position, probability) in std::mem::take(&mut probabilities) {
                for generator in space.generators() {
                    let successor = position.apply_permutation(&generator.permutation);
                    *probabilities.entry(successor).or_default() += probability * move_probability;
                }
                *probabilities.entry(position).or_default() += probability * laziness;
            }
        }
    }
}

#[test]
fn lower_bounds_never_exceed_exact_distance() {
    for (space, laziness) in build_small_spaces().iter().cartesian_product([0.0, 0.5]) {
        let all_bounds = compute_lower_bounds(space, laziness).unwrap();
        for (bounds, distance) in all_bounds.zip(start_walk(space, laziness)).take(40) {
            assert!(
                bounds.max_bound() <= distance + 1e-12,
                "{bounds:?} exceed {distance}"
            );
        }
    }
}

#[test]
fn whole_cube_has_expected_lower_bounds() {
    let compute_bounds = |metric, laziness, step| {
        let space = Space::cube(metric);
        compute_lower_bounds(&space, laziness)
            .unwrap()
            .nth(step)
            .unwrap()
    };
    assert_eq!(compute_bounds(Metric::Qtm, 0.0, 100).parity, 0.5);
    assert_eq!(compute_bounds(Metric::Qtm, 0.5, 1).parity, 0.0);
    assert!((compute_bounds(Metric::Ftm, 0.0, 3).parity - 1.0 / 54.0).abs() < 1e-15);
    assert!(compute_bounds(Metric::Ftm, 0.0, 17).counting > 0.5);
    assert_eq!(compute_bounds(Metric::Ftm, 0.0, 18).counting, 0.0);
}

#[test]
fn laziness_outside_unit_interval_is_rejected() {
    let space = build_space(2, Metric::Qtm, "U,R", "");
    for laziness in [-0.1, 1.0, f64::NAN] {
        let error = RandomWalk::new(&space, laziness, create_means()).err();
        assert_matches!(error, Some(Error::WalkLaziness(_)));
    }
}
