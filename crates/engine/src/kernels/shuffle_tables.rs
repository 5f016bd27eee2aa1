//! The action table of the symmetries on the in-coset coordinate, laid out for byte shuffles.
//!
//! Every index has 16 bits and addresses a fixed-size window that covers all 16-bit values, so the
//! product kernel needs no bounds checks. The windows are memory-mapped, and only the pages that are
//! written use memory.

use crate::error::{EngineLimit, Error, PlanError};
use crate::projection::{MAX_SLOT_VALUES, SlotMap};
use crate::request::Engine;
use crate::symmetry::action_table::ValueTablePool;
use crate::symmetry::tables::SymmetryIndex;
use crate::system::mmap::MmapArray;

/// The number of values of a 16-bit index.
pub(super) const U16_INDEX_COUNT: usize = 1 << 16;
/// Value tables start on cache lines of this size.
const LINE_BYTES: usize = 64;

/// A source slot, and the index of the cache line on which its value table starts.
type Shuffle = [u16; 2];
/// The shuffles of one symmetry, indexed by the first sticker of the target slot.
pub(super) type ShuffleRow = [Shuffle; U16_INDEX_COUNT];
/// All value tables. The table on line 0 maps every value to 0.
pub(super) type ValueTables = [u8; U16_INDEX_COUNT * LINE_BYTES + MAX_SLOT_VALUES];

/// For each symmetry, a shuffle for each in-coset sticker and one for the padding sticker.
pub(super) struct ShuffleTables {
    shuffles: MmapArray<Shuffle>,
    row_len: usize,
    value_tables: MmapArray<u8>,
    pub memory_bytes: usize,
}

impl ShuffleTables {
    /// Tabulates `slot_maps`: one for each symmetry, with a source for each of `sticker_count`
    /// stickers.
    pub fn new(
        sticker_count: usize,
        slot_maps: impl ExactSizeIterator<Item = SlotMap>,
    ) -> Result<Self, Error> {
        let row_len = sticker_count + 1;
        let shuffle_count = slot_maps.len() * row_len;
        let mut shuffles = MmapArray::<Shuffle>::zeroed(shuffle_count + U16_INDEX_COUNT)?;
        let mut pool = ValueTablePool::new(LINE_BYTES);
        pool.intern_table(vec![0; MAX_SLOT_VALUES]);
        let to_limit_error = |_| PlanError::Unsupported {
            engine: Engine::Levels,
            limit: EngineLimit::TooManyValueTables,
        };
        for (row, slot_map) in shuffles.chunks_exact_mut(row_len).zip(slot_maps) {
            for (shuffle, source) in row.iter_mut().zip(pool.intern_slot_map(slot_map)) {
                let line_index = u16::try_from(source.table_offset as usize / LINE_BYTES);
                *shuffle = [source.slot as u16, line_index.map_err(to_limit_error)?];
            }
        }
        let bytes = pool.into_bytes();
        let mut value_tables = MmapArray::zeroed(size_of::<ValueTables>())?;
        value_tables[..bytes.len()].copy_from_slice(&bytes);
        Ok(Self {
            shuffles,
            row_len,
            value_tables,
            memory_bytes: shuffle_count * size_of::<Shuffle>() + bytes.len(),
        })
    }

    /// Returns the shuffles of `symmetry`.
    #[inline(always)]
    pub fn row(&self, symmetry: SymmetryIndex) -> &ShuffleRow {
        self.shuffles[usize::from(symmetry) * self.row_len..]
            .first_chunk()
            .expect("the map extends a whole window past the last row")
    }

    /// Returns the value tables to which the shuffles refer.
    #[inline(always)]
    pub fn value_tables(&self) -> &ValueTables {
        self.value_tables
            .first_chunk()
            .expect("the map has the size of `ValueTables`")
    }
}

/// Returns the table in `value_tables` that starts on line `line_index`.
#[inline(always)]
pub(super) fn get_value_table(
    value_tables: &ValueTables,
    line_index: u16,
) -> &[u8; MAX_SLOT_VALUES] {
    value_tables[usize::from(line_index) * LINE_BYTES..]
        .first_chunk()
        .expect("a 16-bit line index is within the window")
}
