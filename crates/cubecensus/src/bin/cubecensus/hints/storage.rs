//! Hints for the errors of checkpoints, run directories and shards.

use cubecensus_engine::{CheckpointDefect, CheckpointError, CountDifference, ShardError};

/// Returns the way to fix `error` on the command line.
pub(super) fn find_checkpoint_hint(error: &CheckpointError) -> Option<String> {
    let hint = match error {
        CheckpointError::UnusableDirectory { .. } | CheckpointError::LockUnsupported { .. } => {
            "choose a directory with --run-dir, or count without checkpoints with --no-checkpoint"
        }
        CheckpointError::Locked { .. } => "wait for it, or give another --run-dir",
        CheckpointError::OwnerFileExists { .. } => {
            "remove the file if the process in its name has ended, or give another --run-dir"
        }
        CheckpointError::FileConflict { .. } => "move it, or give another --run-dir",
        CheckpointError::CountMismatch { difference, .. } => match describe_option(*difference) {
            Some(option) => &format!("repeat its command, {option}, or give another --run-dir"),
            None => "repeat its command, or give another --run-dir",
        },
        CheckpointError::InvalidCheckpoint {
            defect: CheckpointDefect::UnsupportedVersion(_) | CheckpointDefect::OtherNumbering,
            ..
        } => "use the release that wrote it, or count again in another --run-dir",
        CheckpointError::InvalidCheckpoint { .. } => {
            "move the run directory away and count again, or give another --run-dir"
        }
        _ => return None,
    };
    Some(hint.into())
}

/// Returns the way to fix `error` on the command line.
pub(super) fn find_shard_hint(error: &ShardError) -> Option<String> {
    let hint = match error {
        ShardError::DepthRequired => "a shard needs a --depth, as a number",
        ShardError::DirectoryRequired => "a shard needs a --run-dir",
        ShardError::AntipodesUnsupported => "leave out --antipodes",
        ShardError::EngineUnsupported(_) => "leave out --engine",
        ShardError::Indivisible => "use `cubecensus count` without --shard",
        ShardError::Unfinished(_) => "repeat its command",
        ShardError::Duplicate { .. } => "give each shard once",
        ShardError::Missing { .. } => "give the run directory of every shard",
        ShardError::SpaceMismatch(_) => "merge with the release that counted it",
        ShardError::CountMismatch {
            difference: CountDifference::Cosets,
            ..
        } => "move it away, and count it again in a --run-dir beside the other shards",
        ShardError::CountMismatch { difference, .. } => {
            return describe_option(*difference).map(|option| format!("it was started {option}"));
        }
        ShardError::RowMismatch { .. } => "merge with --recheck to find the wrong one",
        ShardError::RecheckFailed(_) => "count them again, each with a new --run-dir",
        _ => return None,
    };
    Some(hint.into())
}

/// Describes the option that gives a count the value in `difference`, such as "with --depth 9".
fn describe_option(difference: CountDifference) -> Option<String> {
    Some(match difference {
        CountDifference::Depth(Some(depth)) => format!("with --depth {depth}"),
        CountDifference::Depth(None) => "with --depth all".into(),
        CountDifference::Classes(true) => "with --classes".into(),
        CountDifference::Classes(false) => "without --classes".into(),
        CountDifference::Shard(Some(shard)) => format!("with --shard {shard}"),
        CountDifference::Shard(None) => "without --shard".into(),
        CountDifference::Engine(engine) => format!("with --engine {engine}"),
        CountDifference::Antipodes(true) => "with --antipodes".into(),
        CountDifference::Antipodes(false) => "without --antipodes".into(),
        _ => return None,
    })
}
