//! Stabiliser reduction: each key is replaced by its smallest image under a subgroup of its coset's
//! stabiliser.
//!
//! 1. The symmetry of each key is *selected* on byte planes. All symmetries advance one slot at a
//!    time, and one drops out when it is smallest for no key that still has a tie.
//! 2. Keys are grouped by their symmetries, so that each is *applied* to whole vectors.
//!
//! A canonical key represents all its images. Its *tag*, in bits that the layout leaves unused,
//! encodes their number.

use std::ops::Range;

use cubecensus_simd::prelude::*;
use cubecensus_simd::{
    MAX_VECTOR_BYTES, SimdToken, dispatch, load, lookup, pack_fields, store, unpack_fields,
};

use super::key_order::{KeyOrder, SlotComparison};
use super::keys::KeyColumns;
use super::layout::{KeyLayout, SlotImage, TAG_BITS, with_field_bits};
use crate::symmetry::tables::SymmetryIndex;

/// The number of keys for each symmetry with which few vectors of a group are partly empty.
const KEYS_PER_SYMMETRY: usize = 96;
/// The maximum size of the keys that are grouped together, so that they stay in the L2 cache.
const MAX_GROUPED_BYTES: usize = 256 << 10;

/// The values of one slot in one vector of keys.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Plane([u8; MAX_VECTOR_BYTES]);

/// A symmetry that may still give the smallest image of some keys of a vector.
#[derive(Clone, Copy)]
struct Candidate {
    /// 255 for each key that is decided or has a smaller image, and 0 for the others.
    excluded_lanes: Plane,
    /// The current slot of the images.
    image: Plane,
}

/// Replaces keys by their canonical images under a group of symmetries.
pub struct KeyCanonicaliser<'a> {
    layout: &'a KeyLayout,
    key_order: KeyOrder,
    comparisons: Vec<SlotComparison>,
    /// For each symmetry, the image of each field.
    field_images: Vec<SlotImage<'a>>,
    /// For each tag, the number of images of a key: the divisors of the group order, descending.
    orbit_sizes: Vec<u8>,
    /// The current vector of keys, unpacked.
    planes: Vec<Plane>,
    /// For each symmetry, its state in the current vector.
    candidates: Vec<Candidate>,
    /// For each symmetry, the indices of the keys that it makes canonical.
    groups: Vec<Vec<u32>>,
    /// The index and the tag of each key that some symmetry fixes.
    tags: Vec<(usize, u64)>,
}

impl<'a> KeyCanonicaliser<'a> {
    /// The maximum group order. No order up to this one has more divisors than there are tags.
    pub const MAX_GROUP_ORDER: usize = 128;

    /// Returns the time to generate and canonicalise a key under a group of `order` symmetries,
    /// relative to the time to generate it.
    ///
    /// Reduction groups, and so stored class weights, depend on these values.
    pub fn cost_factor(order: usize) -> f64 {
        1.0 + (order - 1) as f64 / 32.0
    }

    /// Returns the memory of a canonicaliser for keys of `layout` and subgroups of `order` symmetries.
    pub fn estimate_bytes(layout: &KeyLayout, order: usize) -> usize {
        let order = order.min(Self::MAX_GROUP_ORDER);
        let field_bytes =
            order * size_of::<SlotImage<'_>>() + size_of::<Plane>() + size_of::<SlotComparison>();
        let symmetry_bytes = size_of::<Candidate>() + 2 * KEYS_PER_SYMMETRY * size_of::<u32>();
        layout.first_stickers().len() * field_bytes + order * symmetry_bytes
    }

    /// Creates a canonicaliser for keys of `layout`, with the trivial group.
    pub fn new(layout: &'a KeyLayout) -> Self {
        Self {
            layout,
            key_order: KeyOrder::Lexicographic,
            comparisons: Vec::new(),
            field_images: Vec::new(),
            orbit_sizes: vec![1],
            planes: vec![Plane([0; MAX_VECTOR_BYTES]); layout.first_stickers().len()],
            candidates: Vec::new(),
            groups: Vec::new(),
            tags: Vec::new(),
        }
    }

    /// Sets the group to `symmetries`: at most [`Self::MAX_GROUP_ORDER`], with the identity first.
    /// Images are compared by `key_order`.
    pub fn set_group(&mut self, symmetries: &[SymmetryIndex], key_order: KeyOrder) {
        let layout = self.layout;
        let order = symmetries.len() as u8;
        self.orbit_sizes.clear();
        let divisors = (1..=order).rev().filter(|&size| order.is_multiple_of(size));
        self.orbit_sizes.extend(divisors);
        if order == 1 {
            return;
        }
        if self.comparisons.is_empty() || self.key_order != key_order {
            (self.key_order, self.comparisons) = (key_order, key_order.list_comparisons(layout));
        }
        self.field_images.clear();
        for &symmetry in symmetries {
            let images = (0..self.planes.len()).map(|field| layout.slot_image(symmetry, field));
            self.field_images.extend(images);
        }
        let candidate = Candidate {
            excluded_lanes: Plane([0; _]),
            image: Plane([0; _]),
        };
        self.candidates.resize(order.into(), candidate);
        self.groups.resize(order.into(), Vec::new());
    }

    /// Returns the order of the group.
    pub fn order(&self) -> usize {
        self.orbit_sizes[0].into()
    }

    /// Returns the number of positions that the canonical `keys` in `range` represent.
    pub fn count_positions(&self, keys: &KeyColumns, range: Range<usize>) -> usize {
        if self.order() == 1 {
            return range.len();
        }
        let read_tag = |last_word: u64| (last_word >> (64 - TAG_BITS)) as usize;
        let sum_orbit_sizes = |last_words: &[u64]| {
            // Few keys have a non-zero tag.
            if read_tag(last_words.iter().fold(0, |union, word| union | word)) == 0 {
                return self.order() * last_words.len();
            }
            last_words
                .iter()
                .map(|&word| usize::from(self.orbit_sizes[read_tag(word)]))
                .sum()
        };
        keys.column(keys.words_per_key() - 1)[range]
            .chunks(MAX_VECTOR_BYTES)
            .map(sum_orbit_sizes)
            .sum()
    }

    /// Returns the number of keys that [`Self::canonicalise`] should be given at a time.
    pub fn preferred_key_count(&self) -> usize {
        let key_bytes = self.layout.words_per_key() * size_of::<u64>();
        (self.order() * KEYS_PER_SYMMETRY).min(MAX_GROUPED_BYTES / key_bytes)
    }

    /// Canonicalises and tags the `keys` from index `start` on, in place, on the back end of `token`.
    #[inline]
    pub fn canonicalise(&mut self, token: SimdToken, keys: &mut KeyColumns, start: usize) {
        if self.order() == 1 {
            return;
        }
        with_field_bits!(self.layout, BITS => dispatch!(token, simd => {
            self.group_keys::<_, BITS>(simd, keys, start);
            self.apply_symmetries::<_, BITS>(simd, keys, start);
        }));
        let last_column = keys.columns.last_mut().expect("a key has a word");
        for (key_index, tag) in self.tags.drain(..) {
            last_column[key_index] |= tag << (64 - TAG_BITS);
        }
    }

    /// Fills `groups` with the offsets from `start` of the `keys`, and `tags` with their tags.
    #[inline(always)]
    fn group_keys<S: Simd, const BITS: usize>(&mut self, simd: S, keys: &KeyColumns, start: usize) {
        self.groups.iter_mut().for_each(Vec::clear);
        let order = self.orbit_sizes[0];
        for first_index in (start..keys.len).step_by(S::u8s::LEN) {
            let columns = keys.columns.iter();
            for (column, planes) in columns.zip(self.planes.chunks_exact_mut(64 / BITS)) {
                unpack_planes::<S, BITS>(simd, &column[first_index..], planes);
            }
            let lane_count = S::u8s::LEN.min(keys.len - first_index);
            let (symmetry_indices, tie_counts) =
                self.select_symmetries::<S, BITS>(simd, lane_count);
            let offsets = (first_index - start) as u32..;
            for (&index, offset) in symmetry_indices.as_slice()[..lane_count]
                .iter()
                .zip(offsets)
            {
                self.groups[usize::from(index)].push(offset);
            }
            let mut symmetric_lanes = tie_counts.simd_gt(1).to_bitmask();
            while symmetric_lanes != 0 {
                let lane = symmetric_lanes.trailing_zeros() as usize;
                let orbit_size = order / tie_counts.as_slice()[lane];
                let tag = self.orbit_sizes.partition_point(|&size| size > orbit_size);
                self.tags.push((first_index + lane, tag as u64));
                symmetric_lanes &= symmetric_lanes - 1;
            }
        }
    }

    /// Returns, for each of the first `lane_count` keys in `planes`, the index of a symmetry that
    /// gives its smallest image, and the number of those if it exceeds 1.
    #[inline(always)]
    fn select_symmetries<S: Simd, const BITS: usize>(
        &mut self,
        simd: S,
        lane_count: usize,
    ) -> (S::u8s, S::u8s) {
        let (zero, ones) = (S::u8s::splat(simd, 0), S::u8s::splat(simd, u8::MAX));
        let is_used = S::u8s::from_fn(simd, |lane| lane as u8).simd_lt(lane_count as u8);
        let (planes, candidates) = (&self.planes[..], &mut self.candidates[..]);
        for candidate in &mut *candidates {
            store(is_used.select(zero, ones), &mut candidate.excluded_lanes.0);
        }
        let mut live_indices: [u8; KeyCanonicaliser::MAX_GROUP_ORDER] =
            std::array::from_fn(|i| i as u8);
        let mut live_count = candidates.len();
        let mut selected_indices = zero;
        let mut tie_counts = is_used.select(S::u8s::splat(simd, live_count as u8), zero);
        for &SlotComparison { slot, value_mask } in &self.comparisons {
            let mut min_values = ones;
            for &index in &live_indices[..live_count] {
                let candidate = &mut candidates[usize::from(index)];
                let (source, table) = self.field_images[usize::from(index) * planes.len() + slot];
                let values = lookup::<S, BITS>(simd, table, load(simd, &planes[source].0));
                let image =
                    (values ^ value_mask) | load::<S, S::u8s>(simd, &candidate.excluded_lanes.0);
                store(image, &mut candidate.image.0);
                min_values = min_values.min(image);
            }
            tie_counts = zero;
            for &index in &live_indices[..live_count] {
                let Candidate {
                    excluded_lanes,
                    image,
                } = &mut candidates[usize::from(index)];
                let is_smallest = load::<S, S::u8s>(simd, &image.0).simd_eq(min_values);
                let excluded = is_smallest.select(load(simd, &excluded_lanes.0), ones);
                store::<S, S::u8s>(excluded, &mut excluded_lanes.0);
                // An excluded lane is -1.
                tie_counts += excluded + 1;
                selected_indices = (selected_indices & excluded) | (!excluded & index);
            }
            let decided_lanes = tie_counts.simd_gt(1).select(zero, ones);
            let mut retained_count = 0;
            for position in 0..live_count {
                let index = live_indices[position];
                let Plane(excluded_lanes) = &mut candidates[usize::from(index)].excluded_lanes;
                let excluded = load::<S, S::u8s>(simd, excluded_lanes) | decided_lanes;
                store(excluded, excluded_lanes);
                live_indices[retained_count] = index;
                retained_count += usize::from(excluded.simd_eq(0).any_true());
            }
            live_count = retained_count;
            if live_count == 0 {
                break;
            }
        }
        (selected_indices, tie_counts)
    }

    /// Maps the `keys` of each group, whose offsets are from `start`, by its symmetry.
    #[inline(always)]
    fn apply_symmetries<S: Simd, const BITS: usize>(
        &mut self,
        simd: S,
        keys: &mut KeyColumns,
        start: usize,
    ) {
        let planes = &mut self.planes[..];
        let mut words = [0; MAX_VECTOR_BYTES];
        let symmetries = self.field_images.chunks_exact(planes.len());
        for (group, field_images) in self.groups.iter().zip(symmetries).skip(1) {
            for offsets in group.chunks(S::u8s::LEN) {
                for (column, planes) in keys.columns.iter().zip(planes.chunks_exact_mut(64 / BITS))
                {
                    let column = &column[start..];
                    for (word, &offset) in words.iter_mut().zip(offsets) {
                        *word = column[offset as usize];
                    }
                    unpack_planes::<S, BITS>(simd, &words, planes);
                }
                let word_images = field_images.chunks_exact(64 / BITS);
                for (column, images) in keys.columns.iter_mut().zip(word_images) {
                    pack_fields::<S, BITS, MAX_VECTOR_BYTES>(
                        simd,
                        #[inline(always)]
                        |field_index| {
                            let (source, table) = images[field_index];
                            (table, load(simd, &planes[source].0))
                        },
                        u64::MAX,
                        &mut words,
                    );
                    let column = &mut column[start..];
                    for (&word, &offset) in words.iter().zip(offsets) {
                        column[offset as usize] = word;
                    }
                }
            }
        }
    }
}

/// Writes each field of the first `words`, one for each byte lane, to its element of `planes`.
#[inline(always)]
fn unpack_planes<S: Simd, const BITS: usize>(simd: S, words: &[u64], planes: &mut [Plane]) {
    unpack_fields::<S, BITS>(
        simd,
        words,
        #[inline(always)]
        |field_index, values| store(values, &mut planes[field_index].0),
    );
}
