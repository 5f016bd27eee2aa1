//! The record `cosets-tallies`: a snapshot of the Burnside sums counted so far, by depth and block.
//!
//! The final snapshot of a shard is the shard's result.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use super::blocks::BlockSums;
use crate::cosets::CosetEngine;
use crate::error::{CheckpointDefect, Error};
use crate::kernels::HashRange;
use crate::plan::Plan;
use crate::request::{Engine, Shard};
use crate::run_directory::{Manifest, RunDirectory, read_host_name};
use crate::statistics::CosetStatistics;
use crate::symmetry::sym_coordinate::ClassIndex;

/// The name of the record's file.
pub(crate) const COSET_CHECKPOINT_FILE: &str = "cosets-tallies";

/// The stored progress of a count by the `cosets` or `levels` engine, or of a shard.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct CosetCheckpoint {
    /// A copy of the manifest, to detect a record from another directory.
    #[serde(rename = "count")]
    pub(crate) manifest: Manifest,
    /// The caller's description of the space.
    #[serde(rename = "question")]
    pub(crate) space_spec: serde_json::Value,
    /// The result of [`digest_numbering`].
    #[serde(rename = "numbering")]
    pub(crate) numbering_digest: String,
    #[serde(rename = "sittings")]
    pub(crate) processes: Vec<ProcessRecord>,
    /// Whether this is a shard's final record. Depths beyond `depths` then have no positions.
    #[serde(rename = "finished")]
    pub(crate) is_finished: bool,
    /// For a shard that counted every position rather than its own cosets, the engine that it used.
    #[serde(rename = "undivided", default)]
    pub(crate) undivided_engine: Option<Engine>,
    /// The sums of the finished depths, from depth 0.
    pub(crate) depths: Vec<BlockSums>,
    /// The depth after the finished ones.
    pub(crate) partial: PartialDepth,
    /// The statistics, which are computed after all depths.
    #[serde(default)]
    pub(crate) statistics: CosetStatistics,
}

impl CosetCheckpoint {
    /// Returns the record of the count `manifest` before any work.
    pub(crate) fn new(
        manifest: Manifest,
        space_spec: serde_json::Value,
        numbering_digest: String,
    ) -> Self {
        Self {
            manifest,
            space_spec,
            numbering_digest,
            processes: Vec::new(),
            is_finished: false,
            undivided_engine: None,
            depths: Vec::new(),
            partial: PartialDepth::default(),
            statistics: CosetStatistics::default(),
        }
    }

    /// Loads the record in `directory`, if any. It must belong to the count `manifest`.
    pub(crate) fn load(
        directory: &RunDirectory,
        manifest: &Manifest,
    ) -> Result<Option<Self>, Error> {
        match directory.load_record::<Self>(COSET_CHECKPOINT_FILE)? {
            Some(stored) if stored.manifest.find_difference(manifest).is_some() => {
                Err(directory.checkpoint_error(CheckpointDefect::OtherCount))
            }
            stored => Ok(stored),
        }
    }
}

/// A partly counted depth. `blocks` covers the classes below `next_class`, except
/// `unfinished_classes`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct PartialDepth {
    #[serde(rename = "next")]
    pub(crate) next_class: ClassIndex,
    #[serde(rename = "unfinished")]
    pub(crate) unfinished_classes: Vec<ClassIndex>,
    /// A class that is counted in several passes, and the range of key hashes not yet in `blocks`.
    #[serde(rename = "begun")]
    pub(crate) in_progress: Option<(ClassIndex, HashRange)>,
    #[serde(rename = "lots")]
    pub(crate) blocks: BlockSums,
}

/// One process that contributed to a count.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ProcessRecord {
    /// The machine's name.
    pub host: String,
    /// The version of cubecensus.
    pub release: String,
    /// The name of the back end.
    #[serde(rename = "simd")]
    pub backend: String,
    /// The last depth that the process stored in a table.
    pub table_depth: u32,
    /// The number of worker threads.
    #[serde(rename = "threads")]
    pub thread_count: usize,
    /// The wall time up to the process's last checkpoint.
    #[serde(rename = "seconds")]
    pub elapsed_seconds: f64,
}

impl ProcessRecord {
    /// Describes this process, which has run `plan` for `elapsed` with a table of `table_depth`.
    pub(crate) fn new(plan: &Plan, table_depth: u32, elapsed: Duration) -> Self {
        Self {
            host: read_host_name(),
            release: env!("CARGO_PKG_VERSION").into(),
            backend: plan.backend.to_string(),
            table_depth,
            thread_count: plan.threads,
            elapsed_seconds: elapsed.as_secs_f64(),
        }
    }
}

/// Returns a digest of the meaning of each class index in `engine`, and of the shard count in
/// `shard`.
pub(crate) fn digest_numbering(engine: &CosetEngine<'_>, shard: Option<Shard>) -> String {
    let classes = engine.table().sym_coordinates();
    let mut hasher = Xxh3::new();
    for class in 0..classes.class_count() as ClassIndex {
        hasher.update(classes.representative(class));
        hasher.update(&engine.weight(class).to_le_bytes());
        for symmetry in engine.reduction_group(class) {
            hasher.update(&symmetry.to_le_bytes());
        }
    }
    if let Some(shard) = shard {
        hasher.update(&shard.shard_count.to_le_bytes());
    }
    format!("{:016x}", hasher.digest())
}
