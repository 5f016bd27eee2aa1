//! The options of a count.

use std::fmt;
use std::path::PathBuf;

use cubecensus_simd::Backend;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::projection::Projection;

/// How far to count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Depth {
    /// The whole space if that takes about ten minutes or less, or else what ten seconds allow.
    #[default]
    Auto,
    /// Up to and including this depth.
    To(u32),
    /// The whole space.
    All,
}

impl Depth {
    /// Returns the last depth, if it is given as a number.
    pub fn number(self) -> Option<u32> {
        match self {
            Self::To(depth) => Some(depth),
            Self::Auto | Self::All => None,
        }
    }
}

/// A counting algorithm. All give the same counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    /// One coset at a time, from a table of the first levels.
    Cosets,
    /// Breadth-first search with one or two bits for every symmetry class of the space.
    Bitset,
    /// Frontier expansion that stores every level, reduced by symmetry.
    Levels,
    /// Breadth-first search over a hash table of positions. It supports every space.
    Bfs,
    /// An unoptimised hash-set search, which is the oracle for the other engines.
    Reference,
    /// A hash join of the two halves of every word that ends in a subset.
    Join,
    /// The minimum over a table for each component of a goal set.
    Patterns,
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Cosets => "cosets",
            Self::Bitset => "bitset",
            Self::Levels => "levels",
            Self::Bfs => "bfs",
            Self::Reference => "reference",
            Self::Join => "join",
            Self::Patterns => "patterns",
        })
    }
}

/// One of several equal parts of a count, written `I/N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// The index of the shard, from 0.
    pub index: u32,
    /// The number of shards.
    #[serde(rename = "of")]
    pub shard_count: u32,
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.shard_count)
    }
}

/// The statistics to compute for each row: see [`RowStatistics`](crate::RowStatistics).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Statistics {
    /// The ratio to the row before.
    pub branching: bool,
    /// The local maxima, and the strong ones.
    pub maxima: bool,
    /// The positions by their number of distance-reducing generators.
    pub reducing: bool,
    /// The positions that have a symmetry.
    pub symmetric: bool,
    /// The classes of each symmetry type.
    pub symmetry_types: bool,
}

impl Statistics {
    /// The name of each statistic, in the order of the fields.
    pub const NAMES: [&str; 5] = [
        "branching",
        "maxima",
        "reducing",
        "symmetric",
        "symmetry-types",
    ];

    /// Returns whether a statistic needs the positions of a row, and not only their number.
    pub fn needs_positions(self) -> bool {
        self.needs_neighbours() || self.needs_stabilisers()
    }

    /// Returns whether a statistic needs the symmetries of each position.
    pub(crate) fn needs_stabilisers(self) -> bool {
        self.symmetric || self.symmetry_types
    }

    /// Returns the statistics that an engine computes, rather than derives from the rows.
    pub(crate) fn without_branching(self) -> Self {
        Self {
            branching: false,
            ..self
        }
    }

    /// Returns whether an engine computes the same sums for `other`.
    pub(crate) fn has_same_sums(self, other: Self) -> bool {
        self.without_branching() == other.without_branching()
    }

    /// Returns whether a statistic needs the depths of each position's neighbours.
    pub(crate) fn needs_neighbours(self) -> bool {
        self.maxima || self.reducing
    }
}

impl fmt::Display for Statistics {
    /// Writes the comma-separated names.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let flags = [
            self.branching,
            self.maxima,
            self.reducing,
            self.symmetric,
            self.symmetry_types,
        ];
        let names = Self::NAMES.iter().zip(flags).filter(|&(_, flag)| flag);
        write!(f, "{}", names.map(|(name, _)| name).format(","))
    }
}

/// A word that names no statistic.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a statistic; choose from {names}", names = Statistics::NAMES.join(", "))]
pub struct UnknownStatistic(pub String);

impl std::str::FromStr for Statistics {
    type Err = UnknownStatistic;

    /// Parses a comma-separated `list` of [`Self::NAMES`].
    fn from_str(list: &str) -> Result<Self, UnknownStatistic> {
        let mut flags = [false; 5];
        for word in list.split(',').map(str::trim) {
            let index = Self::NAMES
                .iter()
                .position(|name| name.eq_ignore_ascii_case(word));
            flags[index.ok_or_else(|| UnknownStatistic(word.into()))?] = true;
        }
        let [branching, maxima, reducing, symmetric, symmetry_types] = flags;
        Ok(Self {
            branching,
            maxima,
            reducing,
            symmetric,
            symmetry_types,
        })
    }
}

/// What to count and with which resources. The planner chooses every field that is `None`.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// The last depth.
    pub depth: Depth,
    /// Whether to count symmetry classes too.
    pub classes: bool,
    /// The statistics to compute too.
    pub statistics: Statistics,
    /// The maximum number of positions of the last row to list.
    pub antipodes: usize,
    /// The number of worker threads; by default as many as the process is allowed.
    pub threads: Option<usize>,
    /// The memory limit in bytes; by default what the process is allowed.
    pub memory: Option<u64>,
    /// Whether `memory` limits the whole process, including what it holds before the count.
    pub memory_includes_process: bool,
    /// The counting algorithm.
    pub engine: Option<Engine>,
    /// The instruction set.
    pub backend: Option<Backend>,
    /// The last depth that the coset engine stores.
    pub table_depth: Option<u32>,
    /// The orbits that all positions of a coset have in common, such as `corners`, or `edges:place`
    /// for locations without orientations. Another choice checks a count by other cosets.
    pub cosets: Option<String>,
    /// The coset coordinate of `levels` and `cosets`, which takes precedence over `cosets`.
    #[doc(hidden)]
    pub coset_coordinate: Option<Projection>,
    /// The directory for checkpoints. A long count defaults to the user's state directory.
    pub run_dir: Option<PathBuf>,
    /// Whether a long count without a `run_dir` writes no checkpoints.
    pub no_checkpoint: bool,
    /// The one shard to count.
    pub shard: Option<Shard>,
}

impl Request {
    /// Returns whether every symmetry must act on the coordinate of an engine.
    pub(crate) fn needs_all_symmetries(&self) -> bool {
        self.classes || self.statistics.needs_positions()
    }

    /// Returns the number of shards that the count is split into: 1 if it is not split.
    pub(crate) fn shard_count(&self) -> u32 {
        self.shard.map_or(1, |shard| shard.shard_count)
    }
}
