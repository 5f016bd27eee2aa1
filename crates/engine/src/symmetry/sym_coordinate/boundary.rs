//! Counts the states one move beyond a sym-coordinate table with a hash map of their
//! representatives, which is cheaper than indexing them and tabulating their moves.

use cubecensus_puzzle::Space;
use cubecensus_simd::dispatch;
use rustc_hash::FxHashMap;

use super::canonicalise::CanonicaliserScratch;
use super::table::{ClassIndex, SymCoordinateTable};
use crate::symmetry::action_table::ActionTable;

impl SymCoordinateTable {
    /// Returns the number of states of `space` at `depth + 1`, for a table that was built to `depth`.
    pub fn count_states_beyond(&self, space: &Space, depth: u32) -> u128 {
        let words_per_state = self.representatives.words_per_state();
        let moves = self.symmetry_tables.moves();
        let move_actions = ActionTable::from_moves(space, &self.projection, moves);
        let mut successor = vec![0; self.projection.slots().len()];
        let mut scratch = CanonicaliserScratch::default();
        let mut representatives = Vec::new();
        let mut orbit_sizes = Vec::new();
        let outgoing_edges = itertools::iproduct!(self.classes_at_depth(depth), 0..moves.len())
            .filter(|&(class, move_index)| {
                self.edge(class, move_index).class >= self.class_count() as ClassIndex
            });
        dispatch!(self.token, simd => {
            for (class, move_index) in outgoing_edges {
                move_actions.apply(move_index, self.representative(class), &mut successor);
                let start = representatives.len();
                representatives.resize(start + words_per_state, 0);
                self.canonicalise(simd, &successor, &mut representatives[start..], &mut scratch);
                orbit_sizes.push(self.symmetry_tables.order() / scratch.ties.len().max(1));
            }
        });
        let classes: FxHashMap<_, _> = representatives
            .chunks_exact(words_per_state)
            .zip(orbit_sizes)
            .collect();
        classes.into_values().map(|size| size as u128).sum()
    }
}
