//! The options of the `slurm` command.

use std::path::PathBuf;

use super::job_options::JobArgs;
use crate::args::{CosetArgs, PuzzleArgs};
use crate::report::Format;

/// Write the Slurm scripts for a count in shards: a job array, and a merge that waits for it
///
/// --threads and --memory are those of each task. Without --threads a task takes a whole node.
/// With --threads alone it requests the memory that the count needs.
///
/// Examples:
///   cubecensus slurm --depth 16 --shards 20 --run-dir 16q --threads 32 --memory 64GB
///   cubecensus slurm --metric ftm --depth 15 --shards 200 --run-dir 15f --time 4:00:00 --submit
#[derive(Debug, clap::Args)]
#[command(verbatim_doc_comment)]
pub struct Args {
    /// The last depth
    #[arg(long, value_name = "N")]
    pub(super) depth: u32,

    /// The number of shards, each of which is one task
    #[arg(long = "shards", value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub(super) shard_count: u32,

    /// The directory for the scripts, shards, logs and result, on storage that all nodes share
    #[arg(long, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    pub(super) run_dir: PathBuf,

    /// Submit the jobs too
    #[arg(long)]
    pub(super) submit: bool,

    #[command(flatten)]
    pub(super) puzzle: PuzzleArgs,

    #[command(flatten)]
    pub(super) job: JobArgs,

    /// Have the merge recount K random blocks of cosets
    #[arg(long, value_name = "K", help_heading = "Running")]
    pub(super) recheck: Option<usize>,

    #[command(flatten)]
    pub(super) counting: CosetArgs,

    /// The format of the merged result
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    #[arg(help_heading = "Output")]
    pub(super) format: Format,
}
