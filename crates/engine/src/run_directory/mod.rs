//! Run directories: a lock, a manifest and checksummed records, in the format of
//! `docs/file-formats.md`.

mod directory;
mod file_system;
mod level_log;
mod lock;
mod manifest;
mod record;

pub(crate) use self::directory::RunDirectory;
pub(crate) use self::file_system::sync_file;
pub(crate) use self::level_log::{LevelLog, LogError, LoggedLevels, read_u32};
pub(crate) use self::lock::{LockFallback, read_host_name};
pub(crate) use self::manifest::{MANIFEST_FILE, Manifest};
pub(crate) use self::record::{Record, read_record, read_record_of_space};
