//! The lifetime of a count's run directory: locked at the start, holding the result at the end,
//! and emptied once the caller has delivered that result.

use std::fs;

use cubecensus_puzzle::Space;
use serde::{Deserialize, Serialize};

use crate::antipodes::Antipodes;
use crate::error::Error;
use crate::plan::Plan;
use crate::planner::build_manifest;
use crate::row::Row;
use crate::run_directory::{LockFallback, RunDirectory};

const RESULT_FILE: &str = "cubecensus-result";

/// The stored work of a count, and the lock on its run directory if it has one.
///
/// Call [`Self::discard`] once the result is safely stored elsewhere. If the value is dropped
/// instead, the files stay, and the same request returns the result without counting again.
#[derive(Debug)]
#[must_use = "the run directory keeps the result until `discard` is called"]
pub struct Checkpoint {
    directory: Option<RunDirectory>,
    /// Whether the directory is in the user's state directory, rather than named by the request.
    is_default_directory: bool,
    requested_antipode_count: usize,
    is_finished: bool,
}

/// The record `cubecensus-result`: a finished count that has not been delivered.
#[derive(Serialize, Deserialize)]
pub(crate) struct SavedResult<R = Vec<Row>, A = Antipodes> {
    pub(crate) rows: R,
    requested_antipode_count: usize,
    pub(crate) antipodes: A,
}

impl Checkpoint {
    /// Locks the run directory of `plan`, which counts `space`, if the plan has one.
    pub(crate) fn open(plan: &Plan, space: &Space) -> Result<Self, Error> {
        let is_default_directory = plan.request.run_dir.is_none();
        // A stale owner file may have to be removed by hand, so the user must have chosen its
        // directory.
        let lock_fallback = match is_default_directory {
            true => LockFallback::Fail,
            false => LockFallback::OwnerFile,
        };
        let open_directory = |path| {
            let manifest = build_manifest(plan, space);
            RunDirectory::open(path, space.fingerprint(), &manifest, lock_fallback)
        };
        Ok(Self {
            directory: plan.run_dir.as_deref().map(open_directory).transpose()?,
            is_default_directory,
            requested_antipode_count: plan.request.antipodes,
            is_finished: false,
        })
    }

    pub(crate) fn directory(&self) -> Option<&RunDirectory> {
        self.directory.as_ref()
    }

    /// Returns the result of an earlier process that finished this count but did not deliver it.
    ///
    /// A result with another number of antipodes is ignored; the engine's checkpoint still applies.
    pub(crate) fn load_result(&mut self) -> Result<Option<SavedResult>, Error> {
        let Some(directory) = &self.directory else {
            return Ok(None);
        };
        let result = directory
            .load_record::<SavedResult>(RESULT_FILE)?
            .filter(|result| result.requested_antipode_count == self.requested_antipode_count);
        self.is_finished = result.is_some();
        Ok(result)
    }

    /// Marks the count as finished, with a result that is not stored.
    pub(crate) fn mark_finished(&mut self) {
        self.is_finished = true;
    }

    /// Marks the count as finished, and stores its `rows` and `antipodes` until [`Self::discard`].
    pub(crate) fn save_result(&mut self, rows: &[Row], antipodes: &Antipodes) {
        self.is_finished = true;
        if let Some(directory) = &self.directory {
            let result = SavedResult {
                rows,
                requested_antipode_count: self.requested_antipode_count,
                antipodes,
            };
            // The caller must get the result even from a full disk. The engine's checkpoint
            // remains.
            let _ = directory.save_record(RESULT_FILE, &result);
        }
    }

    /// Removes the files of a finished count, so that the same request counts from the start.
    ///
    /// The files of a count that was stopped early stay, for it to resume.
    pub fn discard(self) {
        let Some(directory) = self.directory.filter(|_| self.is_finished) else {
            return;
        };
        let path = directory.path().to_owned();
        directory.remove_count();
        if self.is_default_directory {
            // This fails, as intended, if the directory holds any other file.
            let _ = fs::remove_dir(path);
        }
    }
}
