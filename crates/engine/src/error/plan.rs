//! Errors for requests that are invalid or infeasible.

use std::fmt;

use crate::request::{Engine, Shard};
use crate::units::{format_bytes, format_duration};

/// Why a request cannot be planned, or a plan cannot be started.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum PlanError {
    /// The requested engine does not support the space.
    #[error("the {engine} engine {limit}")]
    Unsupported {
        /// The requested engine.
        engine: Engine,
        /// The limit that the space exceeds.
        limit: EngineLimit,
    },
    /// The requested coset coordinate cannot be used.
    #[error("cannot form cosets by {list:?}: {defect}")]
    InvalidCosets {
        /// The requested list of orbits.
        list: String,
        /// The cause.
        defect: CosetsDefect,
    },
    /// No engine fits both the memory limit and the time limit.
    #[error(transparent)]
    Infeasible(Box<Infeasibility>),
    /// The sample of an estimate would exceed the time limit.
    #[error(
        "counting {sample_count} of these cosets would take an estimated {}, and the limit is {}",
        format_duration(*expected_seconds),
        format_duration(*max_seconds)
    )]
    SampleTooSlow {
        /// The number of cosets in the sample.
        sample_count: usize,
        /// The estimated wall time of the sample.
        expected_seconds: f64,
        /// The time limit.
        max_seconds: f64,
    },
    /// An estimate was requested without a numeric depth.
    #[error("an estimate needs a numeric depth")]
    EstimateWithoutDepth,
    /// An estimate was requested with too few samples to have a variance.
    #[error("an estimate needs at least 2 samples, not {sample_count}")]
    TooFewSamples {
        /// The requested number of samples.
        sample_count: usize,
    },
    /// The operating system did not start a worker thread.
    #[error("cannot start {thread_count} worker threads: {cause}")]
    ThreadStart {
        /// The requested number of threads.
        thread_count: usize,
        /// The operating system's message.
        cause: String,
    },
    /// A shard was requested of a count that has no independent work units.
    #[error("the {engine} engine cannot divide its count into shards")]
    ShardsUnsupported {
        /// The engine that the count needs.
        engine: Engine,
    },
    /// Stored antipodes were requested from an engine that only streams positions.
    #[error("this count can stream its positions, but cannot store a list of antipodes")]
    AntipodesOfSets,
    /// A plan was run on a space other than the one that it was made for.
    #[error("the plan was made for another space")]
    SpaceMismatch,
    /// A plan was asked for a data structure that its engine does not use.
    #[error("the plan is for the {planned} engine, not for the {expected} engine")]
    EngineMismatch {
        /// The plan's engine.
        planned: Engine,
        /// The engine that uses the data structure.
        expected: Engine,
    },
    /// The plan of one shard was run as a whole count.
    #[error("the plan is for shard {shard}, which has no rows until all shards are merged")]
    ShardHasNoRows {
        /// The plan's shard.
        shard: Shard,
    },
}

/// Why a list of orbits gives no coset coordinate.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CosetsDefect {
    /// The space has no orbit with this name.
    #[error("no orbit that moves is called {name:?}; those are {orbit_names}")]
    UnknownOrbit {
        /// The unknown name.
        name: String,
        /// The first names of the space's orbits.
        orbit_names: String,
    },
    /// The text after a colon is not `place`.
    #[error("expected \"place\" after the colon, not {0:?}")]
    UnknownSuffix(String),
    /// A coordinate has one byte for each slot.
    #[error("an orbit has more than 256 colours")]
    TooManyColours,
    /// Classes or statistics are counted, and some symmetry does not act on the coordinate.
    #[error("classes and statistics need orbits that every symmetry preserves")]
    Asymmetric,
}

/// A limit of one engine. The text continues "the ... engine".
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EngineLimit {
    /// The engine multiplies whole words, and so cannot test intermediate positions.
    #[error("cannot avoid illegal positions")]
    IllegalPositions,
    /// A generator's cost is too high.
    #[error("supports move costs up to {max_cost}")]
    MoveCost {
        /// The maximum cost of a generator.
        max_cost: u32,
    },
    /// The space has too many symmetry classes for one bit each.
    #[error("stores a bit for each class of positions, and cannot index so large a space")]
    SpaceTooLarge,
    /// The stabiliser chain of the generators exceeds its work limit or the memory limit.
    #[error("cannot build a stabiliser chain of these moves within the time and memory limits")]
    GroupTooLarge,
    /// No coordinate divides the space into short enough rows.
    #[error("needs rows of at most {max_bits} bits, and this space has none")]
    RowTooLong {
        /// The maximum length of a row.
        max_bits: usize,
    },
    /// The symmetries need more value tables than a 16-bit index addresses.
    #[error("has too few value tables for the symmetries of this space")]
    TooManyValueTables,
    /// A slot's value does not fit a byte, or a sticker index does not fit 16 bits.
    #[error("supports at most 256 distinct stickers in an orbit, and 65,535 stickers in all")]
    TooWide,
    /// The engine counts whole spaces from listed goals.
    #[error("supports no subset and no goal set that is too large to list")]
    Sets,
    /// The engine does not examine the positions as the requested statistics need.
    #[error("cannot compute these statistics")]
    Statistics,
    /// The `join` engine was requested without a subset, or with a goal set.
    #[error("counts only a subset, from goals that can be listed")]
    OnlySubsets,
    /// The `patterns` engine was requested without a goal set, or with more than counts.
    #[error("counts only a large goal set, without classes, statistics, a list or a subset")]
    OnlyGoalSets,
    /// A row could exceed 128 bits.
    #[error("needs a space of known size below 2^128")]
    RowOverflow,
    /// The count cannot be resumed.
    #[error("writes no checkpoints for this combination of sets, statistics and lists")]
    Checkpoints,
}

/// A count that exceeds a limit, and the alternatives that do not.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Infeasibility {
    /// The requested depth, or `None` for the whole space.
    pub depth: Option<u32>,
    /// The requested shard.
    pub shard: Option<Shard>,
    /// The limit that is exceeded.
    pub limit: ExceededLimit,
    /// The maximum depth that is within the limits, if any is.
    pub max_feasible_depth: Option<u32>,
    /// Whether the count would fit the memory with its bitsets in a run directory.
    pub fits_with_run_directory: bool,
    /// Whether the count would fit the time limit if it were split into shards.
    pub fits_with_shards: bool,
    /// Whether the count would fit the memory if it listed no antipodes.
    pub fits_without_antipodes: bool,
}

/// The limit that a count exceeds, with the count's estimated cost.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ExceededLimit {
    /// The limit on the wall time.
    Time {
        /// The estimated wall time of the fastest engine.
        expected_seconds: f64,
        /// The time limit.
        max_seconds: f64,
        /// The number of threads that the estimate assumes.
        thread_count: usize,
    },
    /// The limit on the memory.
    Memory {
        /// The estimated peak memory of the engine that needs the least.
        required_bytes: f64,
        /// The memory limit.
        limit_bytes: u64,
    },
}

impl std::error::Error for Infeasibility {}

impl fmt::Display for Infeasibility {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "counting ")?;
        if let Some(shard) = self.shard {
            write!(f, "shard {shard} of ")?;
        }
        match self.depth {
            Some(depth) => write!(f, "depth {depth} {}", self.limit),
            None => write!(f, "the whole space {}", self.limit),
        }
    }
}

impl fmt::Display for ExceededLimit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const EXABYTE: f64 = 1e18;
        match *self {
            Self::Time {
                expected_seconds,
                max_seconds,
                thread_count,
            } => write!(
                f,
                "would take an estimated {} on {thread_count} thread{}, and the limit is {}",
                format_duration(expected_seconds),
                if thread_count == 1 { "" } else { "s" },
                format_duration(max_seconds)
            ),
            Self::Memory {
                required_bytes,
                limit_bytes,
            } => {
                let required = if required_bytes < EXABYTE {
                    format!("about {}", format_bytes(required_bytes as u64))
                } else {
                    "more than an exabyte".into()
                };
                let limit = format_bytes(limit_bytes);
                write!(f, "would need {required} of memory, and {limit} is allowed")
            }
        }
    }
}
