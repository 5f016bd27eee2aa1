//! A dense table of the distances from a goal component whose pieces are all distinct.
//!
//! A state is indexed by the location of each piece, in a mixed radix. A move permutes each digit
//! separately, so it maps each *row* of the table, which fixes the high digits, to another row.

use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed};

use cubecensus_puzzle::GoalComponent;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::pieces::find_relevant_slots;
use crate::error::Error;
use crate::growth::is_exhausted;
use crate::observer::Observer;
use crate::projection::MAX_SLOT_VALUES;
use crate::sets::component_table::ComponentTable;
use crate::states::{StateCodec, StateMap};
use crate::system::memory_budget::Reservation;
use crate::system::mmap::MmapArray;

/// The maximum number of cells for each state. A hash table would be smaller beyond that.
const MAX_CELLS_PER_STATE: usize = 32;
/// The maximum length of a row, so that those of all generators fit the cache.
const MAX_ROW_LEN: usize = 1 << 12;
/// The processor time for each cell and generator, over all levels.
const EDGE_SECONDS: f64 = 5e-9;

/// The index of a byte of a state, and its value.
type Location = (usize, u8);

/// The mixed-radix index of the states of one component.
pub struct PatternIndex {
    /// For each byte of a state and each value, its term of the index.
    terms: Vec<[u32; MAX_SLOT_VALUES]>,
    /// For each digit from the least significant, and each generator, its inverse's permutation.
    digit_moves: Vec<Vec<Vec<u32>>>,
    pub cell_count: usize,
}

impl PatternIndex {
    /// Returns the index of the states of `codec`, which is that of `component`, unless it has
    /// identical pieces or the index would be too sparse or too large.
    pub fn new(component: &GoalComponent, codec: &StateCodec<'_>) -> Option<Self> {
        if component.has_coset_states() || codec.moves.is_empty() {
            return None;
        }
        let state = codec.encode(component.pattern().position());
        let slots = find_relevant_slots(codec.space, std::slice::from_ref(component));
        let moves = (codec.inverse_moves.iter())
            .map(|map| list_targets(map, state.len()))
            .collect_vec();
        let mut terms = vec![[0; MAX_SLOT_VALUES]; state.len()];
        let mut digits = FxHashMap::<Location, u32>::default();
        let mut digit_moves = Vec::new();
        let mut cell_count = 1u32;
        for start in slots.iter().filter_map(|&s| codec.projection.index_of(s)) {
            let mut locations = vec![(start, state[start])];
            if digits.insert(locations[0], 0).is_some() {
                return None;
            }
            let mut permutations = vec![Vec::new(); moves.len()];
            for digit in 0.. {
                let Some(&(index, value)) = locations.get(digit as usize) else {
                    break;
                };
                terms[index][usize::from(value)] = cell_count.checked_mul(digit)?;
                for (targets, permutation) in moves.iter().zip(&mut permutations) {
                    let (target_index, values) = targets[index];
                    let target = (target_index, values[usize::from(value)]);
                    permutation.push(*digits.entry(target).or_insert_with(|| {
                        locations.push(target);
                        locations.len() as u32 - 1
                    }));
                }
            }
            cell_count = cell_count.checked_mul(locations.len() as u32)?;
            digit_moves.push(permutations);
        }
        let is_dense = component.state_count() * MAX_CELLS_PER_STATE >= cell_count.into();
        is_dense.then_some(Self {
            terms,
            digit_moves,
            cell_count: cell_count as usize,
        })
    }

    /// Returns an estimate of the processor time to build the whole table.
    pub fn estimate_seconds(&self) -> f64 {
        let generator_count = self.digit_moves.first().map_or(0, Vec::len);
        (self.cell_count * generator_count) as f64 * EDGE_SECONDS
    }

    /// Returns the memory of the table, while it is built.
    pub fn memory_bytes(&self) -> usize {
        let (_, row_len) = self.split_digits();
        self.cell_count + self.cell_count / row_len * size_of::<u64>()
    }

    #[inline]
    fn locate_state(&self, state: &[u8]) -> usize {
        let terms = self.terms.iter().zip(state);
        terms
            .map(|(terms, &value)| terms[usize::from(value)] as usize)
            .sum()
    }

    /// Returns the number of digits within a row, and the length of a row.
    fn split_digits(&self) -> (usize, usize) {
        let row_lens = self.digit_moves.iter().scan(1, |row_len, permutations| {
            *row_len *= permutations[0].len();
            Some(*row_len).filter(|&len| len <= MAX_ROW_LEN)
        });
        (1..).zip(row_lens).last().unwrap_or((0, 1))
    }
}

/// Returns, for each of the `state_bytes` of a state, the byte that `map` moves it to and the table
/// of its new values.
fn list_targets(map: &StateMap, state_bytes: usize) -> Vec<(usize, &[u8])> {
    let mut targets = vec![(0, &[][..]); state_bytes];
    for target in 0..state_bytes {
        let (source, values) = map.get_slot_table(target);
        targets[source] = (target, values);
    }
    targets
}

/// Returns the number that generator `generator_index` takes to `number`, whose digits have
/// `digit_moves`.
fn find_predecessor(
    digit_moves: &[Vec<Vec<u32>>],
    generator_index: usize,
    mut number: usize,
) -> usize {
    let (mut predecessor, mut weight) = (0, 1);
    for permutations in digit_moves {
        let permutation = &permutations[generator_index];
        predecessor += permutation[number % permutation.len()] as usize * weight;
        number /= permutation.len();
        weight *= permutation.len();
    }
    predecessor
}

/// The distance of each state of a component, up to some depth.
pub struct PatternDatabase {
    index: PatternIndex,
    /// For each state, its depth plus 1, or 0 if it is not reached.
    cells: MmapArray<u8>,
    pub level_count: u32,
    _reservation: Reservation,
}

impl PatternDatabase {
    /// Extends level 0 of `roots` to `last_depth` or to its end, by `index` and on the current pool.
    /// `reservation` covers the result. Returns `None` if a depth does not fit a cell.
    ///
    /// # Errors
    ///
    /// `observer` cancels, or the table cannot be allocated.
    pub fn new(
        index: PatternIndex,
        roots: &ComponentTable<'_>,
        last_depth: u32,
        reservation: Reservation,
        observer: &dyn Observer,
    ) -> Result<Option<Self>, Error> {
        let mut cells = MmapArray::zeroed(index.cell_count)?;
        let search = LevelSearch::new(&index, AtomicU8::from_mut_slice(&mut cells), roots);
        let mut level_sizes = vec![roots.table.len()];
        let max_cost = roots.table.codec.space.max_move_cost();
        while let depth = level_sizes.len() as u32
            && depth <= last_depth
            && *roots.component.state_count() != level_sizes.iter().sum::<usize>().into()
            && !is_exhausted(max_cost, depth, |depth| level_sizes[depth as usize] == 0)
        {
            if depth >= u8::MAX.into() {
                return Ok(None);
            }
            level_sizes.push(search.expand_level(depth, observer)?);
        }
        Ok(Some(Self {
            index,
            cells,
            level_count: level_sizes.len() as u32,
            _reservation: reservation,
        }))
    }

    /// Returns the depth of `state`, if that is stored.
    #[inline]
    pub fn find_depth(&self, state: &[u8]) -> Option<u32> {
        u32::from(self.cells[self.index.locate_state(state)]).checked_sub(1)
    }
}

/// A breadth-first search in which each row looks for predecessors of its unreached cells.
struct LevelSearch<'s> {
    cells: &'s [AtomicU8],
    row_len: usize,
    high_digit_moves: &'s [Vec<Vec<u32>>],
    /// For each generator, its cost and the predecessor of each offset in a row.
    row_moves: Vec<(u32, Vec<u16>)>,
    /// For each row, a bit for each depth in it, modulo 64.
    depth_masks: Vec<AtomicU64>,
}

impl<'s> LevelSearch<'s> {
    /// Starts a search of the zeroed `cells` of `index`, from level 0 of `roots`.
    fn new(index: &'s PatternIndex, cells: &'s [AtomicU8], roots: &ComponentTable<'_>) -> Self {
        let (low_digit_count, row_len) = index.split_digits();
        let (low_digit_moves, high_digit_moves) = index.digit_moves.split_at(low_digit_count);
        let list_offsets = |generator_index| {
            (0..row_len)
                .map(|offset| find_predecessor(low_digit_moves, generator_index, offset) as u16)
                .collect()
        };
        let generators = roots.table.codec.space.generators().iter().enumerate();
        let search = Self {
            cells,
            row_len,
            high_digit_moves,
            row_moves: generators.map(|(i, g)| (g.cost, list_offsets(i))).collect(),
            depth_masks: (0..cells.len() / row_len).map(|_| 0.into()).collect(),
        };
        for root_index in roots.table.level(0) {
            let cell_index = index.locate_state(roots.table.get_state(root_index));
            cells[cell_index].store(1, Relaxed);
            search.depth_masks[cell_index / row_len].store(1, Relaxed);
        }
        search
    }

    /// Adds the level at `depth`, and returns its size. `observer` can cancel.
    fn expand_level(&self, depth: u32, observer: &dyn Observer) -> Result<usize, Error> {
        (0..self.depth_masks.len())
            .into_par_iter()
            .map_init(Vec::new, |unreached, row_index| {
                observer.check_cancelled()?;
                Ok(self.expand_row(row_index, depth, unreached))
            })
            .sum()
    }

    /// Marks the cells at `depth` in row `row_index`, and returns their number. Overwrites
    /// `unreached`.
    ///
    /// Other threads write only `depth` meanwhile, and this reads only smaller depths from them.
    fn expand_row(&self, row_index: usize, depth: u32, unreached: &mut Vec<u16>) -> usize {
        let get_row = |row_index: usize| &self.cells[row_index * self.row_len..][..self.row_len];
        let row = get_row(row_index);
        let mut initial_count = None;
        for (generator_index, (cost, offsets)) in self.row_moves.iter().enumerate() {
            let Some(source_depth) = depth.checked_sub(*cost) else {
                continue;
            };
            let source_index = find_predecessor(self.high_digit_moves, generator_index, row_index);
            if self.depth_masks[source_index].load(Relaxed) >> (source_depth % 64) & 1 == 0 {
                continue;
            }
            initial_count.get_or_insert_with(|| {
                unreached.clear();
                unreached.extend(
                    row.iter()
                        .positions(|cell| cell.load(Relaxed) == 0)
                        .map(|o| o as u16),
                );
                unreached.len()
            });
            let source_row = get_row(source_index);
            let mut retained_count = 0;
            for position in 0..unreached.len() {
                let offset = usize::from(unreached[position]);
                let source = source_row[usize::from(offsets[offset])].load(Relaxed);
                let is_reached = source == source_depth as u8 + 1;
                row[offset].store(u8::from(is_reached) * (depth as u8 + 1), Relaxed);
                unreached[retained_count] = offset as u16;
                retained_count += usize::from(!is_reached);
            }
            unreached.truncate(retained_count);
        }
        let reached_count = initial_count.map_or(0, |count| count - unreached.len());
        self.depth_masks[row_index].fetch_or(u64::from(reached_count > 0) << (depth % 64), Relaxed);
        reached_count
    }
}
