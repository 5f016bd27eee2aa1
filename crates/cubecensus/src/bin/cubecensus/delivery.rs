//! Removal of checkpoints once the result that they protect is durably written.

use std::fs::File;
use std::io;

use cubecensus_engine::{Checkpoint, Plan};

use crate::error::{CliError, CliResult};
use crate::{files, terminal};

/// Discards `checkpoint`, of the count with `plan`, if `output_result` shows that all output was
/// written. Otherwise keeps it, prints where it is, and returns the error.
pub fn release_checkpoint(
    checkpoint: Checkpoint,
    plan: &Plan,
    output_result: CliResult,
) -> CliResult {
    let Some(directory) = &plan.run_dir else {
        return output_result;
    };
    let result = output_result.and_then(|()| sync_stdout().map_err(CliError::from_stdout_error));
    match result {
        Ok(()) => checkpoint.discard(),
        Err(_) => terminal::print_diagnostic(&format!(
            "The checkpoint is kept in {}; the same command continues from it.",
            directory.display()
        )),
    }
    result
}

/// Flushes standard output to the disk, if it is a regular file. A network file system may report a
/// full disk only here, and a crash must not lose both the checkpoint and the output.
fn sync_stdout() -> io::Result<()> {
    #[cfg(unix)]
    let duplicate = std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned()?;
    #[cfg(windows)]
    let duplicate =
        std::os::windows::io::AsHandle::as_handle(&io::stdout()).try_clone_to_owned()?;
    let file = File::from(duplicate);
    if file.metadata().is_ok_and(|metadata| metadata.is_file()) {
        files::sync_file(&file)?;
    }
    Ok(())
}
