//! Greedy construction of the stages for one level of a stabiliser chain.
//!
//! Subproducts of the stages must take the base point to every point of its orbit. Each stage is
//! the random element that comes closest, for its cost, to doubling the points reached so far.

use cubecensus_puzzle::{Permutation, ProductReplacement};

use super::fused_stages::{MAX_FUSED_STAGES, can_fuse};
use super::involution::{FlatCycles, find_centraliser_element};
use crate::bitset::random::CounterRng;

/// The control bits of a point that no subproduct reaches.
pub const UNREACHED: u64 = u64::MAX;
/// The cost of a fused stage, as a fraction of the cost of a separate pass.
const FUSED_COST_FACTOR: f64 = 0.4;
/// The cost of a pass that moves nothing, in swaps for each point.
const PASS_OVERHEAD: f64 = 0.5;

/// The stages of one level.
pub struct LevelStages {
    /// The stages, in the order in which a row passes through them.
    pub stages: Vec<Permutation>,
    /// For each point, the stages whose product has it as the source of the base point.
    pub control_bits: Vec<u64>,
}

/// The stages chosen so far, last stage first.
struct StageBuilder {
    stages: Vec<Permutation>,
    /// The index of the first stage that is fused with the latest.
    run_start: usize,
    reached_points: Vec<u32>,
    control_bits: Vec<u64>,
}

/// Returns stages for the orbit of `base_point` under `samples`, which permute `point_count` points.
/// Each stage is the best of `trial_count` elements drawn with `rng`.
pub fn build_level_stages(
    point_count: usize,
    base_point: u32,
    samples: Vec<Permutation>,
    trial_count: usize,
    rng: &mut CounterRng,
) -> LevelStages {
    let mut builder = StageBuilder {
        stages: Vec::new(),
        run_start: 0,
        reached_points: vec![base_point],
        control_bits: vec![UNREACHED; point_count],
    };
    builder.control_bits[base_point as usize] = 0;
    if samples.is_empty() {
        return builder.finish();
    }
    let mut elements = ProductReplacement::from_pool(samples);
    while builder.stages.len() + 1 < u64::BITS as usize
        && let Some(fallback) = (elements.pool().iter())
            .find(|element| builder.iter_extended_points(element).next().is_some())
    {
        let mut best_score = builder.score_stage(fallback);
        let mut best_stage = fallback.clone();
        for trial in 0..trial_count {
            let mut candidate = elements.next_element(|len| rng.draw_index(len)).clone();
            let run = &builder.stages[builder.run_start..];
            // Two trials in three look for a stage that can be fused with the current run.
            if trial >= 2 && trial % 3 != 0 && run.len() < MAX_FUSED_STAGES {
                for stage in run {
                    candidate = find_centraliser_element(stage, &candidate);
                }
            }
            let involution = FlatCycles::new(candidate.sources()).find_involution();
            let candidate = involution.unwrap_or(candidate);
            let score = builder.score_stage(&candidate);
            if score > best_score {
                best_score = score;
                best_stage = candidate;
            }
        }
        builder.add_stage(best_stage);
    }
    builder.finish()
}

impl StageBuilder {
    /// Returns the reached points whose sources under `stage` are not reached yet.
    fn iter_extended_points(&self, stage: &Permutation) -> impl Iterator<Item = u32> {
        let is_extended =
            |&point: &u32| self.control_bits[stage.source(point as usize)] == UNREACHED;
        self.reached_points.iter().copied().filter(is_extended)
    }

    /// Whether `stage` can be fused with the current run.
    fn can_fuse_with_run(&self, stage: &Permutation) -> bool {
        let run = self.stages[self.run_start..]
            .iter()
            .map(Permutation::sources);
        can_fuse(run, stage.sources())
    }

    /// Returns the logarithmic growth of the reached set that `stage` gives, divided by its cost.
    fn score_stage(&self, stage: &Permutation) -> f64 {
        let growth =
            self.iter_extended_points(stage).count() as f64 / self.reached_points.len() as f64;
        let sources = stage.sources();
        // A point on a cycle longer than 2 is swapped twice.
        let swap_counts = sources.iter().zip(0..).map(|(&source, point)| {
            u32::from(source != point) + u32::from(sources[source as usize] != point)
        });
        let cost = PASS_OVERHEAD + f64::from(swap_counts.sum::<u32>()) / sources.len() as f64;
        let cost_factor = if self.can_fuse_with_run(stage) {
            FUSED_COST_FACTOR
        } else {
            1.0
        };
        growth.ln_1p() / (cost * cost_factor)
    }

    /// Appends `stage`, and records the control bits of the points that it reaches.
    fn add_stage(&mut self, stage: Permutation) {
        for point in self.iter_extended_points(&stage).collect::<Vec<_>>() {
            let source = stage.source(point as usize);
            self.control_bits[source] = self.control_bits[point as usize] | 1 << self.stages.len();
            self.reached_points.push(source as u32);
        }
        if !self.can_fuse_with_run(&stage) {
            self.run_start = self.stages.len();
        }
        self.stages.push(stage);
    }

    /// Reverses the stages and their control bits into the order of application.
    fn finish(mut self) -> LevelStages {
        self.stages.reverse();
        let unused_bit_count = u64::BITS - self.stages.len() as u32;
        for &point in &self.reached_points {
            let bits = &mut self.control_bits[point as usize];
            *bits = bits.reverse_bits().unbounded_shr(unused_bit_count);
        }
        LevelStages {
            stages: self.stages,
            control_bits: self.control_bits,
        }
    }
}
