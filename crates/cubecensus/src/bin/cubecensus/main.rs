//! The `cubecensus` command: parses the arguments, calls the libraries and prints the result.

mod args;
mod clock;
mod commands;
mod count_report;
mod delivery;
mod error;
mod files;
mod given;
mod hints;
mod input;
mod input_table;
mod loaded_space;
mod memory_guard;
mod method;
mod net;
mod plot;
mod position_table;
mod progress;
mod puzzle_source;
mod report;
mod signals;
mod space_spec;
mod statistics_columns;
mod terminal;
mod units;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};

const ABOUT: &str = "\
Counts, exactly, how many positions of Rubik's cube lie n moves from solved.

Examples:
  cubecensus count --metric qtm --depth 12
  cubecensus count --metric ftm --moves U,R
  cubecensus count 2x2x2 --classes --format csv
  cubecensus info 4x4x4 --depth 8
  cubecensus verify";

const EXIT_CODES: &str = "\
Exit codes:
  0  success
  1  a check failed
  2  invalid input, or an infeasible request
  3  stopped early, or the result could not be written; only finished rows were printed";

#[derive(Debug, Parser)]
#[command(version, about = ABOUT, after_long_help = EXIT_CODES, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    clock::start();
    let matches = Cli::command().get_matches();
    let command = Cli::from_arg_matches(&matches)
        .unwrap_or_else(|error| error.exit())
        .command;
    if let Some(limit_bytes) = args::find_memory_limit(&matches) {
        memory_guard::arm(limit_bytes);
    }
    signals::install_handlers();
    match command.run(Cli::command) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::print_error(&error);
            error.exit_code().into()
        }
    }
}
