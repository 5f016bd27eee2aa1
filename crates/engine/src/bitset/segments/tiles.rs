//! Divides the segments into the tiles of one move, and tabulates the bit mapping of each kind of tile.
//!
//! *Inner* slots are the high slots that the move exchanges with low ones, and *outer* slots are the
//! other high slots. A tile has one pattern on the outer slots, and a segment for each on the inner ones.

use cubecensus_puzzle::Symmetry;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::index::SegmentIndex;
use super::patterns::{ColourCounts, tabulate_counts, tabulate_patterns};
use crate::bitset::plane_gather::BitMapping;

/// The terms that outer slots add to the high patterns of a tile's sources and targets.
#[derive(Clone, Copy, Default)]
pub struct Tile {
    pub source: u32,
    pub target: u32,
}

/// One segment of each tile of a kind.
#[derive(Clone, Copy)]
pub struct TileSegment {
    /// The term that the inner slots add to the high pattern.
    pub pattern: u32,
    /// The offset of the segment in the tile.
    pub first_word: u32,
    pub word_count: u32,
}

/// The tiles that have the same colours on their outer slots.
pub struct TileKind {
    pub outer_counts: ColourCounts,
    pub sources: Vec<TileSegment>,
    pub targets: Vec<TileSegment>,
    /// `None` if a tile is one segment, whose bits do not move.
    pub mapping: Option<BitMapping>,
}

/// The tiles of one move.
pub struct Tiling {
    pub kinds: Vec<TileKind>,
    /// The patterns on the more significant half of the outer slots.
    pub upper_parts: Vec<(ColourCounts, Tile)>,
    /// The patterns on the other half, by their colours.
    lower_parts: FxHashMap<ColourCounts, Vec<Tile>>,
}

/// The inner slots on one side of a move.
struct InnerSlots {
    slots: Vec<usize>,
    /// For each pattern on the slots, its colours and its term in the high pattern.
    counts: Vec<ColourCounts>,
    terms: Vec<u32>,
}

impl Tiling {
    /// Tiles `index` for `action`, which permutes the slots and the colours.
    pub fn new(index: &SegmentIndex, action: &Symmetry) -> Self {
        let (low_slots, high_slots) = (&index.split.low_slots, &index.split.high_slots);
        let permutation = &action.sticker_permutation;
        let destinations = permutation.inverse();
        let (source_slots, outer_slots): (Vec<_>, Vec<_>) =
            (high_slots.iter()).partition(|&&slot| low_slots.contains(&destinations.source(slot)));
        let is_filled_from_low = |slot: &usize| low_slots.contains(&permutation.source(*slot));
        let target_slots = high_slots
            .iter()
            .copied()
            .filter(is_filled_from_low)
            .collect();
        let [source_inner, target_inner] =
            [source_slots, target_slots].map(|slots| InnerSlots::new(index, slots));

        // The image of a bit is a sum of terms from its low pattern and its inner pattern.
        let low_to_low = index.tabulate_images(low_slots, low_slots, action);
        let low_to_inner = index.tabulate_images(low_slots, &target_inner.slots, action);
        let inner_to_low = index.tabulate_images(&source_inner.slots, low_slots, action);
        let is_copy = source_inner.slots.is_empty()
            && low_to_low.iter().copied().eq(0..low_to_low.len() as u32);
        let create_kind = |tile_counts: ColourCounts| {
            let sources = source_inner.list_segments(index, tile_counts);
            let targets =
                target_inner.list_segments(index, tile_counts.map_colours(&action.colour_map));
            let count_words = |segments: &[Option<TileSegment>]| {
                segments
                    .iter()
                    .flatten()
                    .map(|segment| segment.word_count as usize)
                    .sum()
            };
            let mapping = (!is_copy).then(|| {
                let mut mapping = BitMapping::new(count_words(&sources), count_words(&targets));
                for (inner_pattern, source) in sources.iter().enumerate() {
                    let Some(source) = source else { continue };
                    let low_counts = tile_counts.checked_sub(source_inner.counts[inner_pattern]);
                    let low_patterns =
                        &index.low_patterns[&low_counts.expect("the segment exists")];
                    for (&pattern, source_bit) in low_patterns.iter().zip(64 * source.first_word..)
                    {
                        let target = targets[low_to_inner[pattern as usize] as usize];
                        let image = low_to_low[pattern as usize] + inner_to_low[inner_pattern];
                        let target_bit = 64
                            * target.expect("the move retains the colours").first_word
                            + index.low_ranks[image as usize];
                        mapping.connect(source_bit as usize, target_bit as usize);
                    }
                }
                mapping
            });
            TileKind {
                outer_counts: index
                    .totals
                    .checked_sub(tile_counts)
                    .expect("it is a subset"),
                sources: sources.into_iter().flatten().collect(),
                targets: targets.into_iter().flatten().collect(),
                mapping,
            }
        };
        let tile_counts = index
            .totals
            .list_subsets(low_slots.len() + source_inner.slots.len());

        let list_parts = |slots: &[usize]| {
            let sources = tabulate_terms(index, slots);
            let targets = index.tabulate_images(slots, high_slots, action);
            let tiles = sources
                .into_iter()
                .zip(targets)
                .map(|(source, target)| Tile { source, target });
            tabulate_counts(slots, index.colour_count)
                .into_iter()
                .zip(tiles)
        };
        let (lower_slots, upper_slots) = outer_slots.split_at(outer_slots.len() / 2);
        Self {
            kinds: tile_counts.into_iter().map(create_kind).collect(),
            upper_parts: list_parts(upper_slots).collect(),
            lower_parts: list_parts(lower_slots)
                .into_group_map()
                .into_iter()
                .collect(),
        }
    }

    /// Returns the lower parts that complete an upper part with `upper_counts` to a tile of `kind`.
    #[inline]
    pub fn find_lower_parts(&self, kind: &TileKind, upper_counts: ColourCounts) -> &[Tile] {
        let lower_counts = kind.outer_counts.checked_sub(upper_counts);
        lower_counts
            .and_then(|counts| self.lower_parts.get(&counts))
            .map_or(&[], Vec::as_slice)
    }
}

impl InnerSlots {
    fn new(index: &SegmentIndex, slots: Vec<usize>) -> Self {
        Self {
            counts: tabulate_counts(&slots, index.colour_count),
            terms: tabulate_terms(index, &slots),
            slots,
        }
    }

    /// Returns the segment of `index` for each inner pattern that a tile with `tile_counts` allows.
    fn list_segments(
        &self,
        index: &SegmentIndex,
        tile_counts: ColourCounts,
    ) -> Vec<Option<TileSegment>> {
        let mut end_word = 0;
        let create_segment = |(&counts, &pattern)| {
            let bit_count = index.low_patterns[&tile_counts.checked_sub(counts)?].len();
            let word_count = bit_count.div_ceil(64) as u32;
            end_word += word_count;
            Some(TileSegment {
                pattern,
                first_word: end_word - word_count,
                word_count,
            })
        };
        self.counts
            .iter()
            .zip(&self.terms)
            .map(create_segment)
            .collect()
    }
}

/// Returns the term that each pattern on `slots` adds to a high pattern of `index`.
fn tabulate_terms(index: &SegmentIndex, slots: &[usize]) -> Vec<u32> {
    let digit_values = index.list_digit_values(&index.split.high_slots);
    tabulate_patterns(slots, index.colour_count, |slot, colour| {
        digit_values[slot] * colour as u32
    })
}
