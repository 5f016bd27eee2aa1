//! Rearrangements of the goal, as one goal component sees them.

use cubecensus_puzzle::{Colour, Permutation};

use super::tables::UnionTable;
use crate::sets::component_codecs::ComponentView;

/// The time to look up one variant.
const LOOKUP_SECONDS: f64 = 60e-9;

/// The *variants* of one component: colourings of the goal's stickers, to each of which every
/// enumerated placement is applied.
pub struct Variants {
    table_index: usize,
    /// For each byte of a state, the sticker of the position that determines it.
    stickers: Vec<usize>,
    sticker_count: usize,
    /// For each variant and sticker, the component's value.
    values: Vec<u8>,
}

impl Variants {
    /// Creates an empty list for `view`, of positions with `sticker_count` stickers.
    pub fn new(view: &ComponentView, sticker_count: usize) -> Self {
        Self {
            table_index: view.table_index,
            stickers: view.stickers.clone(),
            sticker_count,
            values: Vec::new(),
        }
    }

    /// Appends the variant with `colours`, as `view` sees them.
    pub fn push(&mut self, view: &ComponentView, colours: &[Colour]) {
        (self.values).extend(colours.iter().map(|&colour| view.encode_colour(colour)));
    }

    /// Returns the memory of the variants.
    pub fn memory_bytes(&self) -> usize {
        self.values.capacity()
    }

    /// Returns an estimate of the time of [`Self::look_up_depths`].
    pub fn estimate_seconds(&self) -> f64 {
        (self.values.len() / self.sticker_count) as f64 * LOOKUP_SECONDS
    }

    /// Yields the depth of each variant after `permutation`, if `tables` store it.
    #[inline]
    pub fn look_up_depths(
        &self,
        tables: &[UnionTable<'_>],
        permutation: &Permutation,
    ) -> impl Iterator<Item = Option<u32>> {
        let sources: Vec<_> = (self.stickers.iter())
            .map(|&sticker| permutation.source(sticker))
            .collect();
        let mut state = vec![0; sources.len()];
        (self.values.chunks_exact(self.sticker_count)).map(move |values| {
            for (byte, &source) in state.iter_mut().zip(&sources) {
                *byte = values[source];
            }
            tables[self.table_index].find_depth(&mut state)
        })
    }
}
