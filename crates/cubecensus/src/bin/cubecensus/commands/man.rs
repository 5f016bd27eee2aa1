//! `man`: manual pages, generated from the help texts.

use std::path::{Path, PathBuf};

use clap_mangen::Man;

use crate::error::CliResult;
use crate::{files, terminal};

/// Print the man page, or write a page for every command
///
/// Examples:
///   cubecensus man | man -l -
///   cubecensus man ~/.local/share/man/man1
#[derive(Debug, clap::Args)]
#[command(verbatim_doc_comment)]
pub struct Args {
    /// The directory to write the pages to
    #[arg(value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    output_directory: Option<PathBuf>,
}

/// Prints the page of `program`, or writes all its pages to the directory in `args`.
pub fn run(args: &Args, program: clap::Command) -> CliResult {
    // The NAME section of a page takes a one-line summary.
    let about = program.get_about().cloned().unwrap_or_default().to_string();
    let summary = about.lines().next().unwrap_or_default();
    let program = program
        .about(summary.trim_end_matches('.').to_owned())
        .long_about(about);
    let Some(directory) = &args.output_directory else {
        return terminal::write_stdout(render_page(&Man::new(program)));
    };
    std::fs::create_dir_all(directory).map_err(files::map_write_error(directory))?;
    let mut program = program.disable_help_subcommand(true);
    program.build();
    write_pages(&program, directory)
}

/// Writes the pages of `command` and its subcommands to `directory`, each atomically.
fn write_pages(command: &clap::Command, directory: &Path) -> CliResult {
    let page = Man::new(command.clone());
    files::write_atomically(&directory.join(page.get_filename()), render_page(&page))?;
    command
        .get_subcommands()
        .try_for_each(|subcommand| write_pages(subcommand, directory))
}

/// Renders `page` as roff.
fn render_page(page: &Man) -> Vec<u8> {
    let mut roff = Vec::new();
    page.render(&mut roff).expect("writing to memory succeeds");
    roff
}
