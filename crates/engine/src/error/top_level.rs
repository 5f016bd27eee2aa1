//! The error type that the engine's functions return.

use cubecensus_simd::UnsupportedBackend;

use super::check::CheckError;
use super::plan::PlanError;
use super::stop::StopReason;
use super::storage::{CheckpointError, ShardError};

/// A request that cannot be met, or a run that failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The request is invalid or infeasible.
    #[error(transparent)]
    Plan(#[from] PlanError),
    /// The processor lacks the requested back end.
    #[error(transparent)]
    Backend(#[from] UnsupportedBackend),
    /// The run was cancelled, or ran out of memory or disk space.
    #[error(transparent)]
    Aborted(#[from] StopReason),
    /// A result failed a check, and must not be trusted.
    #[error(transparent)]
    CheckFailed(#[from] CheckError),
    /// The run directory or its checkpoint cannot be used.
    #[error(transparent)]
    Checkpoint(#[from] CheckpointError),
    /// A shard cannot be counted, or a set of shards cannot be merged.
    #[error(transparent)]
    Shard(#[from] ShardError),
}

/// The category of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The request is invalid or infeasible, and fails again unless it is changed.
    InvalidRequest,
    /// The run was cancelled or ran out of resources.
    Aborted,
    /// A result failed a check.
    CheckFailed,
}

impl Error {
    /// Returns the category of the error.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Checkpoint(error) if error.is_storage_full() => ErrorKind::Aborted,
            Self::Shard(error) if error.is_check_failure() => ErrorKind::CheckFailed,
            Self::Checkpoint(_) | Self::Shard(_) => ErrorKind::InvalidRequest,
            Self::Plan(_) | Self::Backend(_) => ErrorKind::InvalidRequest,
            Self::Aborted(_) => ErrorKind::Aborted,
            Self::CheckFailed(_) => ErrorKind::CheckFailed,
        }
    }

    /// Returns the error for an allocation that would exceed the memory limit.
    pub fn out_of_memory() -> Self {
        StopReason::MemoryLimit.into()
    }

    /// Returns whether a data structure outgrew the memory limit or its own capacity.
    pub fn is_out_of_memory(&self) -> bool {
        matches!(self, Self::Aborted(reason) if reason.is_out_of_memory())
    }
}
