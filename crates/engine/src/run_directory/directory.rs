//! A locked directory that holds the files of one count, identified by its manifest.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::file_system::{build_temporary_path, retry_transient};
use super::lock::{DirectoryLock, LOCK_FILE, LockFallback, list_file_names, map_directory_error};
use super::manifest::{MANIFEST_FILE, Manifest};
use super::record::{read_record_of_space, write_record};
use crate::error::{CheckpointDefect, CheckpointError, Error, StopReason};

/// The records of a checkpoint, in the order of their removal.
const RECORD_FILES: [&str; 5] = [
    "cubecensus-result",
    "cosets-tallies",
    "levels-checkpoint",
    "bitset-level",
    "patterns-sums",
];
/// The data files that records refer to, apart from the numbered ones.
const DATA_FILES: [&str; 1] = ["levels-table"];
/// The data files whose names end in a decimal index.
const NUMBERED_DATA_FILE_PREFIXES: [&str; 3] = ["bitset-layer-", "bitset-digit-", "bitset-rows-"];

/// A run directory that this process has locked, and whose manifest describes this count.
#[derive(Debug)]
pub(crate) struct RunDirectory {
    path: PathBuf,
    fingerprint: u128,
    _lock: DirectoryLock,
}

impl RunDirectory {
    /// Creates or reopens `path` for the count `manifest` of the space with `fingerprint`.
    ///
    /// `lock_fallback` applies if the file system has no locks.
    pub(crate) fn open(
        path: &Path,
        fingerprint: u128,
        manifest: &Manifest,
        lock_fallback: LockFallback,
    ) -> Result<Self, Error> {
        let directory = Self {
            path: path.into(),
            fingerprint,
            _lock: DirectoryLock::acquire(path, lock_fallback)?,
        };
        match Manifest::read(path, fingerprint)? {
            Some(stored) => stored.check_compatible(manifest, path)?,
            None => directory
                .write_manifest(manifest)
                .inspect_err(|_| directory.remove_file(LOCK_FILE))?,
        }
        Ok(directory)
    }

    /// Starts the count `manifest`, unless the count could overwrite a file that already exists.
    fn write_manifest(&self, manifest: &Manifest) -> Result<(), CheckpointError> {
        let unusable = map_directory_error(&self.path);
        let names = list_file_names(&self.path).map_err(&unusable)?;
        let is_reserved = |name: &&String| {
            let record_name = name.strip_suffix(".new").unwrap_or(name);
            RECORD_FILES.contains(&record_name) || is_data_file(name)
        };
        if let Some(name) = names.iter().find(is_reserved) {
            let path = self.path.join(name);
            return Err(CheckpointError::FileConflict { path });
        }
        write_record(&self.path.join(MANIFEST_FILE), self.fingerprint, manifest).map_err(unusable)
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Returns the value last saved as `name`, if any.
    pub(crate) fn load_record<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>, Error> {
        Ok(read_record_of_space(&self.path, name, self.fingerprint)?)
    }

    /// Atomically replaces the record `name`, which is one of [`RECORD_FILES`] or a data file,
    /// by `value`.
    pub(crate) fn save_record(&self, name: &str, value: &impl Serialize) -> Result<(), Error> {
        debug_assert!(
            RECORD_FILES.contains(&name) || is_data_file(name),
            "{name} would never be removed"
        );
        let path = self.path.join(name);
        write_record(&path, self.fingerprint, value).map_err(|cause| {
            let cause = cause.to_string();
            StopReason::WriteFailed { path, cause }.into()
        })
    }

    /// Returns the error for a checkpoint in this directory that has `defect`.
    pub(crate) fn checkpoint_error(&self, defect: CheckpointDefect) -> Error {
        let path = self.path.clone();
        CheckpointError::InvalidCheckpoint { path, defect }.into()
    }

    /// Removes every file of the count, and releases the lock.
    ///
    /// Records go before the files that they refer to, and the manifest last, so the directory
    /// stays valid if the process is killed meanwhile.
    pub(crate) fn remove_count(self) {
        for name in RECORD_FILES {
            self.remove_file(name);
        }
        for name in list_file_names(&self.path).unwrap_or_default() {
            if is_data_file(&name) {
                self.remove_file(&name);
            }
        }
        self.remove_file(MANIFEST_FILE);
        self.remove_file(LOCK_FILE);
    }

    /// Removes the file `name` and its temporary file, where they exist and can be removed.
    fn remove_file(&self, name: &str) {
        let path = self.path.join(name);
        for path in [build_temporary_path(&path), path] {
            let _ = retry_transient(|| fs::remove_file(&path));
        }
    }
}

/// Whether an engine writes a file called `name` that one of [`RECORD_FILES`] refers to.
fn is_data_file(name: &str) -> bool {
    let has_index_after = |prefix: &&str| {
        name.strip_prefix(prefix)
            .is_some_and(|index| index.parse::<u32>().is_ok())
    };
    DATA_FILES.contains(&name) || NUMBERED_DATA_FILE_PREFIXES.iter().any(has_index_after)
}
