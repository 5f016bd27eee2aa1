//! The total variation distance between a random walk and the uniform distribution.
//!
//! The walk starts at a goal. Each step makes no move with probability `laziness`, and otherwise
//! applies a uniformly random generator, whatever its cost. The distance is half the sum, over all
//! positions, of |probability − 1/size|.

mod exact;
mod lower_bounds;
mod validation;

pub use self::exact::RandomWalk;
pub use self::lower_bounds::{LowerBounds, compute_lower_bounds};
