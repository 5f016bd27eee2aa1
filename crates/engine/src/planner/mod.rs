//! The planner: it measures the first levels of a space, prices every applicable engine with one
//! cost model, and selects the fastest that fits the memory.

pub(crate) mod coordinates;
mod cost_model;
mod diagnostics;
mod plans;
mod reference_machine;
mod requested_cosets;
mod sampling;
mod selection;
mod stored_choices;
#[cfg(test)]
mod tests;

pub(crate) use self::plans::{
    AUTO_SECONDS, MAX_AUTO_WHOLE_SPACE_SECONDS, SamplePlan, plan_count, plan_fallback,
    plan_in_directory, plan_samples, plan_without_time_limit, replan_count,
};
pub use self::plans::{TableRequest, plan_frontier_table};
pub(crate) use self::stored_choices::{
    build_manifest, restore_coset_coordinate, validate_shard_request,
};
