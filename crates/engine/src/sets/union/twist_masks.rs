//! Examines many twists of one placement together, with one bit for each. A component sees only a
//! few variants among them, and each variant needs one lookup.

use cubecensus_puzzle::{Permutation, Space};
use rustc_hash::FxHashMap;

use super::tables::UnionTable;
use super::variants::Variants;
use crate::sets::component_codecs::ComponentView;

/// The maximum number of twists that are examined together.
pub const MAX_TWIST_COUNT: usize = 4096;
/// The time to merge one word of a mask.
const MASK_WORD_SECONDS: f64 = 1.5e-9;

/// A set of twists, as the index and the bits of each non-zero word.
type SparseMask = Vec<(usize, u64)>;

/// The variants that some twists give each component.
pub struct TwistMasks {
    pub twist_count: usize,
    /// For each component, its variants and the twists of each.
    components: Vec<(Variants, Vec<SparseMask>)>,
}

impl TwistMasks {
    /// Groups `twists` by their effect on the first goal of `space`, for each of `views`.
    pub fn new(space: &Space, views: &[ComponentView], twists: &[Permutation]) -> Self {
        let group_twists = |view: &ComponentView| {
            let mut variants = Variants::new(view, space.shape().sticker_count());
            let mut masks = Vec::<SparseMask>::new();
            let mut index_by_state = FxHashMap::default();
            for (index, twist) in twists.iter().enumerate() {
                let twisted = space.goals()[0].apply_permutation(&twist.inverse());
                let variant_index =
                    index_by_state
                        .entry(view.encode(&twisted))
                        .or_insert_with(|| {
                            variants.push(view, twisted.colours());
                            masks.push(Vec::new());
                            masks.len() - 1
                        });
                let (mask, bit) = (&mut masks[*variant_index], 1 << (index % 64));
                match mask.last_mut() {
                    Some((word_index, bits)) if *word_index == index / 64 => *bits |= bit,
                    _ => mask.push((index / 64, bit)),
                }
            }
            (variants, masks)
        };
        Self {
            twist_count: twists.len(),
            components: views.iter().map(group_twists).collect(),
        }
    }

    /// Returns the approximate memory of the tables.
    pub fn memory_bytes(&self) -> usize {
        let components = self.components.iter();
        components
            .map(|(variants, _)| variants.memory_bytes())
            .sum()
    }

    /// Returns an estimate of the time of [`Self::count_by_depth`].
    pub fn estimate_seconds(&self) -> f64 {
        let estimate_component = |(variants, masks): &(Variants, Vec<SparseMask>)| {
            let word_count: usize = masks.iter().map(Vec::len).sum();
            variants.estimate_seconds() + word_count as f64 * MASK_WORD_SECONDS
        };
        self.components.iter().map(estimate_component).sum()
    }

    /// Writes to `counts` the number of twists at each depth of `tables`, after `permutation`.
    /// Overwrites `scratch`.
    pub fn count_by_depth(
        &self,
        tables: &[UnionTable<'_>],
        permutation: &Permutation,
        scratch: &mut Vec<u64>,
        counts: &mut [u64],
    ) {
        let word_count = self.twist_count.div_ceil(64);
        scratch.clear();
        scratch.resize((counts.len() + 1) * word_count, 0);
        // For each depth, the twists that some component has at that depth.
        let (covered, depth_masks) = scratch.split_at_mut(word_count);
        for (variants, masks) in &self.components {
            for (depth, mask) in variants.look_up_depths(tables, permutation).zip(masks) {
                let Some(depth) = depth else { continue };
                let depth_mask = &mut depth_masks[depth as usize * word_count..][..word_count];
                for &(word_index, bits) in mask {
                    depth_mask[word_index] |= bits;
                }
            }
        }
        for (mask, count) in depth_masks.chunks_exact(word_count).zip(counts) {
            *count = 0;
            for (word, covered_word) in mask.iter().zip(&mut *covered) {
                *count += u64::from((word & !*covered_word).count_ones());
                *covered_word |= word;
            }
        }
    }
}
