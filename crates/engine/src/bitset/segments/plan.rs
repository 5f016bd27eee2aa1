//! Chooses the low slots: greedily, so that few moves touch them, and as many as the cost model prefers.

use std::ops::Add;

use cubecensus_puzzle::{Permutation, Space, Symmetry};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::patterns::{ColourCounts, MAX_COLOURS};
use crate::bitset::plane_gather::{BitMapping, GATHER_BATCH_SIZE, GatherBatch};

/// The words in a row of the bitsets, which is the unit of their dirty flags and checksums.
pub const ROW_WORDS: usize = 32;
/// The maximum number of slots: a set of them is a 64-bit mask.
const MAX_SLOTS: usize = 64;
/// The maximum number of symmetries. Each multiplies the tiles that a level examines.
const MAX_SYMMETRIES: usize = 8;
/// The maximum numbers of patterns on the low and on the high slots. Each has a table entry.
const MAX_LOW_PATTERNS: f64 = (1 << 18) as f64;
const MAX_HIGH_PATTERNS: f64 = (1 << 29) as f64;
/// The maximum words of a bitset, which has 32-bit addresses, and of a tile.
const MAX_BITSET_WORDS: f64 = 4e9;
const MAX_TILE_WORDS: f64 = (1 << 16) as f64;
/// The index covers every arrangement, so the space must have at least this fraction of them.
const MIN_REACHABLE_FRACTION: f64 = 0.2;
/// The bytes of an entry in the lists of outer patterns and of a tile's segments.
const PATTERN_ENTRY_BYTES: f64 = 16.0;

/// The division of the slots. It determines the address of every position.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SlotSplit {
    /// The slots whose colours select a bit, least significant first.
    pub low_slots: Vec<usize>,
    /// The slots whose colours select a segment, least significant first.
    pub high_slots: Vec<usize>,
}

/// Estimated dimensions of a segment index and its moves.
#[derive(Clone, Copy, Debug, Default)]
pub struct SegmentDimensions {
    /// The words of one bitset.
    pub word_count: f64,
    /// The number of stored segments.
    pub segment_count: f64,
    /// The number of patterns on the high slots, times the symmetries.
    pub pattern_image_count: f64,
    /// The segments that a level looks up.
    pub lookup_count: f64,
    /// The words that a level in which every segment is dirty copies unchanged.
    pub copied_word_count: f64,
    /// The words that it maps, including those of unused lanes.
    pub mapped_word_count: f64,
    /// The sum, over those words, of the words in their tile.
    pub tile_word_sum: f64,
    /// The words of the targets of all bit mappings.
    pub mapping_word_count: f64,
    /// The words of the largest tile.
    pub max_tile_words: f64,
    /// The bytes of the index and of the moves.
    pub table_bytes: f64,
}

/// A split, with its dimensions.
#[derive(Clone, Debug)]
pub struct SegmentPlan {
    pub split: SlotSplit,
    pub dimensions: SegmentDimensions,
}

impl SegmentDimensions {
    /// Returns the bytes, other than the bitsets, of a search on `thread_count` threads.
    pub fn count_resident_bytes(&self, thread_count: usize) -> f64 {
        self.table_bytes + thread_count as f64 * GatherBatch::count_bytes(self.max_tile_words)
    }
}

impl SlotSplit {
    /// Lists the symmetries of `space` that reduce the index: those that preserve the low slots, or
    /// only the identity if they are too many.
    pub fn list_symmetries(&self, space: &Space) -> Vec<Symmetry> {
        let low_mask = create_mask(&self.low_slots);
        let preserves_slots =
            |symmetry: &&Symmetry| map_mask(low_mask, &symmetry.sticker_permutation) == low_mask;
        let mut symmetries = space
            .symmetries()
            .iter()
            .filter(preserves_slots)
            .collect_vec();
        if symmetries.len() > MAX_SYMMETRIES {
            symmetries.truncate(1);
        }
        symmetries.into_iter().cloned().collect()
    }

    /// Estimates the fraction of the high patterns, in `colour_count` colours, that are the first of their
    /// class under `symmetries`, by Burnside's lemma.
    fn estimate_stored_fraction(&self, symmetries: &[Symmetry], colour_count: f64) -> f64 {
        let estimate_fixed_fraction = |symmetry: &Symmetry| {
            let preserves_colours = symmetry.colour_map.is_sorted();
            let is_changed = |&&slot: &&usize| {
                !preserves_colours || symmetry.sticker_permutation.source(slot) != slot
            };
            // In a fixed pattern, at least half of these slots are determined by the others.
            colour_count.powf(-0.5 * self.high_slots.iter().filter(is_changed).count() as f64)
        };
        symmetries.iter().map(estimate_fixed_fraction).sum::<f64>() / symmetries.len() as f64
    }
}

impl SegmentPlan {
    /// Lists the plans for `space`, or none if it is not one orbit with few colours. If
    /// `requires_all_symmetries`, only plans that are reduced by every symmetry are listed.
    pub fn list_candidates(space: &Space, requires_all_symmetries: bool) -> Vec<Self> {
        if count_colours(space).is_none() {
            return Vec::new();
        }
        let symmetries = space.symmetries();
        let groups = [symmetries, &symmetries[..1]]
            .into_iter()
            .dedup_by(|a, b| a.len() == b.len());
        let splits = groups
            .filter(|group| group.len() <= MAX_SYMMETRIES)
            .flat_map(|group| list_splits(space, group));
        let is_allowed = |split: &SlotSplit| {
            !requires_all_symmetries || split.list_symmetries(space).len() == symmetries.len()
        };
        splits
            .filter(is_allowed)
            .filter_map(|split| Self::new(space, split))
            .collect()
    }

    /// Returns the plan for `split`, unless that is no split of `space` or exceeds a limit.
    pub fn new(space: &Space, split: SlotSplit) -> Option<Self> {
        let totals = count_colours(space)?;
        let slots = split.low_slots.iter().chain(&split.high_slots).copied();
        let colour_count = space.colour_range(0).len() as f64;
        let low_count = split.low_slots.len();
        let low_pattern_count = colour_count.powi(low_count as i32);
        let high_pattern_count = colour_count.powi(split.high_slots.len() as i32);
        if !slots.sorted().eq(0..space.shape().slot_count())
            || low_pattern_count > MAX_LOW_PATTERNS
            || high_pattern_count > MAX_HIGH_PATTERNS
        {
            return None;
        }
        let symmetries = split.list_symmetries(space);
        let symmetry_count = symmetries.len() as f64;
        let whole = measure_tiles(totals, low_count, 0);
        let group_padding = symmetry_count * whole.kind_count * ROW_WORDS as f64;
        let stored_fraction = split.estimate_stored_fraction(&symmetries, colour_count);
        let segment_count = whole.segment_count * stored_fraction;
        let mut dimensions = SegmentDimensions {
            word_count: whole.word_count * stored_fraction + group_padding,
            segment_count,
            pattern_image_count: high_pattern_count * symmetry_count,
            // The lists of patterns may have twice the capacity that they use.
            table_bytes: 4.0 * high_pattern_count + 8.0 * segment_count + 32.0 * low_pattern_count,
            ..SegmentDimensions::default()
        };
        let low_mask = create_mask(&split.low_slots);
        let moves = symmetries
            .iter()
            .enumerate()
            .cartesian_product(space.generators());
        let move_counts = moves.map(|((symmetry_index, symmetry), generator)| {
            let permutation = symmetry.sticker_permutation.then(&generator.permutation);
            let is_copy = symmetry_index == 0 && !moves_any_slot(&permutation, low_mask);
            (count_crossings(&permutation, low_mask), is_copy)
        });
        for ((crossing_count, is_copy), move_count) in move_counts.counts().into_iter().sorted() {
            let tiles = measure_tiles(totals, low_count, crossing_count);
            let move_count = move_count as f64;
            // A tile is skipped unless it has a stored source and a stored target.
            let used_fraction = (stored_fraction * (1.0 + 0.2 * crossing_count as f64))
                .min(1.0)
                .powi(2);
            let outer_count = (split.high_slots.len() - crossing_count).div_ceil(2);
            let entry_count = 2.0 * colour_count.powi(outer_count as i32) + 2.0 * tiles.entry_count;
            dimensions.lookup_count += move_count * whole.segment_count;
            dimensions.table_bytes += move_count * PATTERN_ENTRY_BYTES * entry_count;
            if is_copy {
                dimensions.copied_word_count += move_count * whole.word_count * used_fraction;
                continue;
            }
            let unused_lane_words = tiles.mapping_word_count * GATHER_BATCH_SIZE as f64 / 2.0;
            let word_count = move_count * (whole.word_count * used_fraction + unused_lane_words);
            dimensions.mapped_word_count += word_count;
            dimensions.tile_word_sum += word_count * tiles.max_word_count;
            dimensions.mapping_word_count += move_count * tiles.mapping_word_count;
            dimensions.max_tile_words = dimensions.max_tile_words.max(tiles.max_word_count);
        }
        dimensions.table_bytes += BitMapping::count_bytes(dimensions.mapping_word_count);
        let is_within_limits = dimensions.word_count <= MAX_BITSET_WORDS
            && dimensions.max_tile_words <= MAX_TILE_WORDS;
        is_within_limits.then_some(Self { split, dimensions })
    }
}

/// Returns the colours of a position of `space`, if a segment index applies to it.
pub fn count_colours(space: &Space) -> Option<ColourCounts> {
    let shape = space.shape();
    let [orbit] = shape.orbits() else {
        return None;
    };
    let colour_count = space.colour_range(0).len();
    if orbit.orientations > 1
        || space.generators().is_empty()
        || orbit.pieces > MAX_SLOTS
        || colour_count > MAX_COLOURS.min(orbit.pieces - 1)
    {
        return None;
    }
    let count_goal_colours = |colours: &[u32]| {
        let terms = colours
            .iter()
            .map(|&colour| ColourCounts::from_colour(colour as usize));
        terms.fold(ColourCounts::default(), Add::add)
    };
    let goals = space
        .goals()
        .iter()
        .map(|goal| count_goal_colours(goal.colours()));
    let totals = goals.dedup().exactly_one().ok()?;
    let is_dense =
        space.size_with_rotations() >= MIN_REACHABLE_FRACTION * totals.count_arrangements();
    is_dense.then_some(totals)
}

/// The sizes of the tiles of one move, without symmetry.
#[derive(Default)]
struct TileSizes {
    /// The number of distinct colour counts of a tile.
    kind_count: f64,
    /// The segments and the words of all tiles.
    segment_count: f64,
    word_count: f64,
    /// The segments and the words of one tile of each kind.
    entry_count: f64,
    mapping_word_count: f64,
    max_word_count: f64,
}

/// Measures the tiles of a move that takes `crossing_count` of `low_count` low slots from high ones,
/// among the arrangements of `totals`.
fn measure_tiles(totals: ColourCounts, low_count: usize, crossing_count: usize) -> TileSizes {
    let mut sizes = TileSizes::default();
    for tile_counts in totals.list_subsets(low_count + crossing_count) {
        let count_rest = |whole: ColourCounts, part| {
            whole
                .checked_sub(part)
                .map_or(0.0, ColourCounts::count_arrangements)
        };
        let tile_count = count_rest(totals, tile_counts);
        let mut word_count = 0.0;
        for low_counts in tile_counts.list_subsets(low_count) {
            let segment_count = count_rest(tile_counts, low_counts);
            sizes.entry_count += segment_count;
            sizes.segment_count += tile_count * segment_count;
            word_count += segment_count * (low_counts.count_arrangements() / 64.0).ceil();
        }
        sizes.kind_count += 1.0;
        sizes.word_count += tile_count * word_count;
        sizes.mapping_word_count += word_count;
        sizes.max_word_count = sizes.max_word_count.max(word_count);
    }
    sizes
}

/// Lists splits of `space` with ever more low slots, each a union of orbits of `group`.
fn list_splits(space: &Space, group: &[Symmetry]) -> Vec<SlotSplit> {
    let list_orbit = |slot| {
        let images = group
            .iter()
            .map(|symmetry| symmetry.sticker_permutation.source(slot));
        images.sorted().dedup().collect_vec()
    };
    let mut orbits = (0..space.shape().slot_count())
        .rev()
        .map(list_orbit)
        .unique()
        .collect_vec();
    let mut order = Vec::new();
    let mut low_counts = Vec::new();
    // The order continues through the high slots, so that neighbouring segments have similar depths.
    while let Some(orbit_index) = orbits.iter().position_min_by_key(|orbit| {
        let mask = create_mask(&order) | create_mask(orbit);
        let score_move = |permutation| {
            2 * count_crossings(permutation, mask) + usize::from(moves_any_slot(permutation, mask))
        };
        let generators = space.generators().iter();
        generators
            .map(|generator| score_move(&generator.permutation))
            .sum::<usize>()
    }) {
        order.extend(orbits.remove(orbit_index));
        low_counts.push(order.len());
    }
    let create_split = |low_count| SlotSplit {
        low_slots: order[..low_count].to_vec(),
        high_slots: order[low_count..].to_vec(),
    };
    low_counts.into_iter().map(create_split).collect()
}

fn create_mask(slots: &[usize]) -> u64 {
    slots.iter().fold(0, |mask, slot| mask | 1 << slot)
}

/// Returns the slots from which `permutation` fills those in `mask`.
fn map_mask(mask: u64, permutation: &Permutation) -> u64 {
    let sources = permutation.sources().iter().enumerate();
    sources.fold(0, |image, (slot, source)| {
        image | (mask >> slot & 1) << source
    })
}

/// Returns the number of slots in `mask` that `permutation` fills from outside it.
fn count_crossings(permutation: &Permutation, mask: u64) -> usize {
    (map_mask(mask, permutation) & !mask).count_ones() as usize
}

/// Whether `permutation` moves a slot in `mask`.
fn moves_any_slot(permutation: &Permutation, mask: u64) -> bool {
    let mut sources = permutation.sources().iter().enumerate();
    sources.any(|(slot, &source)| mask >> slot & 1 == 1 && source as usize != slot)
}
