//! One phase: IDA* on three coordinates, with two pruning tables.

use std::array;
use std::ops::ControlFlow;

use cubecensus_puzzle::Permutation;

use super::coordinate::{Coordinate, CoordinateDefinition, PruningTable};
use super::face_turns::{FaceTurn, FaceTurnTable};

/// The states of the three coordinates.
type PhaseState = [u16; 3];

/// Receives a solution of a phase, and the number of nodes that the search may still visit.
type SolutionVisitor<'a> = dyn FnMut(&[FaceTurn], &mut i64) -> ControlFlow<()> + 'a;

/// The moves and the tables of one phase.
pub(super) struct Phase {
    turns: Vec<FaceTurn>,
    coordinates: [Coordinate; 3],
    /// The tables of the first and of the second coordinate, each paired with the third.
    pruning_tables: [PruningTable; 2],
}

impl Phase {
    /// Builds the phase that solves the coordinates of `definitions` by `turns`, whose permutations
    /// are in `turn_table`. Returns `None` unless they behave as on a real cube.
    pub fn new(
        turn_table: &FaceTurnTable,
        turns: Vec<FaceTurn>,
        definitions: [CoordinateDefinition; 3],
    ) -> Option<Self> {
        let moves = turn_table.list_permutations(&turns);
        let [first, second, shared] =
            definitions.map(|definition| Coordinate::new(definition, &moves));
        let coordinates = [first?, second?, shared?];
        let build_table = |index: usize| PruningTable::new(&coordinates[index], &coordinates[2]);
        Some(Self {
            turns,
            pruning_tables: array::from_fn(build_table),
            coordinates,
        })
    }

    /// Returns the moves of the phase.
    pub fn turns(&self) -> &[FaceTurn] {
        &self.turns
    }

    /// Calls `visit` on the solutions of `element` of up to `max_length` turns, shortest first.
    /// Each node decrements `remaining_nodes`, and the search stops when that is negative.
    pub fn for_each_solution(
        &self,
        element: &Permutation,
        max_length: usize,
        remaining_nodes: &mut i64,
        visit: &mut SolutionVisitor,
    ) -> ControlFlow<()> {
        let coordinates = self.coordinates.each_ref();
        let [Some(first), Some(second), Some(shared)] =
            coordinates.map(|coordinate| coordinate.find_state(element))
        else {
            return ControlFlow::Continue(());
        };
        let state = [first, second, shared];
        (self.compute_lower_bound(state)..=max_length).try_for_each(|length| {
            self.extend_word(state, length, &mut Vec::new(), remaining_nodes, visit)
        })
    }

    /// Returns the greater of the pruning tables' depths for a state.
    #[inline]
    fn compute_lower_bound(&self, [first, second, shared]: PhaseState) -> usize {
        let first_depth = self.pruning_tables[0].look_up_depth(first, shared);
        first_depth.max(self.pruning_tables[1].look_up_depth(second, shared))
    }

    /// Appends to `word` every canonical sequence of `remaining_length` turns that solves `state`,
    /// and calls `visit` on each result. Each node decrements `remaining_nodes`.
    fn extend_word(
        &self,
        state: PhaseState,
        remaining_length: usize,
        word: &mut Vec<FaceTurn>,
        remaining_nodes: &mut i64,
        visit: &mut SolutionVisitor,
    ) -> ControlFlow<()> {
        *remaining_nodes -= 1;
        if *remaining_nodes < 0 {
            return ControlFlow::Break(());
        }
        if remaining_length == 0 {
            return visit(word, remaining_nodes);
        }
        let rows: [_; 3] = array::from_fn(|index| self.coordinates[index].successors(state[index]));
        let last_turn = word.last().copied();
        for (turn_index, &turn) in self.turns.iter().enumerate() {
            let next_state = rows.map(|row| row[turn_index]);
            if last_turn.is_none_or(|last_turn| turn.can_follow(last_turn))
                && self.compute_lower_bound(next_state) < remaining_length
            {
                word.push(turn);
                self.extend_word(
                    next_state,
                    remaining_length - 1,
                    word,
                    remaining_nodes,
                    visit,
                )?;
                word.pop();
            }
        }
        ControlFlow::Continue(())
    }
}
