//! The `bfs` engine: breadth-first search over a hash table of packed positions.
//!
//! It uses no symmetry and has no limit on the shape of a space, so it counts the spaces that are
//! too wide or too deep for the other engines. The planner also measures first levels with it.

mod classes;
mod encoding;
mod search;
mod state_set;
#[cfg(test)]
mod tests;

pub use self::encoding::{StateEncoding, StateMap};
pub use self::search::BreadthFirstSearch;
pub use self::state_set::{ParentEdge, StateSet};
