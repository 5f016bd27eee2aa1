//! Turns partitions of suffix records into partitions of keys: sorts the records by bucket,
//! multiplies them, and selects the keys of the current pass.

use std::ops::Range;

use cubecensus_simd::{SimdToken, dispatch};

use super::index::RANK_BITS;
use super::partitions::{PartitionView, PartitionWriter, STAGED_ITEMS, Staging};
use super::product::ProductCursor;
use super::record::{Suffix, SuffixRecord};
use super::table::RankedTable;
use crate::error::Error;
use crate::observer::Observer;

/// The maximum number of bits by which the records of one partition are sorted.
const MAX_SORT_BITS: u32 = 14;
/// The number of records for which the sort's buffer is retained.
pub(super) const RETAINED_RECORDS: usize = 1 << 16;
/// Fewer records are not sorted, since few of them share a bucket or a page.
const MIN_SORTED_RECORDS: usize = 512;

/// Which keys a pass retains, and how it partitions them.
#[derive(Clone)]
pub(super) struct KeySelection {
    /// The number of low flips that give a key's partition. The others are stored above its rank.
    pub partition_bits: u32,
    /// The retained partitions.
    pub partitions: Range<usize>,
}

/// The reason why a thread has stopped multiplying.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum MultiplyOutcome {
    Finished,
    /// No page is free. The thread can continue once some are.
    OutOfPages,
    /// The thread has generated more keys than its limit.
    OverLimit,
}

/// One thread's state for multiplying records.
#[repr(align(128))]
pub(super) struct RecordMultiplier<'t> {
    table: &'t RankedTable,
    token: SimdToken,
    /// The records of one partition, of which the first `record_count` are valid.
    records: Vec<SuffixRecord>,
    record_count: usize,
    /// The next index in `records` for each sort key.
    sort_offsets: Vec<u32>,
    cursor: ProductCursor,
    staging: Box<Staging<u32>>,
    /// The number of keys that were selected since the last reset.
    pub key_count: usize,
}

impl<'t> RecordMultiplier<'t> {
    /// Creates a multiplier for the buckets of `table`, on the back end of `token`.
    pub fn new(table: &'t RankedTable, token: SimdToken) -> Self {
        Self {
            table,
            token,
            records: Vec::new(),
            record_count: 0,
            sort_offsets: Vec::new(),
            cursor: ProductCursor::default(),
            staging: Staging::new(),
            key_count: 0,
        }
    }

    /// Discards all records and keys.
    pub fn reset(&mut self) {
        self.record_count = 0;
        self.cursor = ProductCursor::default();
        self.staging.len = 0;
        self.key_count = 0;
    }

    /// Discards the keys that are not written yet and not in `partitions`.
    pub fn restrict_partitions(&mut self, partitions: &Range<usize>) {
        let (start, len) = (partitions.start, partitions.len());
        (self.staging)
            .retain_items(|_, partition| usize::from(*partition).wrapping_sub(start) < len);
    }

    /// Writes to `writer` the keys in `selection` of the unfinished records, and of those that
    /// `load_next` loads until it returns `false`. Stops after `max_key_count` keys in all.
    ///
    /// Fails if `observer` cancels.
    pub fn write_keys(
        &mut self,
        load_next: impl Fn(&mut Self) -> bool,
        selection: &KeySelection,
        max_key_count: usize,
        writer: &mut PartitionWriter<'_, '_, u32>,
        observer: &dyn Observer,
    ) -> Result<MultiplyOutcome, Error> {
        let mut has_records = true;
        loop {
            if !writer.write_items(&mut self.staging) {
                return Ok(MultiplyOutcome::OutOfPages);
            } else if !has_records {
                return Ok(MultiplyOutcome::Finished);
            } else if self.key_count > max_key_count {
                return Ok(MultiplyOutcome::OverLimit);
            }
            observer.check_cancelled()?;
            while has_records && self.staging.len < STAGED_ITEMS {
                if self.cursor.record_index < self.record_count {
                    self.multiply_records();
                } else {
                    has_records = load_next(self);
                }
            }
            self.select_keys(selection);
            self.key_count += self.staging.len;
        }
    }

    /// Multiplies the unfinished records until the staged keys reach their limit.
    #[inline(never)]
    fn multiply_records(&mut self) {
        let records = &self.records[..self.record_count];
        dispatch!(self.token, simd => {
            self.table.multiply(simd, records, &mut self.cursor, &mut self.staging);
        });
    }

    /// Replaces the staged flips by partitions, and retains the keys that `selection` includes.
    fn select_keys(&mut self, selection: &KeySelection) {
        let partition_bits = selection.partition_bits;
        if partition_bits < self.table.index.flip_bit_count() {
            let Staging {
                items,
                partitions,
                len,
            } = &mut *self.staging;
            dispatch!(self.token, _simd => {
                for (key, flips) in items[..*len].iter_mut().zip(&mut partitions[..*len]) {
                    *key |= u32::from(*flips >> partition_bits) << RANK_BITS;
                    *flips &= (1 << partition_bits) - 1;
                }
            });
        }
        if selection.partitions.len() < 1 << partition_bits {
            self.restrict_partitions(&selection.partitions);
        }
    }

    /// Replaces the records by those of `views`, whose classes differ only in their low
    /// `class_bits` bits. A counting sort orders them by bucket, as finely as their number repays.
    pub fn load_records<'v>(
        &mut self,
        views: impl Iterator<Item = PartitionView<'v, SuffixRecord>> + Clone,
        class_bits: u32,
    ) {
        let record_count = views.clone().map(PartitionView::len).sum();
        self.record_count = record_count;
        self.cursor = ProductCursor::default();
        if !(record_count..=RETAINED_RECORDS.max(2 * record_count)).contains(&self.records.len()) {
            self.records = vec![[0; 4]; record_count + record_count / 8];
        }
        let iter_slices = || {
            views
                .clone()
                .flat_map(|view| view.iter_slices(0..view.len()))
        };
        let records = &mut self.records[..];
        if record_count < MIN_SORTED_RECORDS {
            iter_slices()
                .flatten()
                .zip(records)
                .for_each(|(record, output)| *output = *record);
            return;
        }
        let sort_bits = class_bits.min(MAX_SORT_BITS).min(record_count.ilog2());
        let first_bucket = self.table.last_level().start;
        let get_sort_key = |record| {
            let class = Suffix::unpack(record)
                .bucket_index
                .wrapping_sub(first_bucket);
            (class >> (class_bits - sort_bits)) as usize & ((1 << sort_bits) - 1)
        };
        self.sort_offsets.clear();
        self.sort_offsets.resize(1 << sort_bits, 0);
        let offsets = &mut self.sort_offsets[..];
        for slice in iter_slices() {
            slice
                .iter()
                .for_each(|record| offsets[get_sort_key(record)] += 1);
        }
        offsets
            .iter_mut()
            .fold(0, |sum, count| sum + std::mem::replace(count, sum));
        for slice in iter_slices() {
            for record in slice {
                let offset = &mut offsets[get_sort_key(record)];
                records[*offset as usize] = *record;
                *offset += 1;
            }
        }
    }
}
