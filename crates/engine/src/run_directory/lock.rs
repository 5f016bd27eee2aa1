//! Mutual exclusion on a run directory: an advisory `flock`, or owner files where there is none.
//!
//! With owner files, a process creates a file named after its host and process id, and then lists
//! the directory. Of two processes that start together, at least one sees the other's file.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

use super::file_system::retry_transient;
use crate::error::CheckpointError;

pub(super) const LOCK_FILE: &str = "cubecensus-lock";
const OWNER_FILE_PREFIX: &str = "cubecensus-owner-";

/// What to do on a file system without `flock`, such as Lustre mounted with `noflock`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LockFallback {
    /// Use an owner file. After a crash, a process on another host cannot tell that it is stale.
    OwnerFile,
    /// Fail with [`CheckpointError::LockUnsupported`].
    Fail,
}

/// Exclusive use of a run directory, until this value is dropped.
#[derive(Debug)]
pub(super) enum DirectoryLock {
    /// The kernel releases the lock however the process ends.
    Flock {
        _file: File,
    },
    OwnerFile(PathBuf),
}

impl DirectoryLock {
    /// Creates `directory` if necessary and locks it, by `fallback` if it has no `flock`.
    pub(super) fn acquire(
        directory: &Path,
        fallback: LockFallback,
    ) -> Result<Self, CheckpointError> {
        let path = directory.join(LOCK_FILE);
        let unusable = map_directory_error(directory);
        let open_lock_file = || {
            fs::create_dir_all(directory)?;
            // NFS locks only a file that is open for writing, and Windows none that is append-only.
            let mut options = File::options();
            options.read(true).write(true).create(true).truncate(false);
            options.open(&path)
        };
        let file = retry_transient(open_lock_file).map_err(&unusable)?;
        if file.metadata().map_err(&unusable)?.len() > 0 {
            return Err(CheckpointError::FileConflict { path });
        }
        match file.try_lock() {
            // A count that finished meanwhile has unlinked the file, whose lock then excludes
            // nobody.
            Ok(()) if is_linked_at(&file, &path) => Ok(Self::Flock { _file: file }),
            Ok(()) | Err(TryLockError::WouldBlock) => Err(CheckpointError::Locked {
                directory: directory.into(),
            }),
            Err(TryLockError::Error(_)) if fallback == LockFallback::OwnerFile => {
                Self::create_owner_file(directory)
            }
            Err(TryLockError::Error(cause)) => Err(CheckpointError::LockUnsupported {
                directory: directory.into(),
                cause,
            }),
        }
    }

    /// Registers this process in `directory`, and fails if another may still be running there.
    fn create_owner_file(directory: &Path) -> Result<Self, CheckpointError> {
        let unusable = map_directory_error(directory);
        let host_prefix = format!("{OWNER_FILE_PREFIX}{}-", read_host_name());
        let own_name = format!("{host_prefix}{}", std::process::id());
        let own_path = directory.join(&own_name);
        File::create(&own_path).map_err(&unusable)?;
        let lock = Self::OwnerFile(own_path);
        for name in list_file_names(directory).map_err(&unusable)? {
            if !name.starts_with(OWNER_FILE_PREFIX) || name == own_name {
                continue;
            }
            let path = directory.join(&name);
            let local_process_id = name
                .strip_prefix(&host_prefix)
                .and_then(|id| id.parse().ok());
            if local_process_id.is_none_or(is_process_running) {
                return Err(CheckpointError::OwnerFileExists { path });
            }
            let _ = fs::remove_file(path);
        }
        Ok(lock)
    }
}

impl Drop for DirectoryLock {
    fn drop(&mut self) {
        if let Self::OwnerFile(path) = self {
            let _ = fs::remove_file(path);
        }
    }
}

/// Returns this machine's name, or an empty string if it has none.
pub(crate) fn read_host_name() -> String {
    System::host_name().unwrap_or_default()
}

/// Returns the names of the entries of `directory`.
pub(super) fn list_file_names(directory: &Path) -> io::Result<Vec<String>> {
    retry_transient(|| {
        fs::read_dir(directory)?
            .map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()))
            .collect()
    })
}

/// Returns a function that attributes an I/O error to the run directory `directory`.
pub(super) fn map_directory_error(directory: &Path) -> impl Fn(io::Error) -> CheckpointError {
    move |cause| CheckpointError::UnusableDirectory {
        directory: directory.into(),
        cause,
    }
}

/// Whether a process with `process_id` exists on this host. Assumes so if that cannot be
/// determined.
fn is_process_running(process_id: u32) -> bool {
    let Ok(mut system) = System::new() else {
        return true;
    };
    let pid = Pid::from_u32(process_id);
    let processes = ProcessesToUpdate::Some(&[pid]);
    system.refresh_processes_specifics(processes, true, ProcessRefreshKind::nothing());
    system.process(pid).is_some()
}

/// Whether `path` still names the open `file`.
#[cfg(unix)]
fn is_linked_at(file: &File, path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    match (file.metadata(), fs::metadata(path)) {
        (Ok(open), Ok(named)) => open.ino() == named.ino(),
        _ => false,
    }
}

/// Whether `path` still names a file.
#[cfg(not(unix))]
fn is_linked_at(_file: &File, path: &Path) -> bool {
    path.exists()
}

#[cfg(test)]
mod tests {
    use std::assert_matches;

    use super::*;

    #[test]
    fn a_second_lock_fails_until_the_first_is_dropped() {
        let directory = tempfile::tempdir().unwrap();
        let acquire = || DirectoryLock::acquire(directory.path(), LockFallback::Fail);
        let first = acquire().unwrap();
        assert_matches!(acquire(), Err(CheckpointError::Locked { .. }));
        drop(first);
        assert_matches!(acquire(), Ok(DirectoryLock::Flock { .. }));
    }

    #[test]
    #[cfg(unix)]
    fn only_the_owner_file_of_a_terminated_local_process_is_stale() {
        let host = read_host_name();
        let running_id = std::os::unix::process::parent_id();
        let unused_id = i32::MAX;
        for (owner, is_stale) in [
            (format!("{host}-{unused_id}"), true),
            (format!("{host}-{running_id}"), false),
            (format!("{host}-b-{unused_id}"), false),
        ] {
            let directory = tempfile::tempdir().unwrap();
            let name = format!("{OWNER_FILE_PREFIX}{owner}");
            File::create(directory.path().join(&name)).unwrap();
            match DirectoryLock::create_owner_file(directory.path()) {
                Ok(_) => assert!(is_stale, "{owner}"),
                Err(CheckpointError::OwnerFileExists { path }) => assert!(path.ends_with(&name)),
                Err(error) => panic!("{error}"),
            }
            let expected_names = Vec::from_iter((!is_stale).then_some(name));
            assert_eq!(list_file_names(directory.path()).unwrap(), expected_names);
        }
    }
}
