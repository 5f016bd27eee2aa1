//! The graph that an engine counts: reduced orbits, goals, generators and symmetries.

mod automorphism;
mod build;
mod colour_map;
mod constraint;
mod fingerprint;
mod frame;
mod goal_set;
mod goals;
mod model;
mod pattern;
mod piece_mask;
mod position_properties;
mod reachability;
mod reduction;
mod restriction;
mod set_options;
mod subgroup;
mod subset;
mod symmetry_collector;
mod symmetry_type;

pub use constraint::ColourConstraint;
pub use goal_set::GoalComponent;
pub use goals::MAX_GOALS;
pub use model::Space;
pub use pattern::Pattern;
pub use position_properties::{PieceCycle, PositionSymmetry};
pub use reachability::{LocatedPosition, ReachabilityChecker, Unreachable};
pub use subset::Subset;
pub use symmetry_collector::MAX_SYMMETRIES;
