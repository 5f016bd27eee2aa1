//! Validates a definition, and evaluates its moves in topological order (Kahn's algorithm).

use itertools::Itertools;

use super::derived_generators::{EvaluatedMoves, list_default_generators};
use super::model::{Definition, MoveEffect, MoveRole, NamedMove, SlotConstraint};
use super::move_names::MoveNames;
use crate::error::{DefinitionError, MoveError};
use crate::limits::{MAX_STICKERS, max_generator_count};
use crate::notation::{self, MoveId, Term};
use crate::permutation::Permutation;
use crate::piece::Piece;
use crate::shape::{Orbit, Shape};

/// A consistent definition, with the permutation of each move.
#[derive(Clone, Debug)]
pub(crate) struct ValidatedDefinition {
    pub shape: Shape,
    pub solved: Vec<Piece>,
    pub constraints: Vec<SlotConstraint>,
    pub names: MoveNames,
    pub permutations: Vec<Permutation>,
    /// The base moves of a space whose options list none.
    pub default_generators: Vec<Term>,
    roles: Vec<MoveRole>,
}

impl ValidatedDefinition {
    /// Validates `definition` and evaluates its moves.
    pub fn new(definition: Definition) -> Result<Self, DefinitionError> {
        let shape = validate_orbits(definition.orbits)?;
        validate_pieces(&shape, &definition.solved, &definition.constraints)?;
        let moves = definition.moves;
        let max_count = max_generator_count(shape.sticker_count());
        if moves.len() > max_count {
            return Err(DefinitionError::TooManyMoves { max_count });
        }
        let names = MoveNames::new(&moves)?;
        let sequences = parse_sequences(&moves, &names)?;
        let order = sort_topologically(&moves, &sequences)?;
        let permutations = evaluate_moves(&shape, &moves, &sequences, &order)?;
        let roles = moves.iter().map(|named| named.role).collect_vec();
        let default_generators = list_default_generators(&EvaluatedMoves {
            names: &names,
            roles: &roles,
            sequences: &sequences,
            permutations: &permutations,
            order: &order,
        });
        Ok(Self {
            shape,
            solved: definition.solved,
            constraints: definition.constraints,
            names,
            permutations,
            default_generators,
            roles,
        })
    }

    /// Iterates over the index and the permutation of each move that has `role`.
    pub fn moves_with_role(&self, role: MoveRole) -> impl Iterator<Item = (usize, &Permutation)> {
        let moves = self.permutations.iter().enumerate();
        moves.filter(move |&(index, _)| self.roles[index] == role)
    }
}

/// Returns the shape of `orbits`, which must be non-empty, distinctly named and within the limit.
fn validate_orbits(orbits: Vec<Orbit>) -> Result<Shape, DefinitionError> {
    let count_stickers = |orbit: &Orbit| orbit.pieces.saturating_mul(orbit.orientations);
    if orbits.is_empty() {
        Err(DefinitionError::NoOrbits)
    } else if let Some(orbit) = orbits.iter().find(|orbit| count_stickers(orbit) == 0) {
        Err(DefinitionError::EmptyOrbit(orbit.name.clone()))
    } else if let Some(name) = orbits.iter().map(|orbit| &orbit.name).duplicates().next() {
        Err(DefinitionError::DuplicateOrbit(name.clone()))
    } else if orbits
        .iter()
        .map(count_stickers)
        .fold(0, usize::saturating_add)
        > MAX_STICKERS
    {
        Err(DefinitionError::TooManyStickers)
    } else {
        Ok(Shape::new(orbits))
    }
}

/// Checks that the `solved` pieces and the `constraints` fit `shape`.
fn validate_pieces(
    shape: &Shape,
    solved: &[Piece],
    constraints: &[SlotConstraint],
) -> Result<(), DefinitionError> {
    let slot_count = shape.slot_count();
    let has_invalid_orientation = |&slot: &usize| {
        let orientation_count = shape.stickers(slot).len();
        solved[slot].twist >= orientation_count
            || !orientation_count.is_multiple_of(solved[slot].orientations)
    };
    let mut constrained_slots = constraints.iter().map(|constraint| constraint.slot);
    if solved.len() != slot_count {
        Err(DefinitionError::SolvedLength {
            piece_count: solved.len(),
            slot_count,
        })
    } else if let Some(slot) = (0..slot_count).find(has_invalid_orientation) {
        Err(DefinitionError::SolvedOrientation(shape.slot_name(slot)))
    } else if let Some(slot) = constrained_slots.find(|&slot| slot >= slot_count) {
        Err(DefinitionError::ConstraintSlot { slot, slot_count })
    } else {
        Ok(())
    }
}

/// Creates the error with `cause` for the move at `index` of `moves`.
fn create_move_error(moves: &[NamedMove], index: usize, cause: MoveError) -> DefinitionError {
    let name = moves[index].name.clone();
    DefinitionError::Move { index, name, cause }
}

/// Parses the sequence of each of `moves` with `names`. A move given by placements has no terms.
fn parse_sequences(
    moves: &[NamedMove],
    names: &MoveNames,
) -> Result<Vec<Vec<Term>>, DefinitionError> {
    let parse_effect = |(index, named): (usize, &NamedMove)| match &named.effect {
        MoveEffect::Placements(_) => Ok(Vec::new()),
        MoveEffect::Sequence(text) => notation::parse_sequence(text, names)
            .map_err(|error| create_move_error(moves, index, MoveError::Syntax(error.into()))),
    };
    moves.iter().enumerate().map(parse_effect).collect()
}

/// Orders the indices of `moves` so that each follows all those in its entry of `sequences`.
fn sort_topologically(
    moves: &[NamedMove],
    sequences: &[Vec<Term>],
) -> Result<Vec<usize>, DefinitionError> {
    let mut dependents = vec![Vec::new(); moves.len()];
    let mut pending_counts = vec![0usize; moves.len()];
    for (index, terms) in sequences.iter().enumerate() {
        for term in terms {
            term.for_each_move(&mut |id| {
                dependents[id.definition_index()].push(index);
                pending_counts[index] += 1;
            });
        }
    }
    let mut ready = pending_counts
        .iter()
        .positions(|&count| count == 0)
        .collect_vec();
    let mut order = Vec::new();
    while let Some(index) = ready.pop() {
        order.push(index);
        for &dependent in &dependents[index] {
            pending_counts[dependent] -= 1;
            if pending_counts[dependent] == 0 {
                ready.push(dependent);
            }
        }
    }
    match pending_counts.iter().position(|&count| count > 0) {
        Some(index) => Err(create_move_error(moves, index, MoveError::Circular)),
        None => Ok(order),
    }
}

/// Evaluates `moves` on `shape`, given their parsed `sequences` and their topological `order`.
fn evaluate_moves(
    shape: &Shape,
    moves: &[NamedMove],
    sequences: &[Vec<Term>],
    order: &[usize],
) -> Result<Vec<Permutation>, DefinitionError> {
    let mut permutations = vec![Permutation::identity(0); moves.len()];
    for &index in order {
        permutations[index] = match &moves[index].effect {
            MoveEffect::Placements(placements) => shape
                .permutation(placements)
                .ok_or_else(|| create_move_error(moves, index, MoveError::InvalidPlacements))?,
            MoveEffect::Sequence(_) => {
                let evaluate_move = |id: &MoveId| permutations[id.definition_index()].clone();
                notation::evaluate_terms(&sequences[index], shape.sticker_count(), &evaluate_move)
            }
        };
    }
    Ok(permutations)
}
