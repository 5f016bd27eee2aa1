//! Kociemba's sym-coordinates: the symmetry classes of a projection's states, indexed in
//! breadth-first order, with a move table from (class, move) to (class, symmetry).

mod boundary;
mod build;
mod canonicalise;
mod representatives;
mod table;

pub use self::build::BuildDepth;
pub use self::table::{ClassIndex, MoveTableRow, SymCoordinate, SymCoordinateTable};
