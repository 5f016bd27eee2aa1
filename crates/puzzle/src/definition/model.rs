//! The plain data of a definition: orbits, solved pieces, named moves and constraints.

use crate::options::Metric;
use crate::piece::Piece;
use crate::shape::{Orbit, Placement};

/// The contents of a definition file. Slots are numbered from 0 across all orbits.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Definition {
    /// The puzzle's name.
    pub name: String,
    /// The sets of pieces.
    pub orbits: Vec<Orbit>,
    /// The piece in each slot of the solved position.
    pub solved: Vec<Piece>,
    /// Every name that can be written in a sequence.
    pub moves: Vec<NamedMove>,
    /// The constraints that every position meets.
    pub constraints: Vec<SlotConstraint>,
    /// The metric in which the puzzle is counted unless another is requested.
    pub default_metric: Metric,
    /// Remarks for the user on how the file was read.
    pub notes: Vec<String>,
}

/// A move, rotation or alias.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NamedMove {
    /// The name in sequences.
    pub name: String,
    /// Whether the move is a default generator.
    pub role: MoveRole,
    /// The move's permutation or sequence.
    pub effect: MoveEffect,
}

/// The role of a named move. A move of any role can be written in sequences.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MoveRole {
    /// A default generator.
    Generator,
    /// A rotation of the whole puzzle.
    Rotation,
    /// A name only.
    Alias,
    /// A default generator if its sequence is a rotated copy of one, and otherwise an alias.
    Derived,
}

/// The action of a named move.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MoveEffect {
    /// The source and the twist of each slot.
    Placements(Vec<Placement>),
    /// A sequence of other moves, which may be defined earlier or later.
    Sequence(String),
}

/// Piece labels that are excluded from a slot.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SlotConstraint {
    /// The slot's index.
    pub slot: usize,
    /// The excluded labels.
    pub labels: Vec<u32>,
}
