//! The ranked table: every level of a frontier table, repacked in ten byte planes for each entry.
//!
//! Eight planes hold the colours of the ranked slots, as split indices. The three bits that those
//! leave unused hold the last-move mask. The other two planes hold the flips, by piece. As in the
//! frontier table, a bucket is a sequence of blocks of 64 entries.

use std::ops::Range;

use cubecensus_simd::prelude::*;
use cubecensus_simd::{MAX_VECTOR_BYTES, dispatch, encode_split_index, load, lookup, store};
use rayon::prelude::*;

use super::index::{MAX_ORIENTATIONS, MAX_RANKED_PIECES, RankedIndex};
use super::record::MASK_BITS;
use super::shuffles::{StateShuffle, SymmetryShuffles, tabulate_generator};
use crate::error::Error;
use crate::frontier::FrontierTable;
use crate::kernels::{Bucket, KeyLayout};
use crate::observer::Observer;
use crate::projection::MAX_SLOT_VALUES;
use crate::symmetry::sym_coordinate::ClassIndex;
use crate::symmetry::tables::SymmetryIndex;
use crate::system::memory_budget::Reservation;
use crate::system::mmap::MmapArray;

/// The size of an entry.
pub const RANKED_ENTRY_BYTES: usize = MAX_RANKED_PIECES + 2;
/// The size of the index for each class and level.
pub const RANKED_EXTENT_BYTES: usize = size_of::<u64>();
/// The bytes that follow every block, so that no 4-bit plane index needs a bounds check.
pub(super) const BLOCK_WINDOW_BYTES: usize = 16 * MAX_VECTOR_BYTES;
/// The number of mask bits in a plane, and the index of the lowest.
pub(super) const MASK_BITS_PER_PLANE: usize = 3;
pub(super) const MASK_SHIFT: usize = 4;
/// The number of buckets that one task repacks.
const BUCKETS_PER_TASK: usize = 4096;
/// The bits of a frontier table's plane that cover every ranked or flipped colour.
const COLOUR_BITS: usize = 5;

/// The levels of a frontier table as ranked entries, with the tables that multiply them.
pub(in crate::cosets) struct RankedTable {
    pub(super) index: RankedIndex,
    /// For each symmetry, the action of its inverse.
    pub(super) symmetries: Vec<SymmetryShuffles>,
    pub(super) generators: Vec<StateShuffle>,
    /// For each level, its bucket indices: one for each class within its depth.
    pub(super) levels: Vec<Range<u32>>,
    /// For each bucket, the number of entries before it; and then the total.
    pub(super) entry_offsets: MmapArray<u64>,
    pub(super) entries: MmapArray<u8>,
    /// The ratio of the positions in the last two levels, and at least 1.
    pub(super) growth_factor: f64,
    _reservation: Reservation,
}

impl RankedTable {
    /// Repacks the levels of `table` for `index`, on the current thread pool.
    ///
    /// Fails if the result exceeds the memory budget of `table`, or if `observer` cancels.
    pub fn new(
        table: &FrontierTable<'_>,
        index: RankedIndex,
        observer: &dyn Observer,
    ) -> Result<Self, Error> {
        let space = table.space();
        let depths = 0..table.level_count();
        let mut levels = Vec::new();
        let mut bucket_count = 0_u32;
        for depth in depths.clone() {
            let class_count = table.sym_coordinates().class_count_within(depth);
            let end = (bucket_count.checked_add(class_count)).ok_or_else(Error::out_of_memory)?;
            levels.push(std::mem::replace(&mut bucket_count, end)..end);
        }
        let entry_count: usize = depths.clone().map(|depth| table.entry_count(depth)).sum();
        let entry_bytes = entry_count * RANKED_ENTRY_BYTES + BLOCK_WINDOW_BYTES;
        let index_bytes = bucket_count as usize * RANKED_EXTENT_BYTES;
        let reservation = (table.memory_budget()).reserve((entry_bytes + index_bytes) as u64)?;

        let mut entry_offsets = MmapArray::zeroed(bucket_count as usize + 1)?;
        let mut entries = MmapArray::zeroed(entry_bytes)?;
        let mut free_entries = &mut entries[..];
        let mut tasks = Vec::new();
        let mut offset = 0;
        for (depth, buckets) in depths.zip(&levels) {
            let level = table.level_index(depth);
            let ends = &mut entry_offsets[1..][buckets.start as usize..buckets.end as usize];
            for (task_index, ends) in ends.chunks_mut(BUCKETS_PER_TASK).enumerate() {
                let first_class = (task_index * BUCKETS_PER_TASK) as ClassIndex;
                let classes = first_class..first_class + ends.len() as ClassIndex;
                let start_offset = offset;
                for (end, class) in ends.iter_mut().zip(classes.clone()) {
                    offset += level.bucket(class).len();
                    *end = offset as u64;
                }
                let output =
                    free_entries.split_off_mut(..(offset - start_offset) * RANKED_ENTRY_BYTES);
                tasks.push((level, classes, output.expect("the entry counts add up")));
            }
        }
        let packer = EntryPacker::new(table, &index);
        tasks
            .into_par_iter()
            .try_for_each(|(level, classes, mut output)| {
                dispatch!(table.simd_token(), simd => {
                    for class in classes {
                        packer.pack_bucket(simd, level.bucket(class), &mut output);
                    }
                });
                observer.check_cancelled()
            })?;

        let tables = table.symmetry_tables();
        let tabulate_inverse = |symmetry| {
            let inverse = &tables.symmetries()[usize::from(tables.inverse(symmetry))];
            SymmetryShuffles::new(space, &index, inverse)
        };
        let growth_factor = match table.level_count() {
            ..2 => space.generators().len() as f64,
            count => {
                table.count_positions(count - 1) as f64
                    / table.count_positions(count - 2).max(1) as f64
            }
        };
        Ok(Self {
            symmetries: (0..tables.order() as SymmetryIndex)
                .map(tabulate_inverse)
                .collect(),
            generators: (space.generators().iter())
                .map(|generator| tabulate_generator(space, &index, &generator.permutation))
                .collect(),
            index,
            levels,
            entry_offsets,
            entries,
            growth_factor: growth_factor.max(1.0),
            _reservation: reservation,
        })
    }

    /// Returns the number of levels.
    pub fn level_count(&self) -> u32 {
        self.levels.len() as u32
    }

    /// Returns the bucket indices of the last level.
    pub(super) fn last_level(&self) -> Range<u32> {
        self.levels[self.levels.len() - 1].clone()
    }

    /// Returns the number of entries in the last level.
    pub(super) fn last_entry_count(&self) -> u64 {
        let buckets = self.last_level();
        self.entry_offsets[buckets.end as usize] - self.entry_offsets[buckets.start as usize]
    }
}

/// The contribution of one plane of the frontier table to one ranked plane.
struct PlaneTerm {
    source_plane: usize,
    target_plane: usize,
    /// The bits to set for each value of the source.
    bits: [u8; MAX_SLOT_VALUES],
}

/// Converts the entries of a frontier table to ranked entries.
struct EntryPacker<'t> {
    layout: &'t KeyLayout,
    terms: Vec<PlaneTerm>,
}

impl<'t> EntryPacker<'t> {
    /// Creates a converter from the layout of `table` to that of `index`.
    fn new(table: &'t FrontierTable<'_>, index: &RankedIndex) -> Self {
        let shape = table.space().shape();
        let layout = table.layout();
        let create_term = |slot: usize, target_plane, encode_colour: &dyn Fn(_) -> u8| {
            let source_plane = (layout.projection().index_of(slot))
                .expect("the coordinate does not determine the slot");
            let colours = layout
                .projection()
                .representative_colours(shape.orbit_of(slot));
            let value_mask = layout.locate_field(source_plane).2 as usize;
            let encode_value = |byte: usize| {
                colours
                    .get(byte & value_mask)
                    .copied()
                    .map_or(0, encode_colour)
            };
            PlaneTerm {
                source_plane,
                target_plane,
                bits: std::array::from_fn(encode_value),
            }
        };
        let mut terms = Vec::new();
        for (plane, &slot) in index.pieces.slots.iter().enumerate() {
            terms.push(create_term(slot, plane, &|colour| {
                let (piece, twist) = index.pieces.locate_colour(colour);
                encode_split_index(piece * MAX_ORIENTATIONS + twist)
            }));
        }
        for (&slot, byte_index) in itertools::iproduct!(&index.flips.pieces.slots, 0..2) {
            let (_, sticker_side) =
                (index.flips).locate_sticker(table.space(), shape.stickers(slot).start);
            terms.push(create_term(
                slot,
                MAX_RANKED_PIECES + byte_index,
                &|colour| {
                    let (piece, colour_side) = index.flips.locate_colour(colour);
                    ((sticker_side ^ colour_side) << piece >> (8 * byte_index)) as u8
                },
            ));
        }
        Self { layout, terms }
    }

    /// Writes the entries of `bucket` to the start of `output`, and removes those bytes from it.
    #[inline(always)]
    fn pack_bucket<S: Simd>(&self, simd: S, bucket: Bucket<'_>, output: &mut &mut [u8]) {
        let mask_bit_count = self.layout.mask_groups().bit_count().min(MASK_BITS);
        for block_start in (0..bucket.len).step_by(MAX_VECTOR_BYTES) {
            let block_len = MAX_VECTOR_BYTES.min(bucket.len - block_start);
            let mut planes = [[0; MAX_VECTOR_BYTES]; RANKED_ENTRY_BYTES];
            for lane in (0..block_len).step_by(S::u8s::LEN) {
                let block = &bucket.bytes[block_start * self.layout.plane_count() + lane..];
                for term in &self.terms {
                    let source = load(simd, &block[term.source_plane * block_len..]);
                    let bits = lookup::<S, COLOUR_BITS>(simd, &term.bits, source);
                    let target = &mut planes[term.target_plane][lane..];
                    store(load::<S, S::u8s>(simd, target) | bits, target);
                }
                for bit_index in 0..mask_bit_count {
                    let (source_plane, source_bit) = self.layout.locate_mask_bit(bit_index);
                    let source: S::u8s = load(simd, &block[source_plane * block_len..]);
                    let target = &mut planes[bit_index / MASK_BITS_PER_PLANE][lane..];
                    let old_bits: S::u8s = load(simd, target);
                    let new_bits =
                        old_bits | 1_u8 << (MASK_SHIFT + bit_index % MASK_BITS_PER_PLANE);
                    store(
                        (source & source_bit).simd_eq(0).select(old_bits, new_bits),
                        target,
                    );
                }
            }
            for plane in &planes {
                let bytes = output.split_off_mut(..block_len);
                bytes
                    .expect("the output fits all entries")
                    .copy_from_slice(&plane[..block_len]);
            }
        }
    }
}
