//! Atomic file replacement (write, `fsync`, rename) that tolerates network file systems.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

/// The delay before each repetition of an operation that failed with a transient error.
const RETRY_DELAYS: [Duration; 3] = [
    Duration::from_millis(10),
    Duration::from_millis(100),
    Duration::from_secs(1),
];

/// Waits until `file` is on the disk, unless its file system does not implement `fsync`.
pub(crate) fn sync_file(file: &File) -> io::Result<()> {
    match file.sync_all() {
        // EINVAL, or EOPNOTSUPP and ENOSYS: SMB, 9p and many FUSE file systems.
        Err(cause)
            if matches!(
                cause.kind(),
                ErrorKind::InvalidInput | ErrorKind::Unsupported
            ) =>
        {
            Ok(())
        }
        result => result,
    }
}

/// Replaces the file at `path` by `contents`. After a crash it has the old or the new contents.
pub(super) fn replace_file(path: &Path, contents: &[u8]) -> io::Result<()> {
    let temporary_path = build_temporary_path(path);
    let write_and_rename = || {
        let mut file = File::create(&temporary_path)?;
        file.write_all(contents)?;
        // NFS reports a full disk or quota here rather than in `write`.
        sync_file(&file)?;
        drop(file);
        fs::rename(&temporary_path, path)?;
        // The bitset engine overwrites files that the old record refers to, so the rename must be
        // durable before this function returns.
        sync_parent_directory(path)
    };
    // An NFS server that receives a rename twice answers the second with ENOENT.
    let is_retryable =
        |cause: &io::Error| is_transient(cause) || cause.kind() == ErrorKind::NotFound;
    retry(write_and_rename, is_retryable).inspect_err(|_| {
        let _ = fs::remove_file(&temporary_path);
    })
}

/// Returns the path to which [`replace_file`] writes before it renames the file to `path`.
pub(super) fn build_temporary_path(path: &Path) -> PathBuf {
    path.with_added_extension("new")
}

/// Runs `operation`, and repeats it a few times if it fails with a transient network error.
pub(super) fn retry_transient<T>(operation: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    retry(operation, is_transient)
}

/// Runs `operation`, and repeats it after each of [`RETRY_DELAYS`] while `is_retryable` holds.
fn retry<T>(
    mut operation: impl FnMut() -> io::Result<T>,
    is_retryable: impl Fn(&io::Error) -> bool,
) -> io::Result<T> {
    for delay in RETRY_DELAYS {
        match operation() {
            Err(cause) if is_retryable(&cause) => thread::sleep(delay),
            result => return result,
        }
    }
    operation()
}

/// Whether `cause` is what NFS or Lustre report after a server restart or a client eviction.
fn is_transient(cause: &io::Error) -> bool {
    matches!(
        cause.kind(),
        ErrorKind::StaleNetworkFileHandle
            | ErrorKind::Interrupted
            | ErrorKind::TimedOut
            | ErrorKind::WouldBlock
    )
}

/// Makes the directory entry of `path` durable, where the platform and the file system allow it.
fn sync_parent_directory(path: &Path) -> io::Result<()> {
    match File::open(path.with_file_name(".")) {
        // Windows cannot open a directory as a file.
        Err(cause) if cause.kind() == ErrorKind::PermissionDenied => Ok(()),
        directory => sync_file(&directory?),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the result of an operation that fails once with `kind`, and its number of attempts.
    fn fail_once(kind: ErrorKind) -> (Result<(), ErrorKind>, usize) {
        let mut attempt_count = 0;
        let result = retry_transient(|| {
            attempt_count += 1;
            match attempt_count {
                1 => Err(kind.into()),
                _ => Ok(()),
            }
        });
        (result.map_err(|cause| cause.kind()), attempt_count)
    }

    #[test]
    fn only_transient_errors_are_retried() {
        assert_eq!(fail_once(ErrorKind::StaleNetworkFileHandle), (Ok(()), 2));
        assert_eq!(
            fail_once(ErrorKind::StorageFull),
            (Err(ErrorKind::StorageFull), 1)
        );
    }
}
