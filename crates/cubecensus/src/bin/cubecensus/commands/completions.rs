//! `completions`: a shell completion script, generated from the argument definitions.

use crate::error::CliResult;
use crate::terminal;

/// Print a shell's completion script
///
/// Examples:
///   cubecensus completions bash > ~/.local/share/bash-completion/completions/cubecensus
///   cubecensus completions fish > ~/.config/fish/completions/cubecensus.fish
#[derive(Debug, clap::Args)]
#[command(verbatim_doc_comment)]
pub struct Args {
    /// The shell
    shell: clap_complete::Shell,
}

/// Prints the completions of `program` for the shell in `args`.
pub fn run(args: &Args, mut program: clap::Command) -> CliResult {
    let program_name = env!("CARGO_BIN_NAME");
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut program, program_name, &mut script);
    terminal::write_stdout(script)
}
