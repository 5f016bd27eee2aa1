//! Linear search of a shard's parent directory for the manifests of the count's other shards.
//!
//! A new shard copies their coset coordinate, so that it merges with them even if the release that
//! started them would have planned differently from this one.

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::request::Request;
use crate::run_directory::{MANIFEST_FILE, Manifest, Record, read_record};

/// Iterates over the shards beside the `run_dir` of `request` that have its depth, classes,
/// statistics and shard count. Unreadable directories are skipped, since they may be anyone's.
pub(super) fn iter_sibling_manifests(request: &Request) -> impl Iterator<Item = Record<Manifest>> {
    let directories = match (&request.run_dir, request.shard) {
        (Some(run_directory), Some(_)) => list_siblings(run_directory).unwrap_or_default(),
        _ => Vec::new(),
    };
    let shard_count = request.shard.map(|shard| shard.shard_count);
    let is_same_count = move |manifest: &Manifest| {
        manifest.depth == request.depth.number()
            && manifest.counts_classes == request.classes
            && manifest.statistics.has_same_sums(request.statistics)
            && manifest.shard.map(|shard| shard.shard_count) == shard_count
    };
    directories
        .into_iter()
        .filter_map(|directory| read_record(&directory, MANIFEST_FILE).ok()?)
        .filter(move |record| is_same_count(&record.value))
}

/// Returns the [fingerprints](cubecensus_puzzle::Space::fingerprint) of the stored counts that
/// `request` could continue.
///
/// That is the count in its `run_dir`. For a shard that has not started, it is each count in the
/// directories beside `run_dir` that still lacks this shard.
pub fn list_stored_fingerprints(request: &Request) -> Vec<u128> {
    if let Some(directory) = &request.run_dir
        && let Ok(Some(record)) = read_record::<Manifest>(directory, MANIFEST_FILE)
    {
        return vec![record.fingerprint];
    }
    iter_sibling_manifests(request)
        .map(|record| (record.fingerprint, record.value.shard))
        .into_group_map()
        .into_iter()
        .filter(|(_, shards)| !shards.contains(&request.shard))
        .map(|(fingerprint, _)| fingerprint)
        .collect()
}

/// Returns the sorted entries of the directory that contains `path`.
fn list_siblings(path: &Path) -> Option<Vec<PathBuf>> {
    let entries = fs::read_dir(std::path::absolute(path).ok()?.parent()?).ok()?;
    Some(
        entries
            .flatten()
            .map(|entry| entry.path())
            .sorted()
            .collect(),
    )
}
