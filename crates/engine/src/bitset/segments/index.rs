//! A perfect hash of the arrangements of a multiset, reduced by symmetry.
//!
//! Only the segment with the smallest high pattern of each symmetry class is stored. Segments start at
//! whole words, and are packed without regard to the rows of the bitset.

use std::collections::BTreeMap;

use bitvec::prelude::*;
use cubecensus_puzzle::{Colour, Position, Space, Symmetry};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::Xxh3;

use super::patterns::{ColourCounts, list_digit_values, tabulate_counts, tabulate_patterns};
use super::plan::{ROW_WORDS, SlotSplit, count_colours};
use crate::bitset::bit_index::BitIndex;
use crate::bitset::layout::BitAddress;
use crate::error::{CheckError, EngineLimit, Error, PlanError};
use crate::observer::Observer;
use crate::request::Engine;
use crate::symmetry::tables::{SymmetryIndex, SymmetryTables};

/// The address of a segment that is not stored.
pub const ABSENT: u32 = u32::MAX;
const ROW_BITS: usize = 64 * ROW_WORDS;

/// The segments that have the same low colours and the same stabiliser. They start on a row.
struct SegmentGroup {
    first_row: usize,
    low_counts: ColourCounts,
    bit_count: usize,
    stabiliser: Vec<SymmetryIndex>,
    high_patterns: Vec<u32>,
}

/// Maps positions to bit addresses, and back.
pub struct SegmentIndex {
    pub(super) split: SlotSplit,
    pub(super) colour_count: usize,
    pub(super) totals: ColourCounts,
    /// The patterns on the low slots that have each multiset of colours, in the order of their bits.
    pub(super) low_patterns: BTreeMap<ColourCounts, Vec<u32>>,
    /// For each pattern on the low slots, its bit in a segment.
    pub(super) low_ranks: Vec<u32>,
    /// For each pattern on the high slots, the first word of its segment, or [`ABSENT`].
    pub(super) first_words: Vec<u32>,
    groups: Vec<SegmentGroup>,
    row_count: usize,
    tables: SymmetryTables,
}

impl SegmentGroup {
    /// The bits from one segment to the next.
    fn stride_bits(&self) -> usize {
        self.bit_count.next_multiple_of(64)
    }

    /// Returns the number of positions among the first `bit_count` bits of the group's rows.
    fn count_positions_before(&self, bit_count: usize) -> usize {
        let stride = self.stride_bits();
        let count = bit_count / stride * self.bit_count + (bit_count % stride).min(self.bit_count);
        count.min(self.high_patterns.len() * self.bit_count)
    }
}

impl SegmentIndex {
    /// Indexes `space` by `split`, which has a plan.
    ///
    /// # Errors
    ///
    /// `observer` cancels the run, or the index exceeds 32-bit addresses or fails its check.
    pub fn new(space: &Space, split: SlotSplit, observer: &dyn Observer) -> Result<Self, Error> {
        let totals = count_colours(space).expect("the split has a plan");
        let colour_count = space.colour_range(0).len();
        let mut low_patterns = BTreeMap::<_, Vec<u32>>::new();
        let rank_pattern = |(counts, pattern)| {
            let patterns = low_patterns.entry(counts).or_default();
            patterns.push(pattern);
            patterns.len() as u32 - 1
        };
        let low_counts = tabulate_counts(&split.low_slots, colour_count).into_iter();
        let mut index = Self {
            low_ranks: low_counts.zip(0..).map(rank_pattern).collect(),
            low_patterns,
            first_words: vec![ABSENT; colour_count.pow(split.high_slots.len() as u32)],
            groups: Vec::new(),
            row_count: 0,
            tables: SymmetryTables::new(space, split.list_symmetries(space)),
            split,
            colour_count,
            totals,
        };
        for ((stabiliser, low_counts), high_patterns) in index.group_patterns(observer)? {
            let stabiliser = stabiliser.view_bits::<Lsb0>().iter_ones();
            let group = SegmentGroup {
                first_row: index.row_count,
                low_counts,
                bit_count: index.low_patterns[&low_counts].len(),
                stabiliser: stabiliser
                    .map(|symmetry| symmetry as SymmetryIndex)
                    .collect(),
                high_patterns,
            };
            index.row_count += (group.high_patterns.len() * group.stride_bits()).div_ceil(ROW_BITS);
            if index.row_count * ROW_WORDS >= ABSENT as usize {
                let (engine, limit) = (Engine::Bitset, EngineLimit::SpaceTooLarge);
                return Err(PlanError::Unsupported { engine, limit }.into());
            }
            let words = (group.first_row * ROW_WORDS..).step_by(group.stride_bits() / 64);
            for (&pattern, first_word) in group.high_patterns.iter().zip(words) {
                index.first_words[pattern as usize] = first_word as u32;
            }
            index.groups.push(group);
        }
        index.check_position_count()?;
        Ok(index)
    }

    /// The number of rows of a bitset, and the words of each.
    pub fn shape(&self) -> (usize, usize) {
        (self.row_count, ROW_WORDS)
    }

    /// Returns a checksum of all data that determines the address of a position.
    pub fn compute_checksum(&self) -> u64 {
        let mut hasher = Xxh3::new();
        hasher.update(bytemuck::cast_slice(&self.first_words));
        hasher.update(bytemuck::cast_slice(&self.low_ranks));
        hasher.digest()
    }

    /// Returns the number of positions that a bit of the row `row_index` represents.
    pub fn find_orbit_size(&self, row_index: usize) -> usize {
        self.tables.order() / self.find_group(row_index).stabiliser.len()
    }

    /// Returns the number of bits of the row `row_index` that are positions, and not padding.
    pub fn count_row_bits(&self, row_index: usize) -> usize {
        let group = self.find_group(row_index);
        let first_bit = (row_index - group.first_row) * ROW_BITS;
        group.count_positions_before(first_bit + ROW_BITS) - group.count_positions_before(first_bit)
    }

    /// Lists each row of symmetric segments, with a mask of the first bit of each of its classes.
    pub fn iter_representative_masks(&self) -> impl Iterator<Item = (usize, BitBox<u64>)> {
        let groups = self
            .groups
            .iter()
            .filter(|group| group.stabiliser.len() > 1);
        groups.flat_map(|group| {
            let tabulate_images = |&symmetry: &SymmetryIndex| {
                let symmetry = &self.tables.symmetries()[usize::from(symmetry)];
                self.tabulate_images(&self.split.low_slots, &self.split.low_slots, symmetry)
            };
            let images = group.stabiliser.iter().map(tabulate_images).collect_vec();
            let is_first =
                |&pattern: &u32| images.iter().all(|map| map[pattern as usize] >= pattern);
            let mut mask: BitVec<u64> = self.low_patterns[&group.low_counts]
                .iter()
                .map(is_first)
                .collect();
            mask.resize(group.stride_bits(), false);
            let segment_words = mask.into_vec();
            let row_count = (group.high_patterns.len() * group.stride_bits()).div_ceil(ROW_BITS);
            (0..row_count).map(move |row| {
                let words = (row * ROW_WORDS..(row + 1) * ROW_WORDS)
                    .map(|word| segment_words[word % segment_words.len()]);
                (
                    group.first_row + row,
                    BitBox::from_boxed_slice(words.collect()),
                )
            })
        })
    }

    /// Returns the value of a digit at each slot, in a pattern on `slots`.
    pub(super) fn list_digit_values(&self, slots: &[usize]) -> Vec<u32> {
        let slot_count = self.split.low_slots.len() + self.split.high_slots.len();
        list_digit_values(slots, self.colour_count, slot_count)
    }

    /// Returns, for each pattern on `slots`, the term that its image under `symmetry` adds to a pattern
    /// on `image_slots`. `symmetry` may be any pair of permutations.
    pub(super) fn tabulate_images(
        &self,
        slots: &[usize],
        image_slots: &[usize],
        symmetry: &Symmetry,
    ) -> Vec<u32> {
        let digit_values = self.list_digit_values(image_slots);
        let destinations = symmetry.sticker_permutation.inverse();
        tabulate_patterns(slots, self.colour_count, |slot, colour| {
            digit_values[destinations.source(slot)] * symmetry.colour_map[colour]
        })
    }

    /// Returns the stored high patterns, by the mask of their stabiliser and their low colours.
    fn group_patterns(
        &self,
        observer: &dyn Observer,
    ) -> Result<BTreeMap<(u8, ColourCounts), Vec<u32>>, Error> {
        let high_slots = &self.split.high_slots;
        let halves = <[_; 2]>::from(high_slots.split_at(high_slots.len() / 2));
        let [lower_counts, upper_counts] =
            halves.map(|slots| tabulate_counts(slots, self.colour_count));
        let images = (self.tables.symmetries().iter())
            .map(|symmetry| halves.map(|slots| self.tabulate_images(slots, high_slots, symmetry)))
            .collect_vec();
        let mut groups = FxHashMap::<_, Vec<u32>>::default();
        for (upper, &upper_counts) in upper_counts.iter().enumerate() {
            observer.check_cancelled()?;
            'patterns: for (lower, &counts) in lower_counts.iter().enumerate() {
                let Some(low_counts) = self.totals.checked_sub(upper_counts + counts) else {
                    continue;
                };
                let pattern = (upper * lower_counts.len() + lower) as u32;
                let mut stabiliser = 0;
                for (symmetry_index, [lower_images, upper_images]) in images.iter().enumerate() {
                    let image = lower_images[lower] + upper_images[upper];
                    if image < pattern {
                        continue 'patterns;
                    }
                    stabiliser |= u8::from(image == pattern) << symmetry_index;
                }
                groups
                    .entry((stabiliser, low_counts))
                    .or_default()
                    .push(pattern);
            }
        }
        Ok(groups.into_iter().collect())
    }

    /// Checks that the bits, weighted by the sizes of their classes, are all the arrangements.
    fn check_position_count(&self) -> Result<(), CheckError> {
        let count_group = |group: &SegmentGroup| {
            (group.high_patterns.len() * group.bit_count * self.find_orbit_size(group.first_row))
                as u64
        };
        let indexed_count: u64 = self.groups.iter().map(count_group).sum();
        let size = self.totals.count_arrangements() as u64;
        match indexed_count == size {
            true => Ok(()),
            false => Err(CheckError::IndexSize {
                indexed_count: indexed_count.into(),
                size: size.into(),
            }),
        }
    }

    fn find_group(&self, row_index: usize) -> &SegmentGroup {
        &self.groups[self
            .groups
            .partition_point(|group| group.first_row <= row_index)
            - 1]
    }
}

impl BitIndex for SegmentIndex {
    fn symmetry_tables(&self) -> &SymmetryTables {
        &self.tables
    }

    fn find_stabiliser(&self, row_index: u32) -> &[SymmetryIndex] {
        &self.find_group(row_index as usize).stabiliser
    }

    fn locate_position(&self, position: &Position) -> Option<BitAddress> {
        let mut counts = ColourCounts::default();
        for &colour in position.colours() {
            counts = counts
                + (colour < self.colour_count as Colour)
                    .then(|| ColourCounts::from_colour(colour as usize))?;
        }
        let locate_image = |symmetry: &Symmetry| {
            let image = symmetry.map_position(position);
            let read_pattern = |slots: &[usize]| {
                let digits = slots
                    .iter()
                    .rev()
                    .map(|&slot| image.colours()[slot] as usize);
                digits.fold(0, |pattern, digit| pattern * self.colour_count + digit)
            };
            let first_word = self.first_words[read_pattern(&self.split.high_slots)];
            let rank = self.low_ranks[read_pattern(&self.split.low_slots)];
            let bit = 64 * first_word as usize + rank as usize;
            (first_word != ABSENT).then_some(BitAddress {
                row_index: (bit / ROW_BITS) as u32,
                bit_index: (bit % ROW_BITS) as u32,
            })
        };
        (counts == self.totals).then(|| self.tables.symmetries().iter().find_map(locate_image))?
    }

    fn decode_position(&self, address: BitAddress) -> Position {
        let group = self.find_group(address.row_index as usize);
        let bit =
            (address.row_index as usize - group.first_row) * ROW_BITS + address.bit_index as usize;
        let SlotSplit {
            low_slots,
            high_slots,
        } = &self.split;
        let low_pattern = self.low_patterns[&group.low_counts][bit % group.stride_bits()];
        let high_pattern = group.high_patterns[bit / group.stride_bits()];
        let mut colours = vec![0; low_slots.len() + high_slots.len()];
        for (slots, mut pattern) in [(low_slots, low_pattern), (high_slots, high_pattern)] {
            for &slot in slots {
                colours[slot] = pattern % self.colour_count as Colour;
                pattern /= self.colour_count as Colour;
            }
        }
        Position::from_colours(colours)
    }
}
