//! The coverage of the confidence intervals of estimates.

use cubecensus_engine::Sampler;
use cubecensus_engine::{Depth, NullObserver, Request};
use cubecensus_puzzle::{Metric, Space};

/// The number of positions at 11 quarter turns, from OEIS A080602.
const EXPECTED_POSITIONS: f64 = 62_549_615_248.0;
const SEED_COUNT: u64 = 200;

#[test]
fn intervals_cover_the_true_count_at_the_stated_rate() {
    let space = Space::cube(Metric::Qtm);
    let request = Request {
        depth: Depth::To(11),
        table_depth: Some(9),
        ..Request::default()
    };
    let sampler = Sampler::new(&space, &request, Some(300), &NullObserver).unwrap();
    let estimates: Vec<_> = (0..SEED_COUNT)
        .map(|seed| sampler.estimate(seed, &NullObserver).unwrap())
        .collect();
    let covering_count = estimates
        .iter()
        .filter(|estimate| (estimate.low..=estimate.high).contains(&EXPECTED_POSITIONS))
        .count();
    // Three standard deviations of the binomial distribution, either side of 190.
    assert!((181..=199).contains(&covering_count), "{covering_count}");
    let total: f64 = estimates.iter().map(|estimate| estimate.positions).sum();
    let bias = total / SEED_COUNT as f64 / EXPECTED_POSITIONS - 1.0;
    assert!(bias.abs() < 0.01, "{bias}");
}
