//! Counts the new positions in one partition of a coset's keys.

use cubecensus_simd::{SimdToken, dispatch};

use super::decoder::KeyDecoder;
use super::distinct::{KeyTable, RankBitmap};
use super::index::{RANK_BITS, RankedIndex};
use super::partitions::PartitionView;
use crate::cosets::accumulator::SumAccumulator;
use crate::cosets::burnside::BurnsideSums;
use crate::cosets::coset::Coset;
use crate::cosets::deduplicator::DeduplicatedKeys;
use crate::cosets::engine::CosetEngine;
use crate::error::Error;
use crate::kernels::{KeyCanonicaliser, KeyColumns};

/// The bitmap is used if it has at most this many bytes for each key, since it must be cleared.
const MAX_BITMAP_BYTES_PER_KEY: usize = 24;
/// The number of keys that are unranked before they are tested for symmetry.
const DECODED_KEYS_PER_BATCH: usize = 1024;

/// One thread's sets of keys.
#[repr(align(128))]
pub(super) struct KeySets {
    bitmap: RankBitmap,
    table: KeyTable,
}

impl KeySets {
    /// Creates empty sets for the keys of `index`.
    pub fn new(index: &RankedIndex) -> Result<Self, Error> {
        Ok(Self {
            bitmap: RankBitmap::new(index.bitmap_bytes())?,
            table: KeyTable::default(),
        })
    }

    /// Copies the bitmap of the last partition to `pages`.
    pub fn save_bitmap(&mut self, pages: &mut [&mut [u32]]) {
        let chunks = self.bitmap.words_mut().chunks(pages[0].len());
        for (words, page) in chunks.zip(pages) {
            page[..words.len()].copy_from_slice(words);
        }
    }

    /// Sets the bitmap to the one in `pages`, or clears it if there are none.
    fn load_bitmap(&mut self, pages: &[&mut [u32]]) {
        let Some(first_page) = pages.first() else {
            return self.bitmap.words_mut().fill(0);
        };
        for (words, page) in self
            .bitmap
            .words_mut()
            .chunks_mut(first_page.len())
            .zip(pages)
        {
            words.copy_from_slice(&page[..words.len()]);
        }
    }

    /// Calls `visit` once with each distinct candidate of `views` that is not known, and returns their
    /// number. Starts from the bitmap in `bitmap_pages` if that is given, and otherwise hashes.
    #[inline(never)]
    fn find_new_keys(
        &mut self,
        token: SimdToken,
        views: &[PartitionView<'_, u32>],
        bitmap_pages: Option<&[&mut [u32]]>,
        visit: impl FnMut(u32),
    ) -> usize {
        let known = views.iter().flat_map(|view| view.iter_known());
        let candidates = views.iter().flat_map(|view| view.iter_candidates());
        dispatch!(token, simd => {
            if let Some(pages) = bitmap_pages {
                self.load_bitmap(pages);
                self.bitmap.insert_ranks(known, |_| {});
                self.bitmap.insert_ranks(candidates, visit)
            } else {
                let key_count = views.iter().map(|view| view.len()).sum();
                self.table.find_new_keys(simd, key_count, known, candidates, visit)
            }
        })
    }
}

/// One thread's state for counting the partitions of one coset.
pub(super) struct PartitionCounter<'c, 't> {
    engine: &'t CosetEngine<'t>,
    index: &'t RankedIndex,
    pub sets: &'c mut KeySets,
    accumulator: SumAccumulator<'t>,
    /// Present if symmetries must be tested on the coset's positions.
    decoder: Option<Box<KeyDecoder<'t>>>,
    /// The number of flips that give a key's partition.
    partition_bits: u32,
}

impl<'c, 't> PartitionCounter<'c, 't> {
    /// Creates a counter for `coset` of `engine`, whose keys follow `index` and are partitioned by
    /// `partition_bits` flips. It overwrites `sets`.
    pub fn new(
        engine: &'t CosetEngine<'t>,
        index: &'t RankedIndex,
        coset: Coset<'_>,
        partition_bits: u32,
        sets: &'c mut KeySets,
    ) -> Self {
        let accumulator = SumAccumulator::new(engine, coset);
        Self {
            decoder: (accumulator.needs_keys())
                .then(|| Box::new(KeyDecoder::new(index, &engine.table, coset.class))),
            engine,
            index,
            sets,
            accumulator,
            partition_bits,
        }
    }

    /// Returns the sums of the candidates in `views`, the parts of `partition`, that are neither
    /// known nor in the bitmap in `bitmap_pages`.
    pub fn count_partition(
        &mut self,
        partition: usize,
        views: &[PartitionView<'_, u32>],
        bitmap_pages: &[&mut [u32]],
    ) -> BurnsideSums {
        let key_count: usize = views.iter().map(|view| view.len()).sum();
        if key_count == 0 {
            return BurnsideSums::default();
        }
        let is_dense = self.partition_bits == self.index.flip_bit_count()
            && key_count * MAX_BITMAP_BYTES_PER_KEY >= size_of_val(self.sets.bitmap.words_mut());
        let uses_bitmap = is_dense || !bitmap_pages.is_empty();
        self.sum_new_keys(partition, views, uses_bitmap.then_some(bitmap_pages))
    }

    /// Like [`Self::count_partition`], but uses the bitmap exactly if `bitmap_pages` is given.
    pub fn sum_new_keys(
        &mut self,
        partition: usize,
        views: &[PartitionView<'_, u32>],
        bitmap_pages: Option<&[&mut [u32]]>,
    ) -> BurnsideSums {
        let table = &self.engine.table;
        let Some(decoder) = &mut self.decoder else {
            let new_count =
                self.sets
                    .find_new_keys(table.simd_token(), views, bitmap_pages, |_| {});
            self.accumulator.add_positions(new_count);
            return self.accumulator.take_sums();
        };
        let canonicaliser = KeyCanonicaliser::new(table.layout());
        let mut keys = KeyColumns::new(table.layout().words_per_key());
        let mut flush_keys = |keys: &mut KeyColumns| {
            let distinct_keys = DeduplicatedKeys {
                keys,
                range: 0..keys.len(),
                base: 0,
                duplicate_offsets: &[],
            };
            self.accumulator.add_keys(&distinct_keys, &canonicaliser);
            keys.clear();
        };
        let visit: &mut dyn FnMut(u32) = &mut |key| {
            let flips = partition | ((key >> RANK_BITS) as usize) << self.partition_bits;
            decoder.append_key(key % (1 << RANK_BITS), flips, &mut keys);
            if keys.len() == DECODED_KEYS_PER_BATCH {
                flush_keys(&mut keys);
            }
        };
        self.sets
            .find_new_keys(table.simd_token(), views, bitmap_pages, visit);
        flush_keys(&mut keys);
        self.accumulator.take_sums()
    }
}
