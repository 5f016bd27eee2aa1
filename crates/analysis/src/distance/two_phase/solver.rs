//! Combines the two phases: a node-limited search on three axes, of an element and of its inverse.

use std::ops::{ControlFlow, Range};

use cubecensus_engine::internal::{MemoryBudget, Reservation};
use cubecensus_puzzle::{Colour, Permutation, Space, compute_orbits};
use itertools::Itertools;
use rayon::prelude::*;

use super::coordinate::CoordinateDefinition;
use super::face_turns::{FaceTurn, FaceTurnTable};
use super::phase::Phase;
use crate::distance::peephole::simplify_word;
use crate::error::Error;
use crate::word::Word;

/// The diameter of phase 1, as Michael Reid found in 1995.
const MAX_PHASE_1_LENGTH: usize = 12;
/// The diameter of phase 2, from the same computation.
const MAX_PHASE_2_LENGTH: usize = 18;
/// Another solution of phase 1 is found sooner than a solution of phase 2 that is longer than this.
const PREFERRED_PHASE_2_LENGTH: usize = 11;
/// The node limit of the search of one variant: some milliseconds.
const MAX_NODES: i64 = 100_000;
/// The peak memory of the tables while they are built.
const TABLE_BYTES: u64 = 20 << 20;

/// Solves the corners and edges of a 3x3x3 by face turns.
pub(in crate::distance) struct TwoPhaseSolver {
    corner_orbit: usize,
    edge_orbit: usize,
    turn_table: FaceTurnTable,
    phase_1: Phase,
    phase_2: Phase,
    /// For each axis that a symmetry maps to the U/D axis, the sticker permutation of one.
    axis_symmetries: Vec<Permutation>,
    _reservation: Reservation,
}

/// One of the equivalent problems that are searched for an element.
#[derive(Clone, Copy)]
struct Variant<'a> {
    /// The element is conjugated by this symmetry.
    symmetry: &'a Permutation,
    is_inverted: bool,
}

/// When the search of a variant ends.
#[derive(Clone, Copy, PartialEq, Eq)]
enum StopCondition {
    /// After `MAX_NODES` nodes, perhaps without a solution.
    NodeLimit,
    /// At the first solution.
    FirstSolution,
}

impl TwoPhaseSolver {
    /// The maximum number of face turns of a solution.
    pub const MAX_LENGTH: usize = MAX_PHASE_1_LENGTH + MAX_PHASE_2_LENGTH;

    /// Builds the tables, with memory from `budget`. Returns `None` unless six generators of
    /// `space` are the face turns of a 3x3x3, and move only its corners and edges.
    pub fn new(space: &Space, budget: &MemoryBudget) -> Result<Option<Self>, Error> {
        let find_orbit = |piece_count, orientation_count| {
            let matches = space.shape().orbits().iter().positions(|orbit| {
                orbit.pieces == piece_count && orbit.orientations == orientation_count
            });
            matches.exactly_one().ok()
        };
        let Some((corner_orbit, edge_orbit)) = find_orbit(8, 3).zip(find_orbit(12, 2)) else {
            return Ok(None);
        };
        let are_face_turns = |table: &FaceTurnTable| {
            let turns = table.list_permutations(&FaceTurn::list_for_axes(3));
            (turns.iter()).all(|turn| is_cube_element(space, corner_orbit, edge_orbit, turn))
        };
        let Some(turn_table) = FaceTurnTable::new(space).filter(are_face_turns) else {
            return Ok(None);
        };
        let reservation = budget.reserve(TABLE_BYTES)?;
        let corners = space.shape().orbit_stickers(corner_orbit);
        let edges = space.shape().orbit_stickers(edge_orbit);
        let Some((phase_1, phase_2)) = build_phases(&turn_table, corners, edges) else {
            return Ok(None);
        };
        let axis_symmetries = (space.symmetries().iter())
            .map(|symmetry| &symmetry.sticker_permutation)
            .unique_by(|symmetry| {
                turn_table.find_axis(&turn_table.quarter_turn(0).conjugate(&symmetry.inverse()))
            })
            .cloned()
            .collect();
        Ok(Some(Self {
            corner_orbit,
            edge_orbit,
            turn_table,
            phase_1,
            phase_2,
            axis_symmetries,
            _reservation: reservation,
        }))
    }

    /// Returns a word of `space` for the inverse of `element`, if face turns generate that.
    pub fn find_inverse_word(&self, space: &Space, element: &Permutation) -> Option<Word> {
        if !is_cube_element(space, self.corner_orbit, self.edge_orbit, element) {
            return None;
        }
        let variants = (self.axis_symmetries.iter().cartesian_product([false, true]))
            .map(|(symmetry, is_inverted)| Variant {
                symmetry,
                is_inverted,
            })
            .collect_vec();
        let solve_variant = |variant: Variant, stop_condition| {
            let mut start = element.conjugate(variant.symmetry);
            if variant.is_inverted {
                start = start.inverse();
            }
            (self.list_solutions(&start, stop_condition).into_iter())
                .filter_map(|turns| self.convert_to_word(space, turns, variant))
                .min_by_key(|word| space.word_cost(word))
        };
        (variants.par_iter())
            .filter_map(|&variant| solve_variant(variant, StopCondition::NodeLimit))
            .min_by_key(|word| space.word_cost(word))
            .or_else(|| solve_variant(variants[0], StopCondition::FirstSolution))
    }

    /// Lists ever shorter solutions of `element`, until `stop_condition`.
    fn list_solutions(
        &self,
        element: &Permutation,
        stop_condition: StopCondition,
    ) -> Vec<Vec<FaceTurn>> {
        let (mut remaining_nodes, max_phase_2_length) = match stop_condition {
            StopCondition::NodeLimit => (MAX_NODES, PREFERRED_PHASE_2_LENGTH),
            StopCondition::FirstSolution => (i64::MAX, MAX_PHASE_2_LENGTH),
        };
        let mut solutions: Vec<Vec<FaceTurn>> = Vec::new();
        let mut products = PrefixProducts {
            turns: Vec::new(),
            products: vec![element.clone()],
        };
        let mut run_phase_2 = |prefix: &[FaceTurn], remaining_nodes: &mut i64| {
            let best = solutions.last();
            let max_length = best.map_or(Self::MAX_LENGTH, |best| best.len().saturating_sub(1));
            let Some(max_suffix_length) = max_length.checked_sub(prefix.len()) else {
                return ControlFlow::Break(());
            };
            // Without a final move of phase 2, the prefix is a solution that was already tried.
            if prefix
                .last()
                .is_some_and(|last| self.phase_2.turns().contains(last))
            {
                return ControlFlow::Continue(());
            }
            let _ = self.phase_2.for_each_solution(
                products.apply_turns(&self.turn_table, prefix),
                max_suffix_length.min(max_phase_2_length),
                remaining_nodes,
                &mut |suffix, _| {
                    solutions.push([prefix, suffix].concat());
                    ControlFlow::Break(())
                },
            );
            match stop_condition {
                StopCondition::NodeLimit => ControlFlow::Continue(()),
                StopCondition::FirstSolution => ControlFlow::Break(()),
            }
        };
        let _ = (self.phase_1).for_each_solution(
            element,
            MAX_PHASE_1_LENGTH,
            &mut remaining_nodes,
            &mut run_phase_2,
        );
        solutions
    }

    /// Converts `turns`, a solution of `variant`, to a word of `space` for the original element.
    fn convert_to_word(
        &self,
        space: &Space,
        mut turns: Vec<FaceTurn>,
        variant: Variant,
    ) -> Option<Word> {
        if variant.is_inverted {
            turns.reverse();
            for turn in &mut turns {
                turn.exponent = 4 - turn.exponent;
            }
        }
        let inverse_symmetry = variant.symmetry.inverse();
        let mut word = Word::new();
        for turn in turns {
            let quarter_turn = self.turn_table.quarter_turn(turn.face);
            let quarter_turn = quarter_turn.conjugate(&inverse_symmetry);
            let mut generators = space.generators().iter();
            let letter = generators.position(|generator| generator.permutation == quarter_turn)?;
            word.extend(std::iter::repeat_n(letter, turn.exponent));
        }
        Some(simplify_word(space, word))
    }
}

/// The products of an element with each prefix of a sequence. Consecutive solutions of phase 1
/// share most of their turns.
struct PrefixProducts {
    turns: Vec<FaceTurn>,
    /// The element, and then its product with each longer prefix of `turns`.
    products: Vec<Permutation>,
}

impl PrefixProducts {
    /// Returns the element followed by `turns`, whose permutations are in `turn_table`.
    fn apply_turns(&mut self, turn_table: &FaceTurnTable, turns: &[FaceTurn]) -> &Permutation {
        let pairs = self.turns.iter().zip(turns);
        let shared_length = pairs.take_while(|(old, new)| old == new).count();
        self.turns.truncate(shared_length);
        self.products.truncate(shared_length + 1);
        for &turn in &turns[shared_length..] {
            let product = self.products[self.turns.len()].then(turn_table.permutation(turn));
            self.products.push(product);
            self.turns.push(turn);
        }
        &self.products[turns.len()]
    }
}

/// Returns whether `element` moves only `corner_orbit` and `edge_orbit` of `space`, and has the
/// same parity on both.
fn is_cube_element(
    space: &Space,
    corner_orbit: usize,
    edge_orbit: usize,
    element: &Permutation,
) -> bool {
    let shape = space.shape();
    let mut other_stickers = (0..shape.orbits().len())
        .filter(|&orbit| orbit != corner_orbit && orbit != edge_orbit)
        .flat_map(|orbit| shape.orbit_stickers(orbit));
    other_stickers.all(|sticker| element.source(sticker) == sticker)
        && shape.is_odd_on_orbit(corner_orbit, element)
            == shape.is_odd_on_orbit(edge_orbit, element)
}

/// Builds both phases for the stickers of the `corners` and the `edges`, if the turns of
/// `turn_table` behave as on a real cube.
fn build_phases(
    turn_table: &FaceTurnTable,
    corners: Range<usize>,
    edges: Range<usize>,
) -> Option<(Phase, Phase)> {
    let sticker_count = turn_table.quarter_turn(0).sources().len();
    let label_by_orbit = |axis_count| {
        let moves = turn_table.list_permutations(&FaceTurn::list_for_axes(axis_count));
        let roots = compute_orbits(sticker_count, &moves).into_iter();
        roots.map(|root| root as Colour).collect_vec()
    };
    let phase_2_orbits = label_by_orbit(1);
    let is_in_slice = |sticker: usize| {
        (0..2).all(|face| turn_table.quarter_turn(face).source(sticker) == sticker)
    };

    let corner_twist = CoordinateDefinition {
        stickers: corners.clone().collect(),
        labels: phase_2_orbits.clone(),
        state_count: 2187,
    };
    let edge_flip = CoordinateDefinition {
        stickers: edges.clone().collect(),
        labels: label_by_orbit(2),
        state_count: 2048,
    };
    let slice_slots = CoordinateDefinition {
        stickers: edges.clone().collect(),
        labels: (0..sticker_count)
            .map(|sticker| is_in_slice(sticker).into())
            .collect(),
        state_count: 495,
    };
    // In phase 2 the orbit of a sticker has one sticker of each piece that it can replace.
    let define_permutation = |sticker: usize, state_count| CoordinateDefinition {
        stickers: (phase_2_orbits.iter())
            .positions(|&orbit| orbit == phase_2_orbits[sticker])
            .collect(),
        labels: (0..sticker_count as Colour).collect(),
        state_count,
    };
    let phase_1_coordinates = [corner_twist, edge_flip, slice_slots];
    let phase_2_coordinates = [
        define_permutation(corners.start, 40320),
        define_permutation(edges.clone().find(|&sticker| !is_in_slice(sticker))?, 40320),
        define_permutation(edges.clone().find(|&sticker| is_in_slice(sticker))?, 24),
    ];
    let (phase_1, phase_2) = rayon::join(
        || Phase::new(turn_table, FaceTurn::list_for_axes(3), phase_1_coordinates),
        || Phase::new(turn_table, FaceTurn::list_for_axes(1), phase_2_coordinates),
    );
    phase_1.zip(phase_2)
}
