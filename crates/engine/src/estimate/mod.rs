//! Estimation of a row, and of the cost of counting it, from a stratified random sample of cosets.

mod coset_timer;
mod sampler;
mod strata;

pub use self::coset_timer::{CosetTimer, CosetTiming};
pub use self::sampler::{Estimate, Sampler};
