//! The plan of a count: a plain value that the planner produces and the executor follows.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use cubecensus_simd::Backend;

use crate::bitset::BitsetPlan;
use crate::projection::Projection;
use crate::request::{Engine, Request};
use crate::system::resources::Resources;

/// How the coset engine identifies the positions of one coset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyFormat {
    /// Bit fields for all pieces, compared in a hash table. This suits every space.
    Hashed,
    /// A perfect index, tested in a bitmap. This suits large cosets that leave few pieces free.
    Ranked,
}

/// How a count will be made, and what it is expected to cost.
#[derive(Clone, Debug)]
pub struct Plan {
    /// The request that the plan meets.
    pub request: Request,
    /// The counting algorithm.
    pub engine: Engine,
    /// The instruction set.
    pub backend: Backend,
    /// The number of worker threads.
    pub threads: usize,
    /// The last depth, or `None` for the whole space.
    pub depth: Option<u32>,
    /// The last depth that the coset engine stores.
    pub table_depth: Option<u32>,
    /// The keys of the coset engine.
    pub key_format: KeyFormat,
    /// The limit on the peak memory, in bytes.
    pub memory_limit: u64,
    /// An estimate of the peak memory, in bytes.
    pub expected_memory: u64,
    /// An estimate of the wall time; of one shard, if the request names one.
    pub expected_seconds: f64,
    /// An estimate of the wall time for one more depth, where the planner chose the depth.
    pub next_depth_seconds: Option<f64>,
    /// The directory for checkpoints, if any are written.
    pub run_dir: Option<PathBuf>,
    /// Whether an earlier process has begun the count in `run_dir`.
    pub resumes: bool,
    /// The time after which the run changes to `bfs`, which would have finished by then.
    pub(crate) timeout: Option<Duration>,
    /// The time that this processor takes, as a multiple of the cost model's.
    pub(crate) processor_factor: f64,
    /// The number of independent work units in the last row.
    pub(crate) work_unit_count: f64,
    /// The fingerprint of the space that the plan is for.
    pub(crate) space_fingerprint: u128,
    /// The coset coordinate of `levels` and `cosets`.
    pub(crate) coset_coordinate: Option<Projection>,
    /// The index layout of `bitset`.
    pub(crate) bitset: Option<Arc<BitsetPlan>>,
    /// The memory that the process held at planning and that counts against the limit.
    pub(crate) held_bytes: u64,
    /// The part of `result_bytes` that is for the antipodes.
    pub(crate) antipode_bytes: u64,
    /// The memory that is set aside for the rows and the antipodes.
    pub(crate) result_bytes: u64,
    /// An estimate of the number of positions up to `depth`, with every rotated copy.
    pub(crate) expected_position_count: f64,
    /// For each number of finished rows, the expected fraction of the work that is done.
    pub(crate) work_fractions: Vec<f64>,
}

impl Plan {
    /// Returns the threads, memory and back end of the run.
    pub(crate) fn resources(&self) -> Resources {
        Resources {
            thread_count: self.threads,
            memory_limit_bytes: self.memory_limit,
            held_bytes: self.held_bytes,
            backend: self.backend,
        }
    }

    /// Returns the bytes that are available for an engine's tables.
    pub(crate) fn working_bytes(&self) -> u64 {
        self.resources()
            .working_bytes()
            .saturating_sub(self.result_bytes)
    }
}
