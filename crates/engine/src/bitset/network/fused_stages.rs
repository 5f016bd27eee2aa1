//! Fuses consecutive commuting involutions into one pass of butterflies, so that each bit plane is
//! loaded and stored once for up to four stages.

use bitvec::prelude::*;
use itertools::Itertools;

use super::involution::{FlatCycles, are_commuting_involutions};

/// The maximum number of stages in one pass: their 16 bit planes fit in registers.
pub const MAX_FUSED_STAGES: usize = 4;

/// Stages that are applied together, one butterfly at a time.
pub struct FusedStages {
    /// The indices of the stages in the network.
    pub stage_indices: Vec<usize>,
    /// For each butterfly, its 2^n bit indices for n stages. Stage `i` swaps the entries whose
    /// offsets differ in bit `i`.
    pub butterfly_indices: Vec<u32>,
}

/// Whether `stage` can be fused with the stages in `run`. All are given by their sources.
pub fn can_fuse<'a>(mut run: impl ExactSizeIterator<Item = &'a [u32]>, stage: &[u32]) -> bool {
    (1..MAX_FUSED_STAGES).contains(&run.len())
        && run.all(|other| are_commuting_involutions(stage, other))
}

/// Returns passes that apply `stages`, each given by its sources, in order.
pub fn fuse_stages(stages: &[&[u32]]) -> Vec<FusedStages> {
    let mut passes = Vec::new();
    let mut start = 0;
    while start < stages.len() {
        let end = (start + 1..stages.len())
            .find(|&next| !can_fuse(stages[start..next].iter().copied(), stages[next]))
            .unwrap_or(stages.len());
        match &stages[start..end] {
            [stage] => passes.push(FusedStages {
                stage_indices: vec![start],
                butterfly_indices: list_transpositions(stage),
            }),
            run => passes.extend(list_butterflies(run, start)),
        }
        start = end;
    }
    passes
}

/// Returns pairs of indices whose swaps, in order, apply the permutation with `sources`.
fn list_transpositions(sources: &[u32]) -> Vec<u32> {
    let cycles = FlatCycles::new(sources);
    let pairs = cycles.iter().flat_map(|cycle| cycle.windows(2));
    pairs.flatten().copied().collect()
}

/// Returns the orbits of `run`, commuting involutions that start at stage `first_stage_index`, with
/// one pass for each subset of them that moves some orbit.
fn list_butterflies(run: &[&[u32]], first_stage_index: usize) -> impl Iterator<Item = FusedStages> {
    let mut indices_by_subset = vec![Vec::new(); 1 << run.len()];
    let mut visited = bitvec![0; run[0].len()];
    let iter_members = |subset: usize| (0..run.len()).filter(move |stage| subset >> stage & 1 == 1);
    for bit in 0..visited.len() {
        if visited[bit] {
            continue;
        }
        let moving_stages = run.iter().positions(|stage| stage[bit] as usize != bit);
        let subset = moving_stages.fold(0, |subset, stage| subset | 1 << stage);
        let indices: &mut Vec<u32> = &mut indices_by_subset[subset];
        let start = indices.len();
        indices.push(bit as u32);
        // If a product of stages fixes the bit, indices repeat. Their values then stay equal.
        for stage in iter_members(subset) {
            for offset in start..indices.len() {
                indices.push(run[stage][indices[offset] as usize]);
            }
        }
        for &index in &indices[start..] {
            visited.set(index as usize, true);
        }
    }
    let non_trivial_subsets = indices_by_subset.into_iter().enumerate().skip(1);
    non_trivial_subsets
        .filter(|(_, indices)| !indices.is_empty())
        .map(move |(subset, butterfly_indices)| FusedStages {
            stage_indices: iter_members(subset)
                .map(|stage| first_stage_index + stage)
                .collect(),
            butterfly_indices,
        })
}
