//! Membership queries on a finished table, behind a blocked Bloom filter.
//!
//! A bucket is unordered, so searching it is slow. Nearly all queries are for positions that the
//! table lacks, and the filter answers those with one memory access.

use std::borrow::Borrow;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use cubecensus_puzzle::{Permutation, Position, Space};
use cubecensus_simd::prefetch;
use rayon::prelude::*;

use super::extents::ZeroedArray;
use super::reader::split_into_tasks;
use super::table::{FrontierTable, IDENTITY_SYMMETRY};
use super::visited::hash_entry;
use crate::error::Error;
use crate::kernels::{KeyColumns, ProductBatch};
use crate::move_pruning::MovePairTable;
use crate::symmetry::action_table::ActionTable;
use crate::symmetry::sym_coordinate::{ClassIndex, SymCoordinate};

/// With 21 filter bits for each entry and six of them set, the false positive rate is about 1e-3.
const ENTRIES_PER_WORD: usize = 3;
const BITS_PER_ENTRY: u32 = 6;
/// The length of the words that are filtered together: some thousands on a cube.
const MAX_FILTERED_LENGTH: u32 = 3;
/// That length is reduced if there would be more words than this.
const MAX_FILTERED_COUNT: usize = 1 << 14;
/// The number of steps by which the prefetches of their edges lead.
const PREFETCH_DISTANCE: usize = 8;
/// The coordinate of a state that the sym-coordinate table lacks.
const BEYOND_TABLE: SymCoordinate = SymCoordinate {
    class: ClassIndex::MAX,
    symmetry: IDENTITY_SYMMETRY,
};

/// The result of [`FilteredTable::filter_words`].
pub struct FilteredWords {
    /// The words that passed, each from its last letter back, in lexicographic order.
    pub words: Vec<Vec<usize>>,
    /// The number of words that were tested.
    pub tested_count: usize,
}

/// A move backwards from a position of the previous level.
struct Step {
    parent_index: u32,
    letter: u32,
    coordinate: SymCoordinate,
}

/// The filter bits of one entry, which all lie in one word.
#[derive(Clone, Copy)]
struct FilterBits {
    word_index: usize,
    mask: u64,
}

/// A finished table, owned or borrowed, with a Bloom filter of all its entries.
pub struct FilteredTable<'a, T = FrontierTable<'a>> {
    table: T,
    space: &'a Space,
    /// The action of each generator's inverse on the coset coordinate.
    coset_inverse_moves: ActionTable,
    /// The action of each generator's inverse on the in-coset coordinate.
    in_coset_inverse_moves: ActionTable,
    /// For each move, the in-coset sticker that it takes to each key field.
    field_sources: Vec<Vec<u32>>,
    filter: ZeroedArray<u64>,
}

impl<'a> FilteredTable<'a> {
    /// Inserts the `entry_count` entries of `table` into a new filter, on the current thread pool.
    ///
    /// # Errors
    ///
    /// The filter cannot be allocated.
    pub fn new(mut table: FrontierTable<'a>, entry_count: usize) -> Result<Self, Error> {
        table.visited = None;
        table.update_reservation()?;
        Self::from_table(table, entry_count)
    }

    /// Returns the size of the filter for `entry_count` entries.
    pub fn count_filter_bytes(entry_count: usize) -> usize {
        (entry_count / ENTRIES_PER_WORD + 1).saturating_mul(size_of::<u64>())
    }
}

impl<'a, T: Borrow<FrontierTable<'a>>> FilteredTable<'a, T> {
    /// Implements [`FilteredTable::new`] for `stored_table`, which may be a reference.
    pub(crate) fn from_table(stored_table: T, entry_count: usize) -> Result<Self, Error> {
        let table: &FrontierTable<'a> = stored_table.borrow();
        let (space, symmetries) = (table.space(), table.symmetry_tables());
        let inverses = (0..space.generators().len())
            .map(|index| &symmetries.moves()[symmetries.inverse_move(index)]);
        let projection = table.sym_coordinates().projection();
        let list_sources =
            |permutation: &Permutation| table.layout().list_field_sources(permutation);
        let mut filter =
            ZeroedArray::new(FilteredTable::count_filter_bytes(entry_count) / size_of::<u64>())?;
        fill_filter(table, AtomicU64::from_mut_slice(&mut filter));
        Ok(Self {
            coset_inverse_moves: ActionTable::from_moves(space, projection, inverses.clone()),
            in_coset_inverse_moves: ActionTable::from_moves(
                space,
                table.layout().projection(),
                inverses,
            ),
            field_sources: symmetries.moves().iter().map(list_sources).collect(),
            filter,
            space,
            table: stored_table,
        })
    }

    #[inline]
    fn table(&self) -> &FrontierTable<'a> {
        self.table.borrow()
    }

    /// Returns the table's last depth.
    pub fn max_depth(&self) -> u32 {
        self.table().level_count() - 1
    }

    /// Returns the memory of the filter and the table.
    pub fn used_bytes(&self) -> usize {
        self.table().used_bytes() + size_of_val(&self.filter[..])
    }

    /// Returns the depth of `position`, or `None` if the table lacks it.
    pub fn find_depth(&self, position: &Position) -> Option<u32> {
        self.find_depth_within(position, u32::MAX)
    }

    /// Returns the depth of `position`, if the table has it within `max_depth`.
    pub fn find_depth_within(&self, position: &Position, max_depth: u32) -> Option<u32> {
        let coordinate = self.table().find_sym_coordinate(position)?;
        (self
            .table()
            .class_depths(coordinate.class, max_depth.min(self.max_depth())))
        .find(|&depth| {
            self.table()
                .find_entry(depth, coordinate, position)
                .is_some()
        })
    }

    /// Returns the maximum length of the words that [`Self::filter_words`] should be given: 1 unless
    /// the coset coordinate is tabulated beyond the table.
    pub fn max_filtered_length(&self) -> u32 {
        match self.table().sym_coordinates().is_complete() {
            true => MAX_FILTERED_COUNT
                .ilog(self.space.generators().len().max(2))
                .clamp(1, MAX_FILTERED_LENGTH),
            false => 1,
        }
    }

    /// Finds the words of `length` letters that may lead from the table to `position`, among those
    /// that `pairs` allows before `next_letter`. There are no false negatives, provided that the
    /// coset coordinate has all its edges to `length - 1` moves beyond the table.
    ///
    /// The words are enumerated level by level, so that their cache misses overlap.
    pub fn filter_words(
        &self,
        position: &Position,
        length: u32,
        next_letter: Option<usize>,
        pairs: &MovePairTable<'_>,
    ) -> FilteredWords {
        let (layout, coordinates) = (self.table().layout(), self.table().sym_coordinates());
        let symmetries = coordinates.symmetry_tables();
        let slot_count = layout.slot_count();
        let mut states = (layout.projection()).project_position(self.space, position);
        let mut levels = vec![self.list_root_steps(position, pairs.predecessors(next_letter))];
        for _ in 1..length {
            let parents = levels.last().expect("the root has a level");
            let mut parent_states = vec![0; parents.len() * slot_count];
            let mut steps = Vec::with_capacity(parents.len() * symmetries.moves().len());
            for (parent_index, parent) in parents.iter().enumerate() {
                if let Some(upcoming) = parents.get(parent_index + PREFETCH_DISTANCE) {
                    coordinates.prefetch_edges(upcoming.coordinate.class);
                }
                if parent.coordinate.class as usize >= coordinates.class_count() {
                    continue;
                }
                self.in_coset_inverse_moves.apply(
                    parent.letter as usize,
                    &states[parent.parent_index as usize * slot_count..][..slot_count],
                    &mut parent_states[parent_index * slot_count..],
                );
                let row = coordinates.move_table_row(parent.coordinate);
                let letters = pairs.predecessors(Some(parent.letter as usize)).iter();
                steps.extend(letters.map(|&letter| Step {
                    parent_index: parent_index as u32,
                    letter: letter as u32,
                    coordinate: row.apply_move(symmetries.inverse_move(letter)),
                }));
            }
            states = parent_states;
            levels.push(steps);
        }
        let list_letters = |mut step_index: usize| {
            let mut letters = vec![0; levels.len()];
            for (letter, steps) in letters.iter_mut().zip(&levels).rev() {
                *letter = steps[step_index].letter as usize;
                step_index = steps[step_index].parent_index as usize;
            }
            letters
        };
        let leaves = levels.last().expect("the root has a level");
        FilteredWords {
            words: self
                .filter_steps(leaves, &states)
                .map(list_letters)
                .collect(),
            tested_count: leaves.len(),
        }
    }

    /// Returns whether some word of `length` letters that `pairs` allows leads from the table to
    /// `position`. The condition of [`Self::filter_words`] applies.
    pub(crate) fn has_suffix(
        &self,
        position: &Position,
        length: u32,
        pairs: &MovePairTable<'_>,
    ) -> bool {
        if length == 0 {
            return self.find_depth(position).is_some();
        }
        let symmetries = self.table().symmetry_tables();
        let remove_letter = |position: Position, &letter: &usize| {
            position.apply_permutation(&symmetries.moves()[symmetries.inverse_move(letter)])
        };
        let words = self.filter_words(position, length, None, pairs).words;
        (words.iter())
            .map(|word| word.iter().fold(position.clone(), remove_letter))
            .any(|prefix| self.find_depth(&prefix).is_some())
    }

    /// Returns the step back from `position` along each of `letters`.
    fn list_root_steps(&self, position: &Position, letters: &[usize]) -> Vec<Step> {
        let coordinates = self.table().sym_coordinates();
        let state = (coordinates.projection()).project_position(self.space, position);
        let located = if state.is_empty() {
            // Every symmetry would tie, and breaking ties is slow.
            let only_class = SymCoordinate {
                class: 0,
                symmetry: IDENTITY_SYMMETRY,
            };
            vec![Some(only_class); letters.len()]
        } else {
            let mut parent_states = vec![0; state.len() * letters.len()];
            for (index, &letter) in letters.iter().enumerate() {
                let parent_state = &mut parent_states[index * state.len()..];
                (self.coset_inverse_moves).apply(letter, &state, parent_state);
            }
            coordinates.locate_states(&parent_states, letters.len())
        };
        let create_step = |(&letter, coordinate): (&usize, Option<SymCoordinate>)| {
            Some(Step {
                parent_index: 0,
                letter: letter as u32,
                // A complete table lacks only the states that no word reaches.
                coordinate: coordinate.or((!coordinates.is_complete()).then_some(BEYOND_TABLE))?,
            })
        };
        letters
            .iter()
            .zip(located)
            .filter_map(create_step)
            .collect()
    }

    /// Yields the index of each of `steps` that may end in the table. `states` has the in-coset
    /// coordinates of their parents.
    fn filter_steps(&self, steps: &[Step], states: &[u8]) -> impl Iterator<Item = usize> {
        let (layout, coordinates) = (self.table().layout(), self.table().sym_coordinates());
        let symmetries = coordinates.symmetry_tables();
        let class_count = coordinates.class_count_within(self.max_depth());
        let filter = &self.filter[..];
        let mut keys = KeyColumns::new(layout.words_per_key());
        let mut queries = Vec::with_capacity(steps.len());
        for (step_index, step) in steps.iter().enumerate() {
            let SymCoordinate { class, symmetry } = step.coordinate;
            if class < class_count {
                // The image of the result is the image of the parent, followed by that of the move.
                let inverse_move = symmetries.inverse_move(step.letter as usize);
                let sources =
                    &self.field_sources[symmetries.conjugate_move(inverse_move, symmetry)];
                let state = &states[step.parent_index as usize * layout.slot_count()..];
                layout.pack_product(state, symmetries.inverse(symmetry), sources, &mut keys);
                let bits = FilterBits::new(filter.len(), class, &keys, 0);
                prefetch(filter, bits.word_index);
                queries.push((step_index, bits));
            }
        }
        (queries.into_iter())
            .filter(move |(_, bits)| filter[bits.word_index] & bits.mask == bits.mask)
            .map(|(step_index, _)| step_index)
    }
}

/// Sets the bits of every entry of `table` in `filter`.
fn fill_filter(table: &FrontierTable<'_>, filter: &[AtomicU64]) {
    let tasks = table.store.nonempty_depths().iter().flat_map(|&depth| {
        let level = table.level_index(depth);
        split_into_tasks(level)
            .into_iter()
            .map(move |rows| (level, rows))
    });
    let new_buffers = || {
        (
            ProductBatch::default(),
            KeyColumns::new(table.layout().words_per_key()),
        )
    };
    let tasks: Vec<_> = tasks.collect();
    tasks
        .into_par_iter()
        .for_each_init(new_buffers, |(batch, chunk), (level, rows)| {
            for class in level.iter_nonempty_classes(rows) {
                table.queue_unchanged(level.bucket(class), batch);
                table.drain_batch(batch, chunk, |keys| {
                    let all_bits = (0..keys.len())
                        .map(|index| FilterBits::new(filter.len(), class, keys, index));
                    for bits in all_bits.clone() {
                        prefetch(filter, bits.word_index);
                    }
                    for bits in all_bits {
                        filter[bits.word_index].fetch_or(bits.mask, Relaxed);
                    }
                });
            }
        });
}

impl FilterBits {
    /// Returns the bits, in a filter of `word_count` words, for `class` and the key at `key_index` of
    /// `keys`.
    #[inline]
    fn new(word_count: usize, class: ClassIndex, keys: &KeyColumns, key_index: usize) -> Self {
        let hash = hash_entry(class, keys, key_index);
        Self {
            word_index: ((u128::from(hash) * word_count as u128) >> u64::BITS) as usize,
            mask: (0..BITS_PER_ENTRY).fold(0, |mask, field| mask | 1 << (hash >> (6 * field) & 63)),
        }
    }
}
