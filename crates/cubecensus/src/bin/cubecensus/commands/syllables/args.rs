//! The options of `syllables`, and the dispatch to its three modes.

use cubecensus::Depth;
use cubecensus_analysis::Means;

use super::census::{CensusOptions, write_census};
use super::factor::write_factorisation;
use super::show::write_syllable_list;
use crate::args::{MachineArgs, OutputArgs, PlotArgs, PuzzleArgs, parse_depth};
use crate::error::CliResult;

/// Count the syllables, and show how they add up to the positions
///
/// A syllable is a position whose optimal words have no other position in common.
///
/// Examples:
///   cubecensus syllables --depth 6
///   cubecensus syllables --pieces corners --format csv
///   cubecensus syllables --metric ftm --depth 5 --confirm
///   cubecensus syllables --show 6
///   cubecensus syllables --factor "U R U U B L F"
#[derive(Debug, clap::Args)]
#[command(verbatim_doc_comment)]
pub struct Args {
    /// The last depth, or `all` [default: as for `count`]
    #[arg(long, value_name = "N", value_parser = parse_depth)]
    depth: Option<Depth>,

    /// Write only the terms T[n,i] and coefficients a[n,i], so that CSV can hold them
    #[arg(long)]
    terms: bool,

    /// Also follow the six-step definition, and compare the two position by position
    #[arg(long, requires = "depth")]
    confirm: bool,

    /// List the syllables of this length, with their canonical maneuvers
    #[arg(long, value_name = "N", conflicts_with_all = ["terms", "confirm", "plot", "factor"])]
    show: Option<u32>,

    /// Give one position's factorisation and its optimal words
    #[arg(long, value_name = "POSITION", conflicts_with_all = ["terms", "confirm", "plot"])]
    factor: Option<String>,

    #[command(flatten)]
    puzzle: PuzzleArgs,

    #[command(flatten)]
    machine: MachineArgs,

    #[command(flatten)]
    output: OutputArgs,

    #[command(flatten)]
    plot: PlotArgs,
}

/// Runs the mode that `args` selects.
pub fn run(args: &Args) -> CliResult {
    let loaded = args.puzzle.load_space()?;
    let report = args
        .output
        .create_report()?
        .with_file_output(args.plot.is_requested());
    let max_depth = args.depth.map(|depth| depth.number().unwrap_or(u32::MAX));
    let run_mode = |means: Means| match (args.show, &args.factor) {
        (Some(length), _) => write_syllable_list(&loaded, length, means, report),
        (None, Some(text)) => write_factorisation(&loaded, text, max_depth, means, report),
        (None, None) => {
            let options = CensusOptions {
                depth: args.depth.unwrap_or_default(),
                confirmed_depth: max_depth.filter(|_| args.confirm),
                has_terms_only: args.terms,
                plot: &args.plot,
            };
            write_census(&loaded, &options, means, report)
        }
    };
    args.machine.run_with_context(&loaded.space, run_mode)
}
