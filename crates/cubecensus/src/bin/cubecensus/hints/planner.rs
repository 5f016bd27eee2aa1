//! Command-line hints for the engine's errors: the option that fixes each.

use cubecensus_engine::{
    Ending, Engine, EngineLimit, Error, ErrorKind, Infeasibility, PlanError, StopReason,
};
use itertools::Itertools;

use super::storage::{find_checkpoint_hint, find_shard_hint};
use crate::error::{CliError, CliResult};

impl From<Error> for CliError {
    fn from(error: Error) -> Self {
        let hint = match &error {
            Error::Plan(error) => find_plan_hint(error),
            Error::Aborted(reason) => find_stop_hint(reason),
            Error::Checkpoint(error) => find_checkpoint_hint(error),
            Error::Shard(error) => find_shard_hint(error),
            _ => None,
        };
        let message = error.to_string();
        let error = match error.kind() {
            ErrorKind::InvalidRequest => Self::Input(message),
            ErrorKind::Aborted => Self::Stopped(message),
            ErrorKind::CheckFailed => Self::Check(message),
        };
        error.with_hint(hint)
    }
}

impl CliError {
    /// Fails if `ending` is that of a count that stopped early.
    pub fn check_not_stopped(ending: &Ending) -> CliResult {
        match ending {
            Ending::Stopped(reason) => Err(Self::from(Error::from(reason.clone()))
                .with_hint(Some("the rows printed are exact".into()))),
            Ending::Complete | Ending::DepthReached => Ok(()),
        }
    }
}

/// Returns the advice for a run that stopped for `reason`.
fn find_stop_hint(reason: &StopReason) -> Option<String> {
    let hint = match reason {
        StopReason::MemoryLimit => "allow more with --memory",
        StopReason::WriteFailed { .. } => "fix that, and the same command resumes",
        StopReason::AllocationFailed { .. } => "give a smaller --memory, or fewer --threads",
        _ => return None,
    };
    Some(hint.into())
}

/// Returns the advice for a request that failed with `error`.
fn find_plan_hint(error: &PlanError) -> Option<String> {
    let hint = match error {
        PlanError::Infeasible(infeasibility) => return Some(list_alternatives(infeasibility)),
        PlanError::Unsupported {
            engine: Engine::Cosets,
            limit: EngineLimit::IllegalPositions | EngineLimit::TooWide,
        } => "a long estimate needs that engine too, so use `count` without --engine",
        PlanError::Unsupported {
            limit: EngineLimit::Checkpoints,
            ..
        } => "leave out --run-dir",
        PlanError::Unsupported {
            engine: Engine::Bfs,
            limit: EngineLimit::IllegalPositions,
        } => "of --stats, only branching applies to such a puzzle",
        PlanError::AntipodesOfSets => "use `cubecensus list --depth max`",
        PlanError::ShardsUnsupported { .. } => {
            "count it in one process; --run-dir makes that resumable"
        }
        PlanError::Unsupported { .. } => "leave out --engine",
        PlanError::SampleTooSlow { .. } => "ask for fewer --samples, or a smaller --depth",
        PlanError::EstimateWithoutDepth => "give a number for --depth",
        PlanError::TooFewSamples { .. } => "ask for more --samples",
        PlanError::ThreadStart { .. } => "ask for fewer with --threads",
        _ => return None,
    };
    Some(hint.into())
}

/// Returns the options that would make the count of `infeasibility` feasible.
fn list_alternatives(infeasibility: &Infeasibility) -> String {
    let first = match infeasibility.max_feasible_depth {
        Some(depth) => format!("--depth {depth} is within reach"),
        None => "allow more with --memory".into(),
    };
    let others = [
        (
            infeasibility.fits_without_antipodes,
            "ask for fewer --antipodes",
        ),
        (
            infeasibility.fits_with_run_directory,
            "give a --run-dir to count from disk",
        ),
        (
            infeasibility.fits_with_shards,
            "spread the count over more machines with `cubecensus slurm`",
        ),
    ];
    let applicable = others
        .into_iter()
        .filter_map(|(applies, text)| applies.then_some(text));
    [first.as_str()].into_iter().chain(applicable).join(", or ")
}
