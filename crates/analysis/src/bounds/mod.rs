//! Upper bounds on the number of positions at every depth of a group: two linear recurrences, and
//! the words that an automaton of forbidden factors accepts.

mod automaton;
mod factors;
mod refinement;
mod upper_bounds;

pub use self::factors::ForbiddenFactors;
pub use self::refinement::BryanRefinement;
pub use self::upper_bounds::{Bound, Bounds, find_first_violation};
