//! Helpers that run the binary and parse its output.

use std::path::Path;
use std::process::{Command, Output};

/// The result of a finished process.
pub struct CommandOutput {
    pub exit_code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for CommandOutput {
    fn from(output: Output) -> Self {
        Self {
            exit_code: output.status.code().expect("no signal ended the process"),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

/// Builds a command that runs the binary with `arguments`, split as by a shell. Its state directory
/// is under the target directory.
pub fn build_command(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cubecensus"));
    command
        .args(shlex::split(arguments).expect("the quotes are balanced"))
        .env("XDG_STATE_HOME", env!("CARGO_TARGET_TMPDIR"))
        .env_remove("CLICOLOR_FORCE");
    command
}

/// Runs the binary with `arguments` in `directory`.
pub fn run_cli_in(directory: &Path, arguments: &str) -> CommandOutput {
    let output = build_command(arguments).current_dir(directory).output();
    output.unwrap().into()
}

/// Runs the binary with `arguments` in an empty directory.
pub fn run_cli(arguments: &str) -> CommandOutput {
    run_cli_with_files(&[], arguments)
}

/// Runs the binary with `arguments` in a new directory that holds `files`, as names and contents.
pub fn run_cli_with_files(files: &[(&str, &str)], arguments: &str) -> CommandOutput {
    let directory = tempfile::tempdir().unwrap();
    for (name, contents) in files {
        std::fs::write(directory.path().join(name), contents).unwrap();
    }
    run_cli_in(directory.path(), arguments)
}

impl CommandOutput {
    /// Asserts exit code 0, and returns standard output.
    #[track_caller]
    pub fn expect_success(self) -> String {
        assert_eq!(self.exit_code, 0, "{}{}", self.stdout, self.stderr);
        self.stdout
    }

    /// Asserts exit code 2 with empty standard output, and returns standard error.
    #[track_caller]
    pub fn expect_input_error(self) -> String {
        assert_eq!(self.exit_code, 2, "{}{}", self.stdout, self.stderr);
        assert_eq!(self.stdout, "", "{}", self.stderr);
        self.stderr
    }

    /// Asserts exit code 0, and parses standard output as JSON.
    #[track_caller]
    pub fn expect_json(self) -> serde_json::Value {
        self.expect_success().parse().unwrap()
    }

    /// Asserts exit code 0, and parses the integer column `key` from CSV on standard output.
    #[track_caller]
    pub fn expect_column(self, key: &str) -> Vec<u128> {
        parse_column(&self.expect_success(), key)
    }
}

/// Parses the integer column `key` of `csv_text`.
#[track_caller]
pub fn parse_column(csv_text: &str, key: &str) -> Vec<u128> {
    let mut reader = csv::Reader::from_reader(csv_text.as_bytes());
    let headers = reader.headers().unwrap();
    let column_index = headers.iter().position(|header| header == key).unwrap();
    reader
        .records()
        .map(|record| record.unwrap()[column_index].parse().unwrap())
        .collect()
}

/// Runs `count` with `arguments`, and returns the positions at each depth.
#[track_caller]
pub fn count_positions(arguments: &str) -> Vec<u128> {
    run_cli(&format!("count {arguments} --format csv")).expect_column("positions")
}
