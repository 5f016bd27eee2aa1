//! Uniform samples, by Pearson's chi-squared test with fixed seeds.

use std::collections::HashMap;
use std::ops::ControlFlow;

use cubecensus_analysis::sampling::{SampleOptions, sample_positions};
use cubecensus_engine::{Depth, Lister, NullObserver, Request};
use cubecensus_puzzle::{Metric, Position, Puzzle, Space, SpaceOptions};

const DRAWS_PER_POSITION: usize = 40;

fn create_request(depth: u32) -> Request {
    Request {
        depth: Depth::To(depth),
        threads: Some(1),
        ..Request::default()
    }
}

/// Returns the cube of `layer_count` layers in face turns, with `pieces`, `moves` and `solved`.
fn create_space(layer_count: usize, [pieces, moves, solved]: [&str; 3]) -> Space {
    let to_option = |list: &str| (!list.is_empty()).then(|| list.into());
    let options = SpaceOptions {
        metric: Metric::Ftm,
        pieces: to_option(pieces),
        moves: to_option(moves),
        solved: to_option(solved),
        ..SpaceOptions::default()
    };
    Puzzle::cube(layer_count).unwrap().space(&options).unwrap()
}

/// Returns a zero count for each position of `space` at `depth`.
fn list_row(space: &Space, depth: u32) -> HashMap<Position, usize> {
    let mut counts = HashMap::new();
    let lister = Lister::new(space, &create_request(depth)).unwrap();
    let result = lister.run(&NullObserver, |listed| {
        counts.insert(space.canonicalise_rotation(&listed.to_position(space)), 0);
        ControlFlow::Continue(())
    });
    result.unwrap().1.discard();
    counts
}

/// Returns how many standard deviations the chi-squared statistic of `counts` is above its mean.
fn score_uniformity(counts: &HashMap<Position, usize>) -> f64 {
    let expected = counts.values().sum::<usize>() as f64 / counts.len() as f64;
    let terms = counts
        .values()
        .map(|&count| (count as f64 - expected).powi(2) / expected);
    let degrees = (counts.len() - 1) as f64;
    (terms.sum::<f64>() - degrees) / (2.0 * degrees).sqrt()
}

#[test]
fn every_method_draws_each_position_equally_often() {
    // These are drawn by words, by positions, by enumeration, from a subset, and in a free frame.
    let cases = [
        (3, ["DF,DR", "", ""], 2),
        (3, ["DF,DR", "", ""], 3),
        (3, ["DF,DR,DB", "U,D,R,F", ""], 8),
        (3, ["DF,DR,DB", "", "DF"], 4),
        (2, ["", "U2,D2,R2,L2,F2,B2", ""], 2),
    ];
    for (layer_count, lists, depth) in cases {
        let space = create_space(layer_count, lists);
        let mut counts = list_row(&space, depth);
        assert!(counts.len() > 3, "{lists:?}");
        let options = SampleOptions {
            sample_count: DRAWS_PER_POSITION * counts.len(),
            seed: 1,
        };
        sample_positions(
            &space,
            &create_request(depth),
            options,
            &NullObserver,
            |drawn| {
                assert_eq!(space.word_cost(&drawn.word), depth);
                let position = space.canonicalise_rotation(&drawn.to_position(&space));
                *counts
                    .get_mut(&position)
                    .expect("the position is in the row") += 1;
                ControlFlow::Continue(())
            },
        )
        .unwrap();
        assert_eq!(counts.values().sum::<usize>(), options.sample_count);
        let score = score_uniformity(&counts);
        assert!(score < 3.5, "{lists:?} at depth {depth}: {score}");
    }
}

#[test]
fn uniform_shortest_words_fail_the_same_test() {
    let space = create_space(3, ["DF,DR", "", ""]);
    let mut counts = list_row(&space, 2);
    let mut rng = fastrand::Rng::with_seed(1);
    while counts.values().sum::<usize>() < DRAWS_PER_POSITION * counts.len() {
        let word = [0; 2].map(|_| rng.usize(..space.generators().len()));
        let position = space.apply_word(&space.goals()[0], &word);
        counts.entry(position).and_modify(|count| *count += 1);
    }
    assert!(score_uniformity(&counts) > 10.0);
}
