//! A perfect hash of the positions of a space: a row for each symmetry class of the row coordinate,
//! and a bit for each position whose coordinate is the class's representative.
//!
//! A transversal from a Schreier tree numbers the positions of every row like those of a root row.
//! A move then maps a row to another row, and permutes its bits by an element of the root's
//! stabiliser, which a permutation network factors.

mod control_bits;
mod position_index;
mod row_positions;
mod slot_order;
mod transversal;

pub use control_bits::{ControlBitSolver, count_control_words};
pub use position_index::{BitNumbering, NetworkSet, PositionIndex};
pub use slot_order::has_slot_order;
