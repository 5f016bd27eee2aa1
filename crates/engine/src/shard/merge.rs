//! Merging: validating a set of finished shards, and adding their Burnside sums depth by depth.

use std::fs;
use std::path::{Path, PathBuf};

use cubecensus_puzzle::Space;
use itertools::Itertools;

use super::finished::FinishedShard;
use super::union::restore_union_count;
use crate::checkpoint::ProcessRecord;
use crate::cosets::BurnsideSums;
use crate::error::{Error, ShardError};
use crate::observer::NullObserver;
use crate::request::{Engine, Shard, Statistics};
use crate::row::{Ending, Row};
use crate::row_collector::RowCollector;
use crate::run_directory::MANIFEST_FILE;
use crate::statistics::{RowStatistics, StatisticsAccumulator, finish_statistics, merge_rows};

/// The maximum number of missing shards that an error lists.
const MAX_LISTED_SHARDS: usize = 20;

/// Every shard of one count, each finished and present exactly once.
#[derive(Debug)]
pub struct ShardSet {
    /// Sorted by shard index, and never empty.
    shards: Vec<FinishedShard>,
}

impl ShardSet {
    /// Reads the shards at `paths`, each a run directory or a directory of run directories.
    ///
    /// # Errors
    ///
    /// The error names a shard that is missing, repeated, unfinished, corrupt or of another count.
    pub fn read(paths: &[PathBuf]) -> Result<Self, Error> {
        let mut shards = Vec::new();
        for path in paths {
            for directory in list_run_directories(path)? {
                shards.push(FinishedShard::read(directory)?);
            }
        }
        check_same_count(&shards)?;
        shards.sort_by_key(|shard| shard.location.shard.index);
        check_each_index_once(&shards)?;
        Ok(Self { shards })
    }

    /// The number of shards.
    pub fn shard_count(&self) -> usize {
        self.shards.len()
    }

    /// The last depth of the count.
    pub fn depth(&self) -> Option<u32> {
        self.shards[0].manifest.depth
    }

    /// Whether symmetry classes were counted.
    pub fn counts_classes(&self) -> bool {
        self.shards[0].manifest.counts_classes
    }

    /// The statistics that were requested.
    pub fn statistics(&self) -> Statistics {
        self.shards[0].manifest.statistics
    }

    /// The [fingerprint](Space::fingerprint) of the space that was counted.
    pub fn fingerprint(&self) -> u128 {
        self.shards[0].fingerprint
    }

    /// The engine that the rows come from.
    pub fn engine(&self) -> Engine {
        let undivided_engine = self.shards.iter().find_map(|shard| shard.undivided_engine);
        undivided_engine.unwrap_or(self.shards[0].manifest.engine)
    }

    /// Reads the description of the space that the first shard was given.
    ///
    /// # Errors
    ///
    /// The shard's record has become unreadable since [`Self::read`].
    pub fn read_space_spec(&self) -> Result<serde_json::Value, Error> {
        Ok(self.shards[0].read_checkpoint()?.space_spec)
    }

    /// Iterates over every process that contributed to a shard.
    pub fn iter_processes(&self) -> impl Iterator<Item = &ProcessRecord> {
        self.shards.iter().flat_map(|shard| &shard.processes)
    }

    /// Returns the rows of the count of `space`, after the self-checks of an unsharded count.
    ///
    /// # Errors
    ///
    /// `space` is not the space that was counted, or the sums fail a check.
    pub fn merge_rows(&self, space: &Space) -> Result<(Vec<Row>, Ending), Error> {
        self.check_space(space)?;
        let shards = self.list_contributing_shards();
        let mut collector = RowCollector::new(space, self.depth(), &[], &NullObserver);
        let union_count = (self.engine() == Engine::Patterns)
            .then(|| restore_union_count(space, shards[0]))
            .transpose()?;
        while let Some(depth) = collector.next_depth() {
            let sums = combine_sums(&shards, depth)?;
            collector.record_row(match &union_count {
                Some(count) => count.to_row(depth, sums.position_count)?,
                None => sums.to_row(space, depth, self.counts_classes())?,
            })?;
        }
        Ok(collector.finish())
    }

    /// Returns the requested statistics of `rows`, the result of [`Self::merge_rows`] for `space`.
    ///
    /// # Errors
    ///
    /// A shard's record has become unreadable, or the sums fail a check.
    pub fn merge_statistics(
        &self,
        space: &Space,
        rows: &[Row],
    ) -> Result<Vec<RowStatistics>, Error> {
        let mut sums = vec![StatisticsAccumulator::default(); rows.len()];
        if self.statistics().needs_positions() {
            for shard in &self.shards {
                merge_rows(&mut sums, &shard.read_checkpoint()?.statistics.rows);
            }
        }
        finish_statistics(space, self.statistics(), rows, &sums)
    }

    /// Returns the undivided shards if there are any, since each has every row, or else all shards.
    pub(super) fn list_contributing_shards(&self) -> Vec<&FinishedShard> {
        let is_undivided = |shard: &&FinishedShard| shard.undivided_engine.is_some();
        match self.shards.iter().filter(is_undivided).collect_vec() {
            undivided if undivided.is_empty() => self.shards.iter().collect(),
            undivided => undivided,
        }
    }

    /// Fails unless `space` is the space that the shards counted.
    pub(super) fn check_space(&self, space: &Space) -> Result<(), ShardError> {
        match self.fingerprint() == space.fingerprint() {
            true => Ok(()),
            false => Err(ShardError::SpaceMismatch(self.shards[0].location.clone())),
        }
    }
}

/// Returns the sums of `depth`: the total of divided `shards`, or the common value of undivided
/// ones.
fn combine_sums(shards: &[&FinishedShard], depth: u32) -> Result<BurnsideSums, ShardError> {
    let first = shards[0];
    if first.undivided_engine.is_none() {
        return Ok(shards.iter().map(|shard| shard.get_sums(depth)).sum());
    }
    let sums = first.get_sums(depth);
    match shards.iter().find(|shard| shard.get_sums(depth) != sums) {
        Some(second) => Err(ShardError::RowMismatch {
            first: first.location.clone(),
            second: second.location.clone(),
            depth,
        }),
        None => Ok(sums),
    }
}

/// Fails unless `shards` is not empty and belongs to one count. The error blames the minority.
fn check_same_count(shards: &[FinishedShard]) -> Result<(), ShardError> {
    let compares_cosets = shards.iter().all(|shard| shard.undivided_engine.is_none());
    // Each group of equal counts is its first shard and its size.
    let mut groups: Vec<(&FinishedShard, usize)> = Vec::new();
    for shard in shards {
        let is_match =
            |first: &FinishedShard| shard.find_difference(first, compares_cosets).is_none();
        match groups.iter_mut().find(|(first, _)| is_match(first)) {
            Some((_, size)) => *size += 1,
            None => groups.push((shard, 1)),
        }
    }
    let largest_group = groups.iter().rev().max_by_key(|(_, size)| *size);
    let (majority, _) = largest_group.ok_or(ShardError::NoShards)?;
    for (shard, _) in &groups {
        if let Some(difference) = shard.find_difference(majority, compares_cosets) {
            return Err(ShardError::CountMismatch {
                location: shard.location.clone(),
                majority: majority.location.clone(),
                difference,
            });
        }
    }
    Ok(())
}

/// Fails unless `shards`, which are sorted and of one count, have each shard index exactly once.
fn check_each_index_once(shards: &[FinishedShard]) -> Result<(), ShardError> {
    for [first, second] in shards.array_windows() {
        if first.location.shard == second.location.shard {
            return Err(ShardError::Duplicate {
                location: first.location.clone(),
                duplicate: second.location.directory.clone(),
            });
        }
    }
    let shard_count = shards[0].location.shard.shard_count;
    let missing_count = shard_count as usize - shards.len();
    if missing_count == 0 {
        return Ok(());
    }
    let is_missing = |index: &u32| {
        let search = shards.binary_search_by_key(index, |shard| shard.location.shard.index);
        search.is_err()
    };
    let first_missing = (0..shard_count)
        .filter(is_missing)
        .take(MAX_LISTED_SHARDS)
        .map(|index| Shard { index, shard_count })
        .collect();
    Err(ShardError::Missing {
        first_missing,
        missing_count,
    })
}

/// Returns `path` if it is a run directory or contains none, or else the run directories in it.
fn list_run_directories(path: &Path) -> Result<Vec<PathBuf>, ShardError> {
    let list_entries = || {
        fs::read_dir(path)?
            .map_ok(|entry| entry.path())
            .try_collect()
    };
    let mut entries: Vec<_> = list_entries().map_err(|cause| ShardError::UnreadableDirectory {
        directory: path.into(),
        cause,
    })?;
    entries.retain(|entry| entry.join(MANIFEST_FILE).exists());
    if entries.is_empty() || path.join(MANIFEST_FILE).exists() {
        return Ok(vec![path.into()]);
    }
    entries.sort();
    Ok(entries)
}
