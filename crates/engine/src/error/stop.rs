//! Reasons for which a run stops early.

use std::path::PathBuf;

use crate::units::format_bytes;

/// Why a run stopped before its last depth. The rows that it finished are exact.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum StopReason {
    /// The observer cancelled the run.
    #[error("interrupted")]
    Interrupted,
    /// An allocation would have exceeded the memory limit.
    #[error("the memory limit was reached")]
    MemoryLimit,
    /// The operating system rejected an allocation.
    #[error("cannot allocate {} of memory: {cause}", format_bytes(*bytes))]
    AllocationFailed {
        /// The size of the allocation.
        bytes: u64,
        /// The operating system's message.
        cause: String,
    },
    /// One bucket of the frontier table outgrew its length field.
    #[error("more than {max_entry_count} positions of one level fall in one bucket")]
    BucketOverflow {
        /// The capacity of a bucket.
        max_entry_count: usize,
    },
    /// A level outgrew the type of its indices.
    #[error("depth {depth} has more than {max_entry_count} entries")]
    LevelOverflow {
        /// The depth of the level.
        depth: u32,
        /// The capacity of a level.
        max_entry_count: usize,
    },
    /// The run reached the maximum depth that its algorithm supports.
    #[error("the maximum supported depth is {max_depth}")]
    DepthLimit {
        /// The last depth that is supported.
        max_depth: u32,
    },
    /// A checkpoint or an out-of-core table could not be written.
    #[error("cannot write {}: {cause}", path.display())]
    WriteFailed {
        /// The file or directory.
        path: PathBuf,
        /// The operating system's message.
        cause: String,
    },
}

impl StopReason {
    /// Returns whether a data structure outgrew the memory limit or its own capacity.
    pub fn is_out_of_memory(&self) -> bool {
        matches!(
            self,
            Self::MemoryLimit
                | Self::AllocationFailed { .. }
                | Self::BucketOverflow { .. }
                | Self::LevelOverflow { .. }
        )
    }
}
