//! Frontier table entries in blocked byte planes (an array of structures of arrays).
//!
//! A bucket is a sequence of blocks of 64 entries, of which the last may be shorter. A block stores
//! its planes consecutively, so a bucket is read in one forward scan.

use std::ops::Range;

use cubecensus_simd::{MAX_VECTOR_BYTES, SimdToken, dispatch};

use super::keys::KeyColumns;
use super::layout::{KeyLayout, with_field_bits};
use super::move_masks::LastMoveMask;
use super::shuffle_tables::U16_INDEX_COUNT;

/// The mapped bytes that must follow a bucket. No 16-bit plane index addresses beyond them, so the
/// product kernel needs no bounds checks. Almost none of them are read.
pub const BUCKET_PADDING_BYTES: usize = U16_INDEX_COUNT * 2 * MAX_VECTOR_BYTES;

/// The entries of one level that have the same coset coordinate.
#[derive(Clone, Copy)]
pub struct Bucket<'a> {
    /// The bucket's bytes, followed by at least [`BUCKET_PADDING_BYTES`] more.
    pub(crate) bytes: &'a [u8],
    pub(crate) len: usize,
}

impl Bucket<'_> {
    /// Returns the number of entries.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Returns whether the bucket has no entries.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline]
    fn read_byte(&self, layout: &KeyLayout, entry_index: usize, plane_index: usize) -> u8 {
        let lane = entry_index % MAX_VECTOR_BYTES;
        let block_start = entry_index - lane;
        let block_len = MAX_VECTOR_BYTES.min(self.len - block_start);
        self.bytes[block_start * layout.plane_count() + plane_index * block_len + lane]
    }

    /// Returns the value of `slot` in entry `entry_index`, which is stored in `layout`.
    #[inline]
    pub fn read_slot(&self, layout: &KeyLayout, entry_index: usize, slot: usize) -> u8 {
        self.read_byte(layout, entry_index, slot) & (u8::MAX >> (8 - layout.field_bits))
    }

    /// Returns the index of the entry whose in-coset coordinate in `layout` is `state`.
    pub fn find_entry(&self, layout: &KeyLayout, state: &[u8]) -> Option<usize> {
        let value_mask = u8::MAX >> (8 - layout.field_bits);
        (0..self.len)
            .step_by(MAX_VECTOR_BYTES)
            .find_map(|block_start| {
                let block = &self.bytes[block_start * layout.plane_count()..];
                let block_len = MAX_VECTOR_BYTES.min(self.len - block_start);
                // The compiler vectorises the loops over lanes.
                let mut differences = [u8::MAX; MAX_VECTOR_BYTES];
                differences[..block_len].fill(0);
                for (slot, &value) in state.iter().enumerate() {
                    let plane = &block[slot * block_len..][..MAX_VECTOR_BYTES];
                    let mut min_difference = u8::MAX;
                    for (difference, &byte) in differences.iter_mut().zip(plane) {
                        *difference |= (byte ^ value) & value_mask;
                        min_difference = min_difference.min(*difference);
                    }
                    if min_difference != 0 {
                        return None;
                    }
                }
                Some(block_start + differences.iter().position(|&difference| difference == 0)?)
            })
    }

    /// Returns the mask of the generators that end a shortest word for entry `entry_index`, as far
    /// as `layout` stores it.
    #[inline]
    pub fn read_mask(&self, layout: &KeyLayout, entry_index: usize) -> LastMoveMask {
        let read_mask_bits = |plane_index| {
            let byte = LastMoveMask::from(self.read_byte(layout, entry_index, plane_index));
            (byte >> layout.field_bits) << (plane_index * (8 - layout.field_bits))
        };
        (0..layout.mask_plane_count).map(read_mask_bits).sum()
    }
}

/// Writes the `keys` and `masks` at the indices `entries` as one bucket of `layout`, at the start of
/// `output`, on the back end of `token`.
///
/// Reads up to one vector past `entries`, and overwrites up to one vector past the bucket.
pub fn write_bucket(
    token: SimdToken,
    layout: &KeyLayout,
    keys: &KeyColumns,
    masks: &[LastMoveMask],
    entries: Range<usize>,
    output: &mut [u8],
) {
    with_field_bits!(layout, BITS => dispatch!(token, _simd => {
        write_planes::<BITS>(layout, keys, masks, entries, output);
    }));
}

/// Implements [`write_bucket`] for fields of `BITS` bits. The compiler vectorises the inner loop.
#[inline(always)]
fn write_planes<const BITS: usize>(
    layout: &KeyLayout,
    keys: &KeyColumns,
    masks: &[LastMoveMask],
    entries: Range<usize>,
    mut output: &mut [u8],
) {
    const LANES: usize = 16;
    for block_start in entries.clone().step_by(MAX_VECTOR_BYTES) {
        let block_len = MAX_VECTOR_BYTES.min(entries.end - block_start);
        for plane_index in 0..layout.plane_count() {
            let (word_index, value_shift, value_mask) = if plane_index < layout.slot_count() {
                layout.locate_field(plane_index)
            } else {
                (0, 0, 0)
            };
            let has_mask_bits = plane_index < layout.mask_plane_count;
            let mask_shift = if has_mask_bits {
                plane_index * (8 - BITS)
            } else {
                0
            };
            let mask_filter = if has_mask_bits { 0xff } else { 0 };
            let padded_len = block_len.next_multiple_of(LANES);
            let words = keys.columns[word_index][block_start..][..padded_len]
                .as_chunks::<LANES>()
                .0;
            let masks = masks[block_start..][..padded_len].as_chunks::<LANES>().0;
            let outputs = output[..padded_len].as_chunks_mut::<LANES>().0;
            for ((bytes, words), masks) in outputs.iter_mut().zip(words).zip(masks) {
                *bytes = std::array::from_fn(
                    #[inline(always)]
                    |lane| {
                        let value = words[lane] >> value_shift & value_mask;
                        let mask_bits = (masks[lane] >> mask_shift) << BITS & mask_filter;
                        (value | mask_bits) as u8
                    },
                );
            }
            output = &mut output[block_len..];
        }
    }
}
