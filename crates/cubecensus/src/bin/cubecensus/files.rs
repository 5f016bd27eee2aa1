//! File input, and atomic output by write, sync and rename. Errors name the file.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use crate::error::{CliError, CliResult};

/// Reads the file at `path` as UTF-8, or in the encoding that its byte order mark gives.
pub fn read_text(path: &Path) -> CliResult<String> {
    match fs::read(path) {
        Ok(bytes) => Ok(encoding_rs::UTF_8.decode(&bytes).0.into()),
        Err(error) => Err(CliError::Input(format!(
            "cannot read {}: {error}",
            path.display()
        ))),
    }
}

/// Creates or replaces the file at `path` with `contents`. After an error an old file is intact.
///
/// A replaced file keeps its permissions, and a symbolic link keeps pointing to it.
pub fn write_atomically(path: &Path, contents: impl AsRef<[u8]>) -> CliResult {
    replace_file(path, contents.as_ref()).map_err(map_write_error(path))
}

/// Implements [`write_atomically`] for `path` and `contents`.
fn replace_file(path: &Path, contents: &[u8]) -> io::Result<()> {
    // Opening the old file applies its write protection, which a rename would bypass.
    let mut old_file = match File::options().write(true).open(path) {
        Ok(file) => file,
        Err(error) if error.kind() == ErrorKind::NotFound => {
            return write_and_rename(path, contents, None);
        }
        Err(error) => return Err(error),
    };
    let metadata = old_file.metadata()?;
    if !metadata.is_file() {
        // A device or a named pipe has no contents to preserve, and must not be replaced.
        return old_file.write_all(contents);
    }
    drop(old_file);
    write_and_rename(
        &path.canonicalize()?,
        contents,
        Some(metadata.permissions()),
    )
}

/// Writes `contents` to a temporary file with `permissions`, and renames it to `path`.
fn write_and_rename(
    path: &Path,
    contents: &[u8],
    permissions: Option<fs::Permissions>,
) -> io::Result<()> {
    let path = std::path::absolute(path)?;
    let directory = path.parent().ok_or(ErrorKind::IsADirectory)?;
    // `File::create_new` gives the default permissions; `tempfile`'s own are for the owner only.
    let mut temporary_file = tempfile::Builder::new()
        .prefix(".cubecensus-")
        .make_in(directory, |path| File::create_new(path))?;
    let file = temporary_file.as_file_mut();
    if let Some(permissions) = permissions {
        // File systems without permissions, such as FAT, reject this call.
        let _ = file.set_permissions(permissions);
    }
    file.write_all(contents)?;
    sync_file(file)?;
    temporary_file.persist(path)?;
    Ok(())
}

/// Flushes `file` to the disk, if its file system can. NFS may report a full disk only here.
pub fn sync_file(file: &File) -> io::Result<()> {
    match file.sync_all() {
        Err(error)
            if matches!(
                error.kind(),
                ErrorKind::InvalidInput | ErrorKind::Unsupported
            ) =>
        {
            Ok(())
        }
        result => result,
    }
}

/// Returns the conversion of an error from writing to `path`: an input error if the path is
/// unusable, and a stop for any other cause, such as a full disk.
pub fn map_write_error(path: &Path) -> impl Fn(io::Error) -> CliError {
    move |error| {
        let message = format!("cannot write {}: {error}", path.display());
        match error.kind() {
            ErrorKind::NotFound
            | ErrorKind::PermissionDenied
            | ErrorKind::AlreadyExists
            | ErrorKind::NotADirectory
            | ErrorKind::IsADirectory
            | ErrorKind::ReadOnlyFilesystem
            | ErrorKind::InvalidFilename
            | ErrorKind::InvalidInput => CliError::Input(message),
            _ => CliError::Stopped(message),
        }
    }
}
