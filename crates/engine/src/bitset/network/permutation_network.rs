//! A permutation group as a fixed sequence of conditional stages, from a stabiliser chain.
//!
//! Every element of the group is the product of a subsequence of the stages. Rows that need
//! different elements can therefore pass through the stages together, each with its own *control
//! bits*. Sifting an element's base images through the chain gives those bits.

use std::ops::Range;

use bitvec::prelude::*;
use cubecensus_puzzle::Permutation;

use super::fused_stages::{FusedStages, fuse_stages};
use super::stage_builder::{UNREACHED, build_level_stages};
use crate::bitset::random::CounterRng;
use crate::error::Error;

/// The stages, and the tables that give the control bits of an element.
pub struct PermutationNetwork {
    bit_count: usize,
    inverse_stages: Vec<Permutation>,
    levels: Vec<NetworkLevel>,
    passes: Vec<FusedStages>,
}

/// The stages for one base point.
struct NetworkLevel {
    stage_range: Range<usize>,
    /// For each source of the base point, the stages of this level that give it.
    control_bits: Vec<u64>,
}

impl PermutationNetwork {
    /// Factors the group of which `samples` are uniform random elements and `base` is a base.
    ///
    /// The first `bit_count` points are the bits of a row; any further points only distinguish
    /// elements. Each stage is the best of `trial_count` elements drawn with `rng`. With too few
    /// samples the network lacks some elements, which [`Self::sift`] then rejects.
    ///
    /// `check_progress` is called before each level with the number of stages and levels so far.
    ///
    /// # Errors
    ///
    /// `check_progress` fails.
    pub fn new(
        bit_count: usize,
        base: &[u32],
        mut samples: Vec<Permutation>,
        trial_count: usize,
        rng: &mut CounterRng,
        mut check_progress: impl FnMut(usize, usize) -> Result<(), Error>,
    ) -> Result<Self, Error> {
        let mut network = Self {
            bit_count,
            inverse_stages: Vec::new(),
            levels: Vec::new(),
            passes: Vec::new(),
        };
        let point_count = samples[0].sources().len();
        let mut stages = Vec::new();
        for (level_index, &base_point) in base.iter().enumerate() {
            check_progress(stages.len(), level_index)?;
            let built =
                build_level_stages(point_count, base_point, samples.clone(), trial_count, rng);
            let level = NetworkLevel {
                stage_range: stages.len()..stages.len() + built.stages.len(),
                control_bits: built.control_bits,
            };
            network
                .inverse_stages
                .extend(built.stages.iter().map(Permutation::inverse));
            stages.extend(built.stages);
            // Dividing by this level's factor leaves uniform elements of the base point's stabiliser.
            let is_last_level = level_index + 1 == base.len();
            let divide_sample = |sample: Permutation| {
                let control_bits = level.control_bits[sample.source(base_point as usize)];
                if is_last_level || control_bits == UNREACHED {
                    return None;
                }
                let mut sources = sample.sources().to_vec();
                network.apply_inverse_stages(&level, control_bits, &mut sources);
                Permutation::from_sources(sources)
            };
            samples = samples.into_iter().filter_map(divide_sample).collect();
            network.levels.push(level);
        }
        let bit_sources: Vec<_> = stages
            .iter()
            .map(|stage| &stage.sources()[..bit_count])
            .collect();
        network.passes = fuse_stages(&bit_sources);
        Ok(network)
    }

    /// The number of bits in a row.
    pub fn bit_count(&self) -> usize {
        self.bit_count
    }

    /// The number of stages.
    pub fn stage_count(&self) -> usize {
        self.inverse_stages.len()
    }

    /// The bytes of the stages and tables.
    pub fn memory_bytes(&self) -> usize {
        let stages = self
            .inverse_stages
            .iter()
            .map(|stage| size_of_val(stage.sources()));
        let levels = self
            .levels
            .iter()
            .map(|level| size_of_val(&*level.control_bits));
        let passes = self
            .passes
            .iter()
            .map(|pass| size_of_val(&*pass.butterfly_indices));
        stages.chain(levels).chain(passes).sum()
    }

    /// The stages as the kernel applies them.
    pub(super) fn passes(&self) -> &[FusedStages] {
        &self.passes
    }

    /// Writes to `control_bits` the stages of the element whose sources at the base points are
    /// `base_images`, which is overwritten. Returns `None` if the network has no such element.
    #[inline]
    pub fn sift(&self, base_images: &mut [u32], control_bits: &mut [u32]) -> Option<()> {
        control_bits.fill(0);
        for (level_index, level) in self.levels.iter().enumerate() {
            let level_bits = level.control_bits[base_images[level_index] as usize];
            if level_bits == UNREACHED {
                return None;
            }
            self.apply_inverse_stages(level, level_bits, &mut base_images[level_index + 1..]);
            let mut shifted = u128::from(level_bits) << (level.stage_range.start % 32);
            for word in &mut control_bits[level.stage_range.start / 32..] {
                *word |= shifted as u32;
                shifted >>= 32;
            }
        }
        Some(())
    }

    /// Returns the index to which the element with `control_bits` moves each bit of a row.
    pub fn compute_destinations(&self, control_bits: &[u32]) -> Vec<u32> {
        let mut destinations: Vec<_> = (0..self.bit_count as u32).collect();
        for stage_index in control_bits.view_bits::<Lsb0>().iter_ones() {
            self.apply_inverse_stage(stage_index, &mut destinations);
        }
        destinations
    }

    /// Maps `points` by the inverse of each stage of `level` that `level_bits` selects.
    #[inline]
    fn apply_inverse_stages(&self, level: &NetworkLevel, mut level_bits: u64, points: &mut [u32]) {
        while level_bits != 0 && !points.is_empty() {
            let stage_index = level.stage_range.start + level_bits.trailing_zeros() as usize;
            self.apply_inverse_stage(stage_index, points);
            level_bits &= level_bits - 1;
        }
    }

    /// Maps `points` by the inverse of stage `stage_index`.
    #[inline]
    fn apply_inverse_stage(&self, stage_index: usize, points: &mut [u32]) {
        let sources = self.inverse_stages[stage_index].sources();
        for point in points {
            *point = sources[*point as usize];
        }
    }
}
