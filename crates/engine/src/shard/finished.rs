//! A summary of one finished shard's records, small enough to hold for thousands of shards.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::checkpoint::{BlockSums, COSET_CHECKPOINT_FILE, CosetCheckpoint, ProcessRecord};
use crate::cosets::BurnsideSums;
use crate::error::{
    CheckpointDefect, CheckpointError, CountDifference, Error, ShardError, ShardLocation,
};
use crate::request::Engine;
use crate::run_directory::{MANIFEST_FILE, Manifest, read_record, read_record_of_space};

/// A finished shard. The sums of its blocks stay on the disk until [`Self::read_checkpoint`].
#[derive(Debug)]
pub(super) struct FinishedShard {
    pub(super) location: ShardLocation,
    pub(super) fingerprint: u128,
    pub(super) manifest: Manifest,
    pub(super) numbering_digest: String,
    /// The engine that counted every position, if the shard is undivided.
    pub(super) undivided_engine: Option<Engine>,
    pub(super) processes: Vec<ProcessRecord>,
    /// The sums over all blocks, for each depth from 0.
    pub(super) depth_sums: Vec<BurnsideSums>,
    /// The blocks that have a class at any depth.
    pub(super) block_indices: Vec<u32>,
}

impl FinishedShard {
    /// Reads the shard in the run directory `directory`.
    pub(super) fn read(directory: PathBuf) -> Result<Self, Error> {
        let Some(record) = read_record::<Manifest>(&directory, MANIFEST_FILE)? else {
            return Err(ShardError::NoManifest(directory).into());
        };
        let Some(shard) = record
            .value
            .shard
            .filter(|shard| shard.index < shard.shard_count)
        else {
            return Err(ShardError::NotAShard(directory).into());
        };
        let location = ShardLocation { shard, directory };
        let checkpoint = read_final_record(&location, record.fingerprint, &record.value)?;
        let block_indices: BTreeSet<_> = checkpoint
            .depths
            .iter()
            .flat_map(BlockSums::iter_indices)
            .collect();
        Ok(Self {
            location,
            fingerprint: record.fingerprint,
            manifest: record.value,
            numbering_digest: checkpoint.numbering_digest,
            undivided_engine: checkpoint.undivided_engine,
            processes: checkpoint.processes,
            depth_sums: checkpoint
                .depths
                .iter()
                .map(BlockSums::compute_total)
                .collect(),
            block_indices: block_indices.into_iter().collect(),
        })
    }

    /// Reads the shard's final record again, in full.
    pub(super) fn read_checkpoint(&self) -> Result<CosetCheckpoint, Error> {
        read_final_record(&self.location, self.fingerprint, &self.manifest)
    }

    /// Returns the sums of `depth`, which are zero beyond the end of the space.
    pub(super) fn get_sums(&self, depth: u32) -> BurnsideSums {
        self.depth_sums
            .get(depth as usize)
            .copied()
            .unwrap_or_default()
    }

    /// Returns the error that this release does not reproduce the shard's indices.
    pub(super) fn build_numbering_error(&self) -> Error {
        Error::Checkpoint(CheckpointError::InvalidCheckpoint {
            path: self.location.directory.clone(),
            defect: CheckpointDefect::OtherNumbering,
        })
    }

    /// Returns this shard's value of the first parameter in which its count differs from `other`'s.
    ///
    /// The division into cosets is such a parameter only if `compares_cosets`.
    pub(super) fn find_difference(
        &self,
        other: &Self,
        compares_cosets: bool,
    ) -> Option<CountDifference> {
        let manifest = &self.manifest;
        let has_same_cosets = manifest.coordinate_digest == other.manifest.coordinate_digest
            && self.numbering_digest == other.numbering_digest;
        if self.fingerprint != other.fingerprint {
            Some(CountDifference::Space)
        } else if self.location.shard.shard_count != other.location.shard.shard_count {
            Some(CountDifference::ShardCount(self.location.shard.shard_count))
        } else if manifest.depth != other.manifest.depth {
            Some(CountDifference::Depth(manifest.depth))
        } else if manifest.counts_classes != other.manifest.counts_classes {
            Some(CountDifference::Classes(manifest.counts_classes))
        } else if !manifest.statistics.has_same_sums(other.manifest.statistics) {
            Some(CountDifference::Statistics(manifest.statistics))
        } else {
            (compares_cosets && !has_same_cosets).then_some(CountDifference::Cosets)
        }
    }
}

/// Reads the final record of the shard at `location`, which has `fingerprint` and `manifest`.
fn read_final_record(
    location: &ShardLocation,
    fingerprint: u128,
    manifest: &Manifest,
) -> Result<CosetCheckpoint, Error> {
    let directory = &location.directory;
    match read_record_of_space::<CosetCheckpoint>(directory, COSET_CHECKPOINT_FILE, fingerprint)? {
        Some(checkpoint) if checkpoint.manifest.find_difference(manifest).is_some() => {
            Err(Error::Checkpoint(CheckpointError::InvalidCheckpoint {
                path: directory.join(COSET_CHECKPOINT_FILE),
                defect: CheckpointDefect::OtherCount,
            }))
        }
        Some(checkpoint) if checkpoint.is_finished => Ok(checkpoint),
        _ => Err(ShardError::Unfinished(location.clone()).into()),
    }
}
