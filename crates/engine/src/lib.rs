//! The counting engines of cubecensus, with their planner and their checkpoints.
//!
//! A [`Request`] on a space becomes a [`Plan`]. Running the plan reports to an [`Observer`] and
//! gives a [`Census`].

mod antipodes;
#[cfg(feature = "benchmarks")]
mod benchmarks;
mod bfs;
mod bitset;
mod census;
mod checkpoint;
mod cosets;
mod count;
mod error;
mod estimate;
mod executor;
mod frame;
mod frontier;
mod goal_quotient;
mod growth;
mod hash;
#[doc(hidden)]
pub mod internal;
mod kernels;
mod listing;
mod move_pruning;
mod observer;
mod plan;
mod planner;
mod progress;
mod projection;
mod reference;
mod request;
mod row;
mod row_collector;
mod run_directory;
mod sets;
mod shard;
mod states;
mod statistics;
mod supervisor;
mod symmetry;
mod system;
mod table_plan;
#[cfg(test)]
mod test_support;
mod units;

pub use antipodes::{Antipode, Antipodes};
#[cfg(feature = "benchmarks")]
#[doc(hidden)]
pub use benchmarks::for_each_kernel_workload;
pub use census::Census;
pub use checkpoint::{Checkpoint, ProcessRecord};
pub use cubecensus_simd::Backend;
pub use error::{
    CheckError, CheckpointDefect, CheckpointError, CosetsDefect, CountDifference, EngineLimit,
    Error, ErrorKind, ExceededLimit, Infeasibility, PlanError, RecheckMismatch, ShardError,
    ShardLocation, StopReason,
};
pub use estimate::{Estimate, Sampler};
pub use listing::{ListedPosition, Lister};
pub use observer::{NullObserver, Observer, Progress};
pub use plan::{KeyFormat, Plan};
pub use request::{Depth, Engine, Request, Shard, Statistics, UnknownStatistic};
pub use row::{Ending, Row};
pub use shard::{RecheckReport, ShardCompletion, ShardPlan, ShardSet, list_stored_fingerprints};
pub use statistics::{RowStatistics, Tally};
