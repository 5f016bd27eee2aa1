//! Fixed-point counting for Burnside's lemma: keys are tested slot by slot with byte shuffles, and
//! the survivors are compacted after each slot.

use std::ops::Range;

use cubecensus_simd::prelude::*;
use cubecensus_simd::{SimdToken, compress_store, dispatch, load, lookup};

use super::canonicalise::KeyCanonicaliser;
use super::keys::KeyColumns;
use super::layout::{KeyLayout, SlotImage, with_field_bits};
use crate::projection::{InversionTable, MAX_SLOT_VALUES};
use crate::symmetry::tables::SymmetryIndex;

/// The number of keys that are tested together, in the L1 cache.
const BATCH_KEYS: usize = 1024;
/// The number of slots whose tests are cached. Few keys reach later slots.
const MAX_CACHED_SLOTS: usize = 32;
/// The shift that marks a value whose target field is in another word.
const OTHER_WORD_SHIFT: u8 = 64;

/// The condition that one slot of a fixed key imposes on one of the key's words.
struct SlotTest {
    word_index: usize,
    /// For each value of the slot, the shift of the target field, or `OTHER_WORD_SHIFT`.
    shifts: [u8; MAX_SLOT_VALUES],
    /// For each value of the slot, the expected value of the target field.
    expected_values: [u8; MAX_SLOT_VALUES],
}

/// Counts the keys that are fixed by one symmetry, optionally composed with inversion.
pub struct FixedPointCounter<'a> {
    layout: &'a KeyLayout,
    inversion: Option<&'a InversionTable>,
    /// For each slot, the slot to which the symmetry maps it, and the value table.
    targets: Vec<SlotImage<'a>>,
    /// The tests of the first `MAX_CACHED_SLOTS` slots, built on demand, and then of one later slot.
    slot_tests: Vec<Vec<SlotTest>>,
}

/// Buffers that any number of [`FixedPointCounter`]s for one layout can share.
#[derive(Default)]
pub struct FixedPointScratch {
    /// The keys that have passed all tests so far. Allocated on first use.
    survivors: Option<KeyColumns>,
    /// For each vector of `survivors`, the lanes that pass the current slot's tests.
    lane_masks: Vec<u8>,
}

impl<'a> FixedPointCounter<'a> {
    /// Returns the approximate maximum memory of a counter for keys of `layout`.
    pub fn estimate_bytes(layout: &KeyLayout) -> usize {
        let slot_count = layout.slot_count();
        slot_count * size_of::<SlotImage<'_>>()
            + slot_count.min(MAX_CACHED_SLOTS) * size_of::<SlotTest>()
    }

    /// Creates a counter for the map on keys of `layout` that applies `inversion`, if given, and
    /// then the inverse of `symmetry`.
    pub fn new(
        layout: &'a KeyLayout,
        inversion: Option<&'a InversionTable>,
        symmetry: SymmetryIndex,
    ) -> Self {
        let mut targets = vec![(0, &[0; MAX_SLOT_VALUES]); layout.slot_count()];
        for slot in 0..layout.slot_count() {
            let (source_slot, value_table) = layout.slot_image(symmetry, slot);
            targets[source_slot] = (slot, value_table);
        }
        Self {
            layout,
            inversion,
            targets,
            slot_tests: Vec::new(),
        }
    }

    /// Returns the number of positions that the fixed `keys` in `range` represent under
    /// `canonicaliser`. Runs on the back end of `token`, and overwrites `scratch`.
    pub fn count_fixed(
        &mut self,
        token: SimdToken,
        canonicaliser: &KeyCanonicaliser<'_>,
        keys: &KeyColumns,
        range: Range<usize>,
        scratch: &mut FixedPointScratch,
    ) -> usize {
        let mut position_count = 0;
        for start in range.clone().step_by(BATCH_KEYS) {
            let batch = start..range.end.min(start + BATCH_KEYS);
            let fixed_keys = self.list_fixed(token, keys, batch, scratch);
            position_count += canonicaliser.count_positions(fixed_keys, 0..fixed_keys.len());
        }
        position_count
    }

    /// Returns the fixed `keys` in `range`, which are stored in `scratch`. Runs on the back end of
    /// `token`.
    pub fn list_fixed<'s>(
        &mut self,
        token: SimdToken,
        keys: &KeyColumns,
        range: Range<usize>,
        scratch: &'s mut FixedPointScratch,
    ) -> &'s KeyColumns {
        let survivors = scratch
            .survivors
            .get_or_insert_with(|| KeyColumns::new(keys.words_per_key()));
        survivors.clear();
        survivors.extend(keys, range);
        with_field_bits!(self.layout, BITS => dispatch!(token, simd => {
            self.retain_fixed::<_, BITS>(simd, survivors, &mut scratch.lane_masks);
        }));
        survivors
    }

    /// Removes from `survivors` the keys that are not fixed. Overwrites `lane_masks`.
    #[inline(always)]
    fn retain_fixed<S: Simd, const BITS: usize>(
        &mut self,
        simd: S,
        survivors: &mut KeyColumns,
        lane_masks: &mut Vec<u8>,
    ) {
        let lane_count = S::u64s::LEN;
        let value_mask = (1 << BITS) - 1;
        for slot in 0..self.layout.slot_count() {
            if survivors.is_empty() {
                break;
            }
            let cache_index = slot.min(MAX_CACHED_SLOTS);
            if cache_index == MAX_CACHED_SLOTS || cache_index == self.slot_tests.len() {
                self.slot_tests.truncate(cache_index);
                self.add_slot_tests(slot);
            }
            let (word_index, shift, _) = self.layout.locate_field(slot);
            let len = survivors.len;
            let padded_len = len.next_multiple_of(lane_count);
            let iter_vectors = |word_index: usize| {
                survivors.columns[word_index][..padded_len].chunks_exact(lane_count)
            };
            lane_masks.clear();
            lane_masks.resize(padded_len / lane_count, u8::MAX);
            lane_masks[padded_len / lane_count - 1] =
                u8::MAX >> (8 - lane_count + padded_len - len);
            for test in &self.slot_tests[cache_index] {
                let pairs = iter_vectors(word_index).zip(iter_vectors(test.word_index));
                for ((source, target), lane_mask) in pairs.zip(lane_masks.iter_mut()) {
                    let value = (load::<S, S::u64s>(simd, source) >> shift as u32).to_bytes();
                    let shifts = S::u64s::from_bytes(lookup::<S, BITS>(simd, &test.shifts, value));
                    let expected =
                        S::u64s::from_bytes(lookup::<S, BITS>(simd, &test.expected_values, value));
                    let actual = load::<S, S::u64s>(simd, target) >> (shifts & 63);
                    let fails = ((actual ^ expected) & value_mask).simd_ne(0)
                        & (shifts & u64::from(OTHER_WORD_SHIFT)).simd_eq(0);
                    *lane_mask &= !fails.to_bitmask() as u8;
                }
            }
            for column in &mut survivors.columns {
                let mut survivor_count = 0;
                for (vector_index, &lane_mask) in lane_masks.iter().enumerate() {
                    let words: S::u64s = load(simd, &column[vector_index * lane_count..]);
                    let output = &mut column[survivor_count..];
                    survivor_count += compress_store(simd, words, lane_mask.into(), output);
                }
                survivors.len = survivor_count;
            }
        }
    }

    /// Appends the tests of `slot`: one for each word that can contain its target field.
    #[cold]
    fn add_slot_tests(&mut self, slot: usize) {
        let mut tests: Vec<SlotTest> = Vec::with_capacity(1);
        for value in 0..self.layout.projection().max_value_count() {
            let after_inversion = match self.inversion {
                Some(inversion) => inversion[slot].get(value).copied(),
                None => Some((slot, value as u8)),
            };
            let Some((source_slot, source_value)) = after_inversion else {
                break;
            };
            let (target_slot, value_table) = self.targets[source_slot];
            let (word_index, shift, _) = self.layout.locate_field(target_slot);
            let existing = tests.iter().position(|test| test.word_index == word_index);
            let test_index = existing.unwrap_or_else(|| {
                tests.push(SlotTest {
                    word_index,
                    shifts: [OTHER_WORD_SHIFT; MAX_SLOT_VALUES],
                    expected_values: [0; MAX_SLOT_VALUES],
                });
                tests.len() - 1
            });
            tests[test_index].shifts[value] = shift as u8;
            tests[test_index].expected_values[value] = value_table[usize::from(source_value)];
        }
        self.slot_tests.push(tests);
    }
}
