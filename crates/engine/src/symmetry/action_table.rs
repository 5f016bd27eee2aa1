//! Action tables: moves or symmetries as a source slot and an interned value table for each slot.

use cubecensus_puzzle::{Permutation, Space};
use rustc_hash::FxHashMap;

use crate::projection::{MAX_SLOT_VALUES, Projection, SlotMap};

/// How one slot of an image is computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SlotSource {
    /// The index in the state of the source slot.
    pub slot: u32,
    /// The offset of the table of new values, in the concatenation of all such tables.
    pub table_offset: u32,
}

/// Distinct value tables, concatenated.
pub struct ValueTablePool {
    bytes: Vec<u8>,
    offsets: FxHashMap<Vec<u8>, u32>,
    alignment: usize,
}

impl ValueTablePool {
    /// Creates a pool in which every table starts at a multiple of `alignment` bytes.
    pub fn new(alignment: usize) -> Self {
        Self {
            bytes: Vec::new(),
            offsets: FxHashMap::default(),
            alignment,
        }
    }

    /// Returns the offset of `table`, which is appended if it is new.
    pub fn intern_table(&mut self, table: Vec<u8>) -> u32 {
        *self.offsets.entry(table).or_insert_with_key(|table| {
            let offset = self.bytes.len().next_multiple_of(self.alignment);
            self.bytes.resize(offset, 0);
            self.bytes.extend(table);
            offset as u32
        })
    }

    /// Interns the value tables of `slot_map`, and returns the source of each of its slots.
    pub fn intern_slot_map(
        &mut self,
        slot_map: SlotMap,
    ) -> impl Iterator<Item = SlotSource> + use<> {
        let tables = slot_map.value_tables.into_iter();
        let offsets: Vec<_> = tables.map(|table| self.intern_table(table)).collect();
        slot_map
            .sources
            .into_iter()
            .map(move |(slot, table_index)| SlotSource {
                slot: slot as u32,
                table_offset: offsets[table_index],
            })
    }

    /// Returns the concatenated tables.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }
}

/// A list of maps on states, with a [`SlotSource`] for each map and slot.
pub struct ActionTable {
    sources: Vec<SlotSource>,
    slot_count: usize,
    value_tables: Vec<u8>,
}

impl ActionTable {
    /// Tabulates `slot_maps`, each of which has `slot_count` slots.
    pub fn new(slot_count: usize, slot_maps: impl Iterator<Item = SlotMap>) -> Self {
        let mut pool = ValueTablePool::new(1);
        let mut sources = Vec::with_capacity(slot_maps.size_hint().0 * slot_count);
        for slot_map in slot_maps {
            sources.extend(pool.intern_slot_map(slot_map));
        }
        let mut value_tables = pool.into_bytes();
        // Padding lets every table be indexed by any value, even one that only another orbit has.
        value_tables.resize(value_tables.len() + MAX_SLOT_VALUES, 0);
        Self {
            sources,
            slot_count,
            value_tables,
        }
    }

    /// Tabulates the action of `moves` of `space` on the states of `projection`.
    pub fn from_moves<'m>(
        space: &Space,
        projection: &Projection,
        moves: impl IntoIterator<Item = &'m Permutation>,
    ) -> Self {
        let map_slots = |permutation| projection.map_slots(space, permutation, |colour| colour);
        Self::new(projection.slots().len(), moves.into_iter().map(map_slots))
    }

    /// Returns the source of each slot under map `map_index`.
    #[inline(always)]
    pub fn slot_sources(&self, map_index: usize) -> &[SlotSource] {
        &self.sources[map_index * self.slot_count..][..self.slot_count]
    }

    /// Returns, for each of the first `map_count` maps, the smallest index of an identical map.
    pub fn find_first_equivalents(&self, map_count: usize) -> Vec<usize> {
        let mut first_indices = FxHashMap::default();
        (0..map_count)
            .map(|index| {
                *first_indices
                    .entry(self.slot_sources(index))
                    .or_insert(index)
            })
            .collect()
    }

    /// Returns the new value of a slot whose `source` has `value`.
    #[inline(always)]
    pub fn map_value(&self, source: SlotSource, value: u8) -> u8 {
        self.value_tables[source.table_offset as usize + usize::from(value)]
    }

    /// Writes the image of `state` under map `map_index` to the start of `image`.
    #[inline(always)]
    pub fn apply(&self, map_index: usize, state: &[u8], image: &mut [u8]) {
        let value_tables = &self.value_tables[..];
        for (value, source) in image.iter_mut().zip(self.slot_sources(map_index)) {
            *value = value_tables
                [source.table_offset as usize + usize::from(state[source.slot as usize])];
        }
    }
}
