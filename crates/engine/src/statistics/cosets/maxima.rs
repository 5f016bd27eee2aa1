//! Finds the local maxima of a coset by intersecting it with one adjacent coset after another.
//!
//! Maxima are rare, so a few intersections usually leave no candidate. The smallest cosets are
//! taken first, by generators that do not commute, since those seldom both end a shortest word.
//! Once the candidates are few, their neighbours are looked up instead.

use std::ops::Range;

use itertools::Itertools;

use super::worker::Worker;
use crate::error::Error;
use crate::symmetry::sym_coordinate::ClassIndex;

impl Worker<'_> {
    /// Adds the local maxima of `class` at every depth.
    pub(super) fn add_maxima(&mut self, class: ClassIndex) -> Result<(), Error> {
        let generator_indices = self.order_generators(class);
        let weight = self.get_weight(class);
        let mut stabiliser = Vec::new();
        for depth in self.table.class_depths(class, self.last_depth) {
            self.index_maxima(class, depth, &generator_indices)?;
            for key_index in 0..self.index.keys().len() {
                self.find_stabiliser(class, key_index, &mut stabiliser);
                self.rows[depth as usize].add_local_maxima(weight, stabiliser.len());
            }
            for &generator_index in &generator_indices {
                let min_depth = (self.relations).bound_neighbour_depth(generator_index, depth);
                self.filter_keys(class, Some(generator_index), min_depth..depth, true)?;
            }
            for key_index in 0..self.index.keys().len() {
                self.find_stabiliser(class, key_index, &mut stabiliser);
                self.rows[depth as usize].add_strong_maxima(weight, stabiliser.len());
            }
        }
        Ok(())
    }

    /// Fills the index with the local maxima of `class` at `depth`, by testing `generator_indices`
    /// in order.
    fn index_maxima(
        &mut self,
        class: ClassIndex,
        depth: u32,
        generator_indices: &[usize],
    ) -> Result<(), Error> {
        let (table, relations) = (self.table, self.relations);
        let find_depths = |generator_index: Option<usize>| {
            let bound_depth = |index| relations.bound_neighbour_depth(index, depth);
            generator_index.map_or(depth, bound_depth)..depth + 1
        };
        // A stored coset is exact and quick to read. Any other is tested last, and so seldom.
        let is_stored = depth < table.level_count();
        let mut tests = (is_stored.then_some(None).into_iter())
            .chain(generator_indices.iter().copied().map(Some))
            .chain((!is_stored).then_some(None));

        let select = |test| {
            let Range { start, end } = find_depths(test);
            Self::select_depths(table, class, test, start, end)
        };

        // The first and largest set of candidates is only approximated, and is tested again last.
        let first_test = tests.next().expect("the coset itself is tested");
        let mut tests = tests.chain([first_test]);
        let mut candidate_count = 0;
        // Consecutive classes are about equally far from solved, and so have similar cosets.
        let expected_count = self.candidate_counts[depth as usize];
        self.filter.clear(expected_count)?;
        (self.stream).visit_keys(class, select(first_test), &mut |keys, _| {
            candidate_count += keys.len();
            self.filter.insert_all(keys);
            Ok(())
        })?;
        self.candidate_counts[depth as usize] = candidate_count.max(expected_count / 8 * 7);
        self.clear_index(candidate_count / 4)?;
        let second_test = tests.next().filter(|_| candidate_count > 0);
        (self.stream).visit_keys(
            class,
            second_test.into_iter().flat_map(select),
            &mut |keys, _| {
                let selected = self.filter.select(keys);
                (self.index.insert_all(selected, 0..selected.len())).map(drop)
            },
        )?;
        // The positions of smaller depths would pass every test.
        if !is_stored {
            self.filter_keys(class, None, 0..depth, false)?;
        }
        let lookup = self.lookup.filter(|_| !is_stored);
        for test in tests {
            let key_count = self.index.keys().len();
            if let Some(lookup) = lookup
                && key_count as f64 * lookup.estimate_cost(depth) <= candidate_count as f64
            {
                // The generators that have selected the candidates would reject the fewest.
                let is_maximum = |key_index| {
                    let position = table.unpack_position(class, self.index.keys(), key_index);
                    lookup.is_local_maximum(&position, depth, generator_indices.iter().rev())
                };
                return self
                    .index
                    .retain(&(0..key_count).map(is_maximum).collect_vec());
            }
            self.filter_keys(class, test, find_depths(test), true)?;
        }
        Ok(())
    }

    /// Retains the keys of the index, positions of `class`, for which it equals `is_match_retained`
    /// whether generator `generator_index`, if one is given, takes them to one of `depths`.
    fn filter_keys(
        &mut self,
        class: ClassIndex,
        generator_index: Option<usize>,
        depths: Range<u32>,
        is_match_retained: bool,
    ) -> Result<(), Error> {
        if self.index.keys().is_empty() {
            return Ok(());
        }
        self.filter.clear(self.index.keys().len())?;
        self.filter.insert_all(self.index.keys());
        let flags = &mut self.candidate_flags;
        flags.clear();
        flags.resize(self.index.keys().len(), !is_match_retained);
        let selections =
            Self::select_depths(self.table, class, generator_index, depths.start, depths.end);
        (self.stream).visit_keys(class, selections, &mut |keys, _| {
            let selected = self.filter.select(keys);
            (self.index).for_each_match(selected, |key_index| flags[key_index] = is_match_retained);
            Ok(())
        })?;
        self.index.retain(flags)
    }

    /// Returns the generators in the order in which they are tested on `class`.
    fn order_generators(&self, class: ClassIndex) -> Vec<usize> {
        let coordinates = self.table.sym_coordinates();
        let mut remaining = (0..self.table.space().generators().len()).collect_vec();
        remaining.sort_by_cached_key(|&index| {
            self.table
                .count_last_entries(coordinates.edge(class, index).class)
        });
        let mut order = Vec::with_capacity(remaining.len());
        let masks = &self.relations.commuting_masks;
        // Each round selects generators of which no two commute.
        for _ in 0..2 {
            let mut excluded_mask = 0;
            order.extend(remaining.extract_if(.., |&mut index| {
                let is_selected = index < masks.len() && excluded_mask >> index & 1 == 0;
                excluded_mask |= if is_selected { masks[index] } else { 0 };
                is_selected
            }));
        }
        order.append(&mut remaining);
        order
    }
}
