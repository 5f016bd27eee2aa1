//! Conversions from the libraries' typed errors to [`CliError`](crate::error::CliError).
//!
//! A library message never names a command-line option. Each module here selects the exit code for
//! one area's errors, and appends a hint that names the option which fixes the problem.

mod analysis;
mod planner;
mod puzzle;
mod storage;
mod syllables;
