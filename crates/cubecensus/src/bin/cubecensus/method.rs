//! Descriptions of a plan, as text and as JSON.

use cubecensus::Plan;
use cubecensus_engine::KeyFormat;
use itertools::Itertools;
use serde_json::{Value, json};

use crate::{terminal, units};

/// Formats `plan` for people, as in `cosets engine, table depth 9, avx2, 2 threads`.
pub fn format_plan(plan: &Plan) -> String {
    let parts = [
        Some(format!("{} engine", plan.engine)),
        plan.table_depth.map(|depth| format!("table depth {depth}")),
        (plan.key_format == KeyFormat::Ranked).then(|| "ranked keys".into()),
        Some(plan.backend.to_string()),
        Some(units::pluralise(plan.threads, "thread")),
    ];
    parts.into_iter().flatten().join(", ")
}

/// Prints the run directory of `plan`, if the count resumes there or the user did not choose it.
pub fn print_checkpoint_note(plan: &Plan) {
    let Some(directory) = &plan.run_dir else {
        return;
    };
    let directory = directory.display();
    if plan.resumes {
        terminal::print_diagnostic(&format!("Resuming the count in {directory}."));
    } else if plan.request.run_dir.is_none() {
        terminal::print_diagnostic(&format!(
            "Keeping checkpoints in {directory}; the same command resumes. --no-checkpoint does without."
        ));
    }
}

/// Converts `plan` to a JSON object, with memory in bytes.
pub fn plan_to_json(plan: &Plan) -> Value {
    json!({
        "depth": plan.depth,
        "engine": plan.engine.to_string(),
        "table_depth": plan.table_depth,
        "ranked_keys": plan.key_format == KeyFormat::Ranked,
        "simd": plan.backend.to_string(),
        "threads": plan.threads,
        "memory_limit": plan.memory_limit,
        "estimated_memory": plan.expected_memory,
        "estimated_seconds": plan.expected_seconds,
    })
}
