//! Errors of run directories, checkpoints and shards.

use std::path::PathBuf;
use std::{fmt, io};

use itertools::Itertools;

use crate::request::{Engine, Shard, Statistics};

/// Why a run directory or its checkpoint cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CheckpointError {
    /// The directory cannot be created, listed or read.
    #[error("cannot use {} as a run directory: {cause}", directory.display())]
    UnusableDirectory {
        /// The run directory.
        directory: PathBuf,
        /// The operating system's error.
        cause: io::Error,
    },
    /// The file system of the default run directory has no file locks.
    #[error("the file system of {} does not support file locks: {cause}", directory.display())]
    LockUnsupported {
        /// The run directory.
        directory: PathBuf,
        /// The operating system's error.
        cause: io::Error,
    },
    /// Another process holds the directory's lock.
    #[error("another process is counting in {}", directory.display())]
    Locked {
        /// The run directory.
        directory: PathBuf,
    },
    /// On a file system without locks, the owner file of another process exists.
    #[error("another process may be counting in this run directory: {} exists", path.display())]
    OwnerFileExists {
        /// The owner file, whose name gives the host and the process id.
        path: PathBuf,
    },
    /// An unrelated file has a name that the count would write.
    #[error("{} does not belong to this count, and could be overwritten", path.display())]
    FileConflict {
        /// The unrelated file.
        path: PathBuf,
    },
    /// The directory's manifest describes a different count.
    #[error("{} holds another count: {difference}", directory.display())]
    CountMismatch {
        /// The run directory.
        directory: PathBuf,
        /// The stored count's value of the first parameter that differs.
        difference: CountDifference,
    },
    /// A record, or the checkpoint as a whole, fails validation.
    #[error("{} {defect}", path.display())]
    InvalidCheckpoint {
        /// The record, or the run directory.
        path: PathBuf,
        /// The validation that failed.
        defect: CheckpointDefect,
    },
}

impl CheckpointError {
    /// Whether the cause is a full disk or an exceeded quota.
    pub fn is_storage_full(&self) -> bool {
        use io::ErrorKind::{QuotaExceeded, StorageFull};
        let Self::UnusableDirectory { cause, .. } = self else {
            return false;
        };
        matches!(cause.kind(), StorageFull | QuotaExceeded)
    }
}

/// Why stored data fails validation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CheckpointDefect {
    /// A checksum or the syntax is wrong.
    #[error("is corrupt, or was not written by cubecensus")]
    Corrupt,
    /// The format version is one that this release cannot read.
    #[error("has format version {0}, which this release of cubecensus cannot read")]
    UnsupportedVersion(u32),
    /// The record was copied from the run directory of a different count.
    #[error("belongs to another count")]
    OtherCount,
    /// The stored data refers to class indices that this release does not reproduce.
    #[error("was written by a release that indexes this space differently")]
    OtherNumbering,
}

/// A parameter in which a stored count differs from another count, with the stored value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CountDifference {
    /// The fingerprint of the space.
    Space,
    /// The last depth; `None` is the whole space.
    Depth(Option<u32>),
    /// Whether symmetry classes are counted.
    Classes(bool),
    /// The statistics that are computed.
    Statistics(Statistics),
    /// The shard, if the count is one.
    Shard(Option<Shard>),
    /// The number of shards.
    ShardCount(u32),
    /// The engine.
    Engine(Engine),
    /// Whether the bitset engine stores depths, to list antipodes.
    Antipodes(bool),
    /// The coset coordinate, or the numbering of its classes.
    Cosets,
}

impl fmt::Display for CountDifference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Space => write!(f, "its puzzle, moves, metric or goals differ"),
            Self::Depth(Some(depth)) => write!(f, "its last depth is {depth}"),
            Self::Depth(None) => write!(f, "it counts the whole space"),
            Self::Classes(true) => write!(f, "it counts symmetry classes"),
            Self::Classes(false) => write!(f, "it counts no symmetry classes"),
            Self::Statistics(list) if list.needs_positions() => {
                write!(f, "its statistics are {list}")
            }
            Self::Statistics(_) => write!(f, "it computes no statistics"),
            Self::Shard(Some(shard)) => write!(f, "it is shard {shard}"),
            Self::Shard(None) => write!(f, "it is not a shard"),
            Self::ShardCount(count) => write!(f, "its number of shards is {count}"),
            Self::Engine(engine) => write!(f, "it was started by the {engine} engine"),
            Self::Antipodes(true) => write!(f, "it lists antipodes"),
            Self::Antipodes(false) => write!(f, "it lists no antipodes"),
            Self::Cosets => write!(f, "it divides the space into different cosets"),
        }
    }
}

/// A shard and its run directory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ShardLocation {
    /// The shard.
    pub shard: Shard,
    /// The shard's run directory.
    pub directory: PathBuf,
}

impl fmt::Display for ShardLocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "shard {} in {}", self.shard, self.directory.display())
    }
}

/// The first block of a shard whose stored sums differ from a recount.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RecheckMismatch {
    /// The shard.
    pub location: ShardLocation,
    /// The machines that counted the shard.
    pub hosts: Vec<String>,
    /// The index of the block.
    pub block_index: u32,
    /// The smallest depth at which the sums differ.
    pub depth: u32,
}

impl fmt::Display for RecheckMismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hosts = self.hosts.join(", ");
        write!(
            f,
            "{}, counted on {hosts}: block {} at depth {}",
            self.location, self.block_index, self.depth
        )
    }
}

/// Why a shard cannot be counted, or a set of shards cannot be merged.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ShardError {
    /// The request's `shard` is `None`.
    #[error("the request names no shard")]
    ShardRequired,
    /// The shard's index is not less than the number of shards.
    #[error("there is no shard {0}; I must be less than N, since shards are numbered from 0")]
    IndexOutOfRange(Shard),
    /// The request's `depth` is not a number.
    #[error("all shards of a count must have the same, explicit last depth")]
    DepthRequired,
    /// The request has no `run_dir`.
    #[error("a shard stores its result in a run directory of its own")]
    DirectoryRequired,
    /// The request asks for antipodes.
    #[error("a shard cannot list positions")]
    AntipodesUnsupported,
    /// The request forces an engine other than `cosets`.
    #[error("only the cosets engine counts shards, not the {0} engine")]
    EngineUnsupported(Engine),
    /// The space has no cosets, and the count is too long for every shard to repeat.
    #[error("this space cannot be divided into cosets, so shards would not shorten its count")]
    Indivisible,
    /// No path was given to merge.
    #[error("there are no shards to merge")]
    NoShards,
    /// A directory to merge cannot be listed.
    #[error("cannot read {}: {cause}", directory.display())]
    UnreadableDirectory {
        /// The directory.
        directory: PathBuf,
        /// The operating system's error.
        cause: io::Error,
    },
    /// A directory has no manifest, and no subdirectory with one.
    #[error("{} holds no shard", .0.display())]
    NoManifest(PathBuf),
    /// A run directory holds the checkpoint of a count that is not sharded.
    #[error("{} holds a whole count, not a shard", .0.display())]
    NotAShard(PathBuf),
    /// A shard has no final record yet.
    #[error("{0} is not finished")]
    Unfinished(ShardLocation),
    /// Two shards belong to different counts.
    #[error("{location} is not of the same count as {majority}: {difference}")]
    CountMismatch {
        /// The shard that differs.
        location: ShardLocation,
        /// A shard of the count that most shards belong to.
        majority: ShardLocation,
        /// The value at `location` of the first parameter that differs.
        difference: CountDifference,
    },
    /// Two directories hold the same shard.
    #[error("{location} is repeated in {}", duplicate.display())]
    Duplicate {
        /// The first occurrence.
        location: ShardLocation,
        /// The directory of the second occurrence.
        duplicate: PathBuf,
    },
    /// Some shards of the count are in none of the directories.
    #[error("{}", format_missing_shards(first_missing, *missing_count))]
    Missing {
        /// The missing shards with the smallest indices, at most 20.
        first_missing: Vec<Shard>,
        /// The number of missing shards.
        missing_count: usize,
    },
    /// The space given to the merge is not the space that the shards counted.
    #[error("{0} was counted in a different space")]
    SpaceMismatch(ShardLocation),
    /// Two shards of a count that was too small to divide hold different rows.
    #[error("{first} and {second} disagree at depth {depth}")]
    RowMismatch {
        /// A shard that counted every position.
        first: ShardLocation,
        /// The shard that contradicts `first`.
        second: ShardLocation,
        /// The smallest depth at which they disagree.
        depth: u32,
    },
    /// A recount contradicts some shards.
    #[error("a recount differs from these shards:\n{}", .0.iter().join("\n"))]
    RecheckFailed(Vec<RecheckMismatch>),
}

impl ShardError {
    /// Whether stored counts contradict each other or a recount, rather than the request being
    /// invalid.
    pub fn is_check_failure(&self) -> bool {
        matches!(self, Self::RowMismatch { .. } | Self::RecheckFailed(_))
    }
}

/// Names the shards in `first_missing`, and gives the number of the rest of `missing_count`.
fn format_missing_shards(first_missing: &[Shard], missing_count: usize) -> String {
    let names = first_missing.iter().join(", ");
    match missing_count - first_missing.len() {
        0 if missing_count == 1 => format!("shard {names} is missing"),
        0 => format!("shards {names} are missing"),
        unnamed_count => format!("shards {names} and {unnamed_count} more are missing"),
    }
}
