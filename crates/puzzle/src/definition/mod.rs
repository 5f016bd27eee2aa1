//! A puzzle as plain data, and its validation.

mod block_system;
mod derived_generators;
mod model;
mod move_names;
mod validation;

pub(crate) use block_system::{BlockSystem, StickerOrbit, find_solved_pieces};
pub use model::{Definition, MoveEffect, MoveRole, NamedMove, SlotConstraint};
pub(crate) use validation::ValidatedDefinition;
