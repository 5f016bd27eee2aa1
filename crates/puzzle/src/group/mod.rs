//! Permutation group algorithms: orbits, stabiliser chains, random elements and parity.

mod enumerated_group;
mod giants;
mod goal_orbits;
mod orbits;
mod parity;
mod random;
mod stabiliser_chain;
mod work_limit;

pub use enumerated_group::EnumeratedGroup;
pub(crate) use goal_orbits::GoalOrbits;
pub use orbits::compute_orbits;
pub use random::ProductReplacement;
pub use stabiliser_chain::StabiliserChain;
pub(crate) use work_limit::{WorkLimit, WorkLimitExceeded};
