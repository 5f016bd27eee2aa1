//! Serialised access to the standard streams, which results, diagnostics and progress bars share.

use std::io::{self, Write};
use std::sync::LazyLock;

use indicatif::{MultiProgress, ProgressBar};

use crate::error::{CliError, CliResult};

static PROGRESS_BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// Writes `bytes` to standard output, and flushes it.
pub fn write_stdout(bytes: impl AsRef<[u8]>) -> CliResult {
    let write_and_flush = || {
        let mut stdout = io::stdout().lock();
        stdout.write_all(bytes.as_ref())?;
        stdout.flush()
    };
    PROGRESS_BARS
        .suspend(write_and_flush)
        .map_err(CliError::from_stdout_error)
}

/// Writes `line` and a newline to standard error.
pub fn print_diagnostic(line: &str) {
    // A write error on standard error has no stream to be reported on.
    let _ = PROGRESS_BARS.suspend(|| writeln!(io::stderr(), "{line}"));
}

/// Writes `error` to standard error, after a red prefix for its kind.
pub fn print_error(error: &CliError) {
    let prefix = match error {
        CliError::Closed => return,
        CliError::Check(_) => "CHECK FAILED",
        CliError::Input(_) => "error",
        CliError::Stopped(_) => "stopped",
    };
    let prefix = console::style(prefix).for_stderr().red().bold();
    print_diagnostic(&format!("{prefix}: {error}"));
}

/// Draws `bar` on standard error. The bar is hidden during each write by this module.
pub fn attach_progress_bar(bar: ProgressBar) -> ProgressBar {
    PROGRESS_BARS.add(bar)
}

/// Returns the terminal's width in columns, if standard output is a terminal.
pub fn detect_width() -> Option<usize> {
    let (_, column_count) = console::Term::stdout().size_checked()?;
    Some(column_count.into())
}
