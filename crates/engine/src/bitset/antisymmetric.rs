//! Counts classes under symmetry and inversion by Burnside's lemma, from a list of the antisymmetric
//! positions: those that some symmetry maps to their own inverses.
//!
//! Inversion does not preserve rows, so these positions are listed beforehand, by a backtrack search
//! of the stabiliser chain. Their number is typically about the square root of the space's size.

use std::ops::Range;

use cubecensus_puzzle::Space;
use itertools::Itertools;
use rayon::prelude::*;

use super::index::PositionIndex;
use super::layout::{BitAddress, BitsetLayout};
use super::transversal_chain::TransversalChain;
use super::visited_set::VisitedSet;
use super::words::test_bit;
use crate::error::Error;
use crate::observer::Observer;
use crate::symmetry::tables::SymmetryIndex;
use crate::system::memory_budget::{MemoryBudget, Reservation};

/// The colour of a sticker that has no assignment.
const UNASSIGNED: u32 = u32::MAX;
/// The number of positions that are located together, so that their cache misses overlap.
const LOOKUP_BATCH_SIZE: usize = 256;
/// The number of search nodes between two checks for cancellation.
const CANCELLATION_INTERVAL: usize = 1 << 12;

/// The antisymmetric positions that the search has not reached yet.
pub struct AntisymmetricPositions {
    lists: Vec<AddressList>,
    symmetry_count: usize,
}

/// Positions that one symmetry maps to their inverses.
struct AddressList {
    /// The size of the symmetry's conjugacy class.
    conjugate_count: usize,
    addresses: Vec<BitAddress>,
    reservation: Reservation,
}

impl AntisymmetricPositions {
    /// Lists the positions of `space`, which must have inversion, from its `chain` and `index`.
    ///
    /// # Errors
    ///
    /// The lists exceed `budget`, or `observer` cancels the run.
    pub fn new(
        space: &Space,
        chain: &TransversalChain,
        index: &PositionIndex,
        budget: &MemoryBudget,
        observer: &dyn Observer,
    ) -> Result<Self, Error> {
        let tables = index.classes().symmetry_tables();
        let symmetries = 0..tables.order() as SymmetryIndex;
        let find_min_conjugate = |symmetry| {
            symmetries
                .clone()
                .map(|by| tables.conjugate_symmetry(symmetry, by))
                .min()
        };
        let conjugacy_classes = symmetries.clone().filter_map(find_min_conjugate).counts();
        let branch_count = chain
            .levels()
            .first()
            .map_or(1, |level| level.transversal.len());
        let tasks = conjugacy_classes
            .into_iter()
            .cartesian_product(0..branch_count)
            .collect_vec();
        let sticker_count = space.shape().sticker_count();
        let run_task = |((symmetry, conjugate_count), branch): ((SymmetryIndex, usize), usize)| {
            let mut search = BacktrackSearch {
                chain,
                index,
                observer,
                colour_map: &tables.symmetries()[usize::from(symmetry)].colour_map,
                products: (0..sticker_count as u32)
                    .cycle()
                    .take(sticker_count * (chain.levels().len() + 1))
                    .collect(),
                colours: vec![UNASSIGNED; sticker_count],
                is_colour_used: vec![false; sticker_count],
                trail: Vec::new(),
                pending_colours: Vec::new(),
                pending_count: 0,
                node_count: 0,
                list: AddressList {
                    conjugate_count,
                    addresses: Vec::new(),
                    reservation: budget.reserve_nothing(),
                },
            };
            if chain
                .fixed_points()
                .iter()
                .all(|&point| search.assign_colour(point, point))
            {
                search.search_level(0, Some(branch..branch + 1))?;
            }
            search.locate_pending()?;
            search.list.addresses.shrink_to_fit();
            Ok(search.list)
        };
        Ok(Self {
            lists: tasks
                .into_par_iter()
                .with_max_len(1)
                .map(run_task)
                .collect::<Result<_, Error>>()?,
            symmetry_count: tables.order(),
        })
    }

    /// Removes the positions that are in the dirty rows of `visited`, which has `layout`, and returns
    /// the number of self-inverse symmetry classes among them.
    pub fn remove_visited(&mut self, visited: &VisitedSet, layout: BitsetLayout) -> u128 {
        let bits: &[u64] = &visited.words;
        let mut burnside_sum = 0;
        for band in layout.iter_bands() {
            let rows =
                band.start.max(visited.dirty_range.start)..band.end.min(visited.dirty_range.end);
            let is_visited = |&address: &BitAddress| {
                let row_index = address.row_index as usize;
                rows.contains(&row_index)
                    && test_bit(visited.dirty_rows.as_raw_slice(), row_index)
                    && test_bit(bits, layout.locate_bit(address))
            };
            let filter_list = |list: &mut AddressList| {
                let previous_len = list.addresses.len();
                list.addresses.retain(|address| !is_visited(address));
                ((previous_len - list.addresses.len()) * list.conjugate_count) as u128
            };
            burnside_sum += self.lists.par_iter_mut().map(filter_list).sum::<u128>();
            if layout.is_out_of_core() {
                visited.words.evict_all();
            }
        }
        burnside_sum / self.symmetry_count as u128
    }
}

/// The search for the positions that one symmetry maps to their inverses.
struct BacktrackSearch<'a> {
    chain: &'a TransversalChain,
    index: &'a PositionIndex<'a>,
    observer: &'a dyn Observer,
    colour_map: &'a [u32],
    /// For each level, the sources of the product of the elements chosen at earlier levels.
    products: Vec<u32>,
    /// For each sticker, the colour that the choices so far imply.
    colours: Vec<u32>,
    is_colour_used: Vec<bool>,
    /// The stickers that have a colour, in the order of assignment.
    trail: Vec<u32>,
    /// The concatenated colours of the positions that are not located yet.
    pending_colours: Vec<u32>,
    pending_count: usize,
    node_count: usize,
    list: AddressList,
}

impl BacktrackSearch<'_> {
    /// Searches from level `level_index`, with only the elements in `branches` if that is given.
    fn search_level(
        &mut self,
        level_index: usize,
        branches: Option<Range<usize>>,
    ) -> Result<(), Error> {
        self.node_count += 1;
        if self.node_count.is_multiple_of(CANCELLATION_INTERVAL) {
            self.observer.check_cancelled()?;
        }
        let Some(level) = self.chain.levels().get(level_index) else {
            self.pending_colours.extend(&self.colours);
            self.pending_count += 1;
            if self.pending_count == LOOKUP_BATCH_SIZE {
                self.locate_pending()?;
            }
            return Ok(());
        };
        let sticker_count = self.colours.len();
        let trail_len = self.trail.len();
        let product_offset = level_index * sticker_count;
        let base_point = level.determined_points[0] as usize;
        for element in &level.transversal[branches.unwrap_or(0..level.transversal.len())] {
            // Most elements conflict at the base point.
            let colour = self.products[product_offset + element.source(base_point)];
            let assigned = self.colours[base_point];
            if colour != assigned
                && (assigned != UNASSIGNED || self.is_colour_used[colour as usize])
            {
                continue;
            }
            let is_consistent = level.determined_points.iter().all(|&point| {
                self.assign_colour(
                    point,
                    self.products[product_offset + element.source(point as usize)],
                )
            });
            if is_consistent {
                let (product, next_product) =
                    self.products[product_offset..].split_at_mut(sticker_count);
                for (next_source, &source) in next_product.iter_mut().zip(element.sources()) {
                    *next_source = product[source as usize];
                }
                self.search_level(level_index + 1, None)?;
            }
            for sticker in self.trail.drain(trail_len..) {
                let colour = std::mem::replace(&mut self.colours[sticker as usize], UNASSIGNED);
                self.is_colour_used[colour as usize] = false;
            }
        }
        Ok(())
    }

    /// Assigns `colour` to `sticker`, and propagates the antisymmetry. Returns false on a conflict.
    #[inline]
    fn assign_colour(&mut self, mut sticker: u32, mut colour: u32) -> bool {
        while self.colours[sticker as usize] == UNASSIGNED && !self.is_colour_used[colour as usize]
        {
            self.colours[sticker as usize] = colour;
            self.is_colour_used[colour as usize] = true;
            self.trail.push(sticker);
            // A colour equals the index of its solved sticker, so one table maps both.
            let next_sticker = self.colour_map[colour as usize];
            colour = self.colour_map[sticker as usize];
            sticker = next_sticker;
        }
        self.colours[sticker as usize] == colour
    }

    /// Appends the addresses of the pending positions to the list.
    fn locate_pending(&mut self) -> Result<(), Error> {
        let addresses = self
            .index
            .locate_positions(&self.pending_colours, self.pending_count)?;
        self.list
            .reservation
            .grow(size_of_val(&*addresses) as u64)?;
        self.list.addresses.extend(addresses);
        self.pending_colours.clear();
        self.pending_count = 0;
        Ok(())
    }
}
