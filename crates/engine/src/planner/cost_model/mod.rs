//! The cost model: each engine's time and memory, as operation counts times measured coefficients.

mod bitset;
mod coefficients;
mod cosets;
mod estimate;
mod hash_search;
mod ranked;
mod speed_probe;

pub use self::bitset::{BitsetPricing, bound_bitset_seconds, estimate_bitset_cost};
pub use self::coefficients::get_backend_factor;
pub use self::cosets::{CosetCostModel, SpaceProfile};
pub use self::estimate::{CostEstimate, Machine};
pub use self::hash_search::{estimate_bfs_cost, estimate_reference_cost};
pub use self::speed_probe::measure_processor_factor;
