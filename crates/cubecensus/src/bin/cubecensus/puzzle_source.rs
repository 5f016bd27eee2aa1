//! Resolves the puzzle argument: a built-in name, a file, or `-` for standard input.

use std::io::{self, IsTerminal};
use std::sync::OnceLock;

use cubecensus::Puzzle;
use cubecensus::puzzle::Error;

use crate::error::CliResult;
use crate::terminal;

/// The puzzle argument that selects standard input.
pub const STDIN_ARGUMENT: &str = "-";
/// The file name of a definition on standard input. It has no extension, so the text determines the
/// format.
pub const STDIN_FILE_NAME: &str = "stdin";

static STDIN_DEFINITION: OnceLock<Result<String, Error>> = OnceLock::new();

/// Loads the puzzle that `argument` names.
pub fn load_puzzle(argument: &str) -> CliResult<Puzzle> {
    Ok(match argument {
        STDIN_ARGUMENT => Puzzle::parse(STDIN_FILE_NAME, read_stdin_definition()?)?,
        _ => cubecensus::load(argument)?,
    })
}

/// Returns the text of standard input, which only the first call reads.
pub fn read_stdin_definition() -> CliResult<&'static str> {
    let result = STDIN_DEFINITION.get_or_init(|| {
        if io::stdin().is_terminal() {
            terminal::print_diagnostic("Reading the definition from standard input.");
        }
        Puzzle::read_definition_text(STDIN_FILE_NAME, io::stdin())
    });
    Ok(result.as_deref().map_err(Error::clone)?)
}

/// Whether a definition has consumed standard input.
pub fn is_stdin_consumed() -> bool {
    STDIN_DEFINITION.get().is_some()
}
