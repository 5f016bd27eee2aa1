//! `merge`: prints the table that the finished shards of a count add up to.

use std::path::PathBuf;

use cubecensus::Space;
use cubecensus_engine::ShardSet;
use itertools::Itertools;
use serde_json::json;

use crate::args::{MachineArgs, OutputArgs, PlotArgs};
use crate::count_report::CountReport;
use crate::error::{CliError, CliResult};
use crate::progress::ProgressReporter;
use crate::report::{Cell, Report};
use crate::space_spec::SpaceSpec;
use crate::{method, terminal, units};

/// Add up the finished shards of a count
///
/// Examples:
///   cubecensus merge run/0 run/1 run/2
///   cubecensus merge run --recheck 20 --format csv
#[derive(Debug, clap::Args)]
#[command(verbatim_doc_comment)]
pub struct Args {
    /// The shards' run directories, or a directory that contains them
    #[arg(required = true, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    directories: Vec<PathBuf>,

    /// First recount K random blocks of cosets, by another table depth and back end, to detect a
    /// faulty machine
    #[arg(long, value_name = "K", default_value_t = 0)]
    recheck: usize,

    /// The seed that selects the recounted blocks [default: random]
    #[arg(long, value_name = "N", requires = "recheck")]
    seed: Option<u64>,

    #[command(flatten)]
    machine: MachineArgs,

    #[command(flatten)]
    output: OutputArgs,

    #[command(flatten)]
    plot: PlotArgs,
}

/// Runs the command with `args`.
pub fn run(args: &Args) -> CliResult {
    let report = args
        .output
        .create_report()?
        .with_file_output(args.plot.is_requested());
    let shards = ShardSet::read(&args.directories)?;
    let Ok(space_spec) = serde_json::from_value::<SpaceSpec>(shards.read_space_spec()?) else {
        return Err(CliError::Input(
            "these shards were counted through the library; merge them through it too".into(),
        ));
    };
    let loaded_space = space_spec.load_space(shards.fingerprint())?;
    // The recheck comes first, because it can name the shard that makes the sum fail its checks.
    let recheck_verdict = (args.recheck > 0)
        .then(|| recheck_shards(args, &shards, &loaded_space.space))
        .transpose()?;
    let (rows, ending) = shards.merge_rows(&loaded_space.space)?;

    let statistics = shards.merge_statistics(&loaded_space.space, &rows)?;
    let mut count_report = CountReport::begin(
        report,
        &loaded_space,
        shards.counts_classes(),
        shards.depth(),
        &statistics,
        shards.statistics().branching,
    )?;
    let write_result = || {
        rows.iter()
            .try_for_each(|row| count_report.write_row(row))?;
        count_report.write_summary(&ending)?;
        if let Some(verdict) = recheck_verdict {
            count_report.report.write_field("rechecked", verdict)?;
        }
        write_run_details(&mut count_report.report, &shards)?;
        args.plot.save_chart(|| count_report.build_chart())
    };
    let outcome = write_result();
    count_report.finish(outcome)
}

/// Recounts the sample of `shards` of `space` that `args` ask for, and returns the verdict.
fn recheck_shards(args: &Args, shards: &ShardSet, space: &Space) -> CliResult<Cell> {
    let seed = args.seed.unwrap_or_else(|| fastrand::u32(..).into());
    terminal::print_diagnostic(&format!("Recounting with --seed {seed}."));
    let resources = args.machine.to_request();
    let recheck = shards.recheck(
        space,
        &resources,
        args.recheck,
        seed,
        &ProgressReporter::start(),
    )?;
    if !recheck.by_another_backend {
        terminal::print_diagnostic(&format!(
            "Some of these blocks were first counted by {} too.",
            recheck.plan.backend
        ));
    }
    let verdict = format!(
        "{} of {} agree ({})",
        units::group_digits(recheck.rechecked_block_count),
        units::pluralise(recheck.block_count, "block"),
        method::format_plan(&recheck.plan)
    );
    Ok(Cell::verdict(true, verdict))
}

/// Writes how `shards` were counted: a line on standard error, and the JSON key `run` of `report`.
fn write_run_details(report: &mut Report, shards: &ShardSet) -> CliResult {
    let thread_seconds: f64 = shards
        .iter_processes()
        .map(|process| process.elapsed_seconds * process.thread_count as f64)
        .sum();
    let host_count = shards
        .iter_processes()
        .unique_by(|process| &process.host)
        .count();
    terminal::print_diagnostic(&format!(
        "Merged {}, counted on {} in {} of thread time.",
        units::pluralise(shards.shard_count(), "shard"),
        units::pluralise(host_count, "machine"),
        units::format_duration(thread_seconds)
    ));
    let details = json!({
        "engine": shards.engine(),
        "shards": shards.shard_count(),
        "thread_seconds": thread_seconds,
        "processes": shards.iter_processes().collect_vec(),
    });
    report.write_json_field("run", details)
}
