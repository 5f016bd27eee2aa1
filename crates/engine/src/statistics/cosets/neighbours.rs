//! Counts the reducing generators of every position of a coset.
//!
//! The coset's positions are indexed, and each adjacent coset is mapped into the index in order of
//! depth. The first match of a position and a generator therefore has the neighbour's exact depth.

use super::worker::Worker;
use crate::error::Error;
use crate::kernels::KeyIndex;
use crate::statistics::Neighbours;
use crate::symmetry::sym_coordinate::ClassIndex;

/// The generator of a key that no adjacent coset has matched. No space has this many generators.
const NO_GENERATOR: u16 = u16::MAX;

/// The depth of a position, and its neighbours so far.
#[derive(Clone, Copy)]
pub(super) struct KeyNeighbours {
    pub depth: u32,
    last_generator: u16,
    counts: Neighbours,
}

impl KeyNeighbours {
    /// The memory for each key, in a vector that doubles.
    pub const RESERVED_BYTES: usize = 2 * size_of::<Self>();

    /// Returns the value of a position at `depth`, before any match.
    pub fn new(depth: u32) -> Self {
        Self {
            depth,
            last_generator: NO_GENERATOR,
            counts: Neighbours::default(),
        }
    }

    /// Records that generator `generator_index` leads to at most `depth`.
    #[inline]
    fn add_match(&mut self, generator_index: usize, depth: u32) {
        let is_first = self.last_generator != generator_index as u16;
        self.last_generator = generator_index as u16;
        self.counts.reducing_count += u16::from(is_first & (depth < self.depth));
        self.counts.level_count += u16::from(is_first & (depth == self.depth));
    }
}

/// Returns the memory for each position of a coset whose keys have `words_per_key` words.
pub fn estimate_bytes_per_key(words_per_key: usize) -> usize {
    KeyIndex::bytes_per_key(words_per_key, KeyNeighbours::RESERVED_BYTES)
}

impl Worker<'_> {
    /// Adds the neighbours of every position of `class`. At the last depth, only the reducing ones
    /// are counted.
    pub(super) fn add_neighbours(&mut self, class: ClassIndex) -> Result<(), Error> {
        self.index_neighbours(class)?;
        let weight = self.get_weight(class);
        let is_counted = |key: &KeyNeighbours| key.depth <= self.last_depth;
        if self.table.sym_coordinates().stabiliser(class).len() > 1 {
            let mut stabiliser = Vec::new();
            for (key_index, key) in self.neighbours.iter().enumerate() {
                if is_counted(key) {
                    self.find_stabiliser(class, key_index, &mut stabiliser);
                    let row = &mut self.rows[key.depth as usize];
                    row.add_neighbours(weight, stabiliser.len(), key.counts);
                }
            }
            return Ok(());
        }
        let mut histogram = vec![0u32; self.table.space().generators().len() + 1];
        let mut remaining = &self.neighbours[..];
        while let Some(first_key) = remaining.first().filter(|key| is_counted(key)) {
            let keys;
            (keys, remaining) =
                remaining.split_at(remaining.partition_point(|key| key.depth == first_key.depth));
            let mut level_edge_count = 0;
            for key in keys {
                histogram[usize::from(key.counts.reducing_count)] += 1;
                level_edge_count += u64::from(key.counts.level_count);
            }
            let row = &mut self.rows[keys[0].depth as usize];
            row.add_level_edges(weight * u128::from(level_edge_count));
            for (reducing_count, key_count) in histogram.iter_mut().enumerate() {
                let key_count = u128::from(std::mem::take(key_count));
                row.add_reducing(weight * key_count, 1, reducing_count);
            }
        }
        Ok(())
    }

    /// Fills the index with the positions of `class`, in order of depth, and counts their neighbours
    /// below the last depth. Some further keys may follow, with a larger depth.
    fn index_neighbours(&mut self, class: ClassIndex) -> Result<(), Error> {
        self.clear_index(self.index.keys().len())?;
        let (table, last_depth) = (self.table, self.last_depth);
        // In an undirected graph, the other keys of the adjacent cosets are the last depth.
        let other_depth = match self.relations.is_undirected {
            true => last_depth.max(1),
            false => last_depth + 1,
        };
        let select = |generator_index, end_depth| {
            Self::select_depths(table, class, generator_index, 0, end_depth)
        };
        let generator_indices = 0..table.space().generators().len();
        let selections = select(None, other_depth)
            .chain(generator_indices.flat_map(|index| select(Some(index), last_depth)));
        (self.stream).visit_keys(class, selections, &mut |keys, ranges| {
            for (selection, range) in ranges {
                let old_count = self.neighbours.len();
                let duplicates = self.index.insert_all(keys, range.clone())?;
                let key_count = old_count + range.len() - duplicates.len();
                let Some(generator_index) = selection.generator_index else {
                    (self.neighbours).resize(key_count, KeyNeighbours::new(selection.depth));
                    continue;
                };
                let mut new_key = KeyNeighbours::new(other_depth);
                new_key.add_match(generator_index, selection.depth);
                self.neighbours.resize(key_count, new_key);
                for &key_index in duplicates {
                    self.neighbours[key_index as usize].add_match(generator_index, selection.depth);
                }
            }
            Ok(())
        })
    }
}
