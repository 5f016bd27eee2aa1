//! `count`: the table of positions at each distance, written row by row.
//!
//! The engine runs on its own thread and sends rows over a channel, so a slow reader of standard
//! output never blocks it. The checkpoint is removed only after all output has been written.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::{panic, thread};

use cubecensus::{Census, Ending, Observer, Plan, Request, Row};
use cubecensus_engine::{Error, PlanError, Progress, RowStatistics, Shard};

use crate::args::{CountingArgs, OutputArgs, PlotArgs, PuzzleArgs};
use crate::count_report::{CountReport, print_elapsed_time};
use crate::error::{CliError, CliResult};
use crate::loaded_space::LoadedSpace;
use crate::position_table::PositionTable;
use crate::progress::ProgressReporter;
use crate::report::{Format, Report};
use crate::space_spec::load_space_to_resume;
use crate::{clock, delivery, method, terminal, units};

/// Count the positions at each distance from solved
///
/// Examples:
///   cubecensus count --metric qtm --depth 12
///   cubecensus count 2x2x2 --metric ftm --classes --antipodes 3
///   cubecensus count --metric ftm --pieces DF,DR,DB,DL --format csv
///   cubecensus count --metric ftm --solved f2l --depth 12 --stats branching
///   cubecensus count --moves "R L', U D', F B'" --plot slice.svg
#[derive(Debug, clap::Args)]
#[command(verbatim_doc_comment)]
pub struct Args {
    /// List up to N positions of the last row, each as a shortest sequence
    #[arg(long, value_name = "N")]
    antipodes: Option<usize>,

    #[command(flatten)]
    puzzle: PuzzleArgs,

    #[command(flatten)]
    counting: CountingArgs,

    /// Count only shard I of N, numbered from 0, for `merge` to add up; needs --depth and --run-dir
    #[arg(long, value_name = "I/N", value_parser = super::shard::parse_shard)]
    #[arg(conflicts_with = "plot", help_heading = "Running")]
    shard: Option<Shard>,

    #[command(flatten)]
    output: OutputArgs,

    #[command(flatten)]
    plot: PlotArgs,
}

/// Plans and runs the count that `args` describe.
pub fn run(args: &Args) -> CliResult {
    let request = Request {
        antipodes: args.antipodes.unwrap_or(0),
        shard: args.shard,
        ..args.counting.to_request()
    };
    let loaded_space = load_space_to_resume(&args.puzzle, &request)?;
    let report = args.output.create_report()?;
    if let Some(shard) = args.shard {
        loaded_space.print_notes();
        return super::shard::run(&args.puzzle, &loaded_space, &request, shard);
    }
    if request.antipodes > 0 && loaded_space.space.has_sets() {
        return Err(Error::from(PlanError::AntipodesOfSets).into());
    }
    let plan = Plan::new(&loaded_space.space, &request)?;
    method::print_checkpoint_note(&plan);
    let report = report.with_file_output(args.plot.is_requested());
    match request.statistics.needs_positions() {
        true => run_plan_with_statistics(args, &loaded_space, &plan, report),
        false => run_plan(args, &loaded_space, &plan, report),
    }
}

/// Runs `plan` on `loaded_space` as [`run_plan`] does for `args` and `report`, but writes the rows
/// at the end, because their statistics determine the columns.
fn run_plan_with_statistics(
    args: &Args,
    loaded_space: &LoadedSpace,
    plan: &Plan,
    report: Report,
) -> CliResult {
    let (census, checkpoint) =
        plan.run_keeping_checkpoint(&loaded_space.space, &ProgressReporter::start())?;
    let mut count_report = begin_count_report(report, loaded_space, plan, &census.statistics)?;
    let result = (census.rows.iter())
        .try_for_each(|row| count_report.write_row(row))
        .and_then(|()| write_results(args, loaded_space, &census, &mut count_report));
    count_report.finish_with(result, |result| {
        delivery::release_checkpoint(checkpoint, &census.plan, result)
    })
}

/// Starts the table of `plan` on `loaded_space` in `report`, with the columns of `statistics`.
fn begin_count_report<'a>(
    report: Report,
    loaded_space: &'a LoadedSpace,
    plan: &Plan,
    statistics: &[RowStatistics],
) -> CliResult<CountReport<'a>> {
    let request = &plan.request;
    CountReport::begin(
        report,
        loaded_space,
        request.classes,
        plan.depth,
        statistics,
        request.statistics.branching,
    )
}

/// Runs `plan` on `loaded_space`, and writes the results that `args` request to `report`.
fn run_plan(args: &Args, loaded_space: &LoadedSpace, plan: &Plan, report: Report) -> CliResult {
    let (row_sender, row_receiver) = mpsc::channel();
    let is_cancelled = AtomicBool::new(false);
    let cancel = |_: &CliError| is_cancelled.store(true, Ordering::Relaxed);
    let observer = ChannelObserver {
        progress_reporter: ProgressReporter::start(),
        row_sender,
        is_cancelled: &is_cancelled,
    };
    let run_engine = move || plan.run_keeping_checkpoint(&loaded_space.space, &observer);
    let begin_report = || begin_count_report(report, loaded_space, plan, &[]);
    thread::scope(|scope| {
        let start_engine = || {
            let builder = thread::Builder::new();
            builder
                .spawn_scoped(scope, run_engine)
                .map_err(|error| CliError::Stopped(format!("cannot start a thread: {error}")))
        };
        // Preparing the checks takes milliseconds. It overlaps the count unless `--threads` is 1.
        let (mut count_report, engine) = if plan.threads == 1 {
            (begin_report()?, start_engine()?)
        } else {
            let engine = start_engine()?;
            (begin_report().inspect_err(cancel)?, engine)
        };
        let rows_result = (row_receiver.iter())
            .try_for_each(|row| count_report.write_row(&row))
            .inspect_err(cancel);
        match engine
            .join()
            .unwrap_or_else(|payload| panic::resume_unwind(payload))
        {
            Ok((census, checkpoint)) => {
                let result = rows_result
                    .and_then(|()| write_results(args, loaded_space, &census, &mut count_report));
                count_report.finish_with(result, |result| {
                    delivery::release_checkpoint(checkpoint, &census.plan, result)
                })
            }
            Err(error) => {
                let error = CliError::from(error);
                // The engine's error takes precedence over an output error.
                let _ = count_report.write_failure(&error);
                count_report.finish(Err(error))
            }
        }
    })
}

/// Sends rows to the writing thread, and cancels the count once they cannot be written.
struct ChannelObserver<'a> {
    progress_reporter: ProgressReporter,
    row_sender: mpsc::Sender<Row>,
    is_cancelled: &'a AtomicBool,
}

impl Observer for ChannelObserver<'_> {
    fn row(&self, row: &Row) {
        self.row_sender
            .send(*row)
            .expect("the receiver outlives the engine");
    }

    fn progress(&self, progress: Progress) {
        self.progress_reporter.progress(progress);
    }

    fn should_stop(&self) -> bool {
        self.progress_reporter.should_stop() || self.is_cancelled.load(Ordering::Relaxed)
    }
}

/// Writes what follows the rows of `census` to `count_report`: the summary, the antipodes in
/// `loaded_space` and the run's details. Saves the plot that `args` request.
fn write_results(
    args: &Args,
    loaded_space: &LoadedSpace,
    census: &Census,
    count_report: &mut CountReport,
) -> CliResult {
    // Neither output is skipped because the other fails.
    let plot_result = args.plot.save_chart(|| count_report.build_chart());
    count_report.write_summary(&census.ending)?;
    let report = &mut count_report.report;
    if !census.antipodes.is_empty() {
        PositionTable::new(loaded_space).write_antipodes(report, "antipodes", &census.antipodes)?;
        if matches!(args.output.format, Format::Csv | Format::Bfile) {
            report.write_note(&format!(
                "Standard output has only the counts. To save the antipodes as CSV, run \
                 `cubecensus list --depth {} --limit {} --format csv` on the same space.",
                census.antipodes.depth(),
                census.antipodes.len()
            ))?;
        }
    }
    write_run_details(census, report)?;
    plot_result?;
    CliError::check_not_stopped(&census.ending)
}

/// Prints the time and the plan of `census` on standard error, and writes them to a JSON `report`.
/// They vary between runs, so the other formats omit them from standard output.
fn write_run_details(census: &Census, report: &mut Report) -> CliResult {
    let plan = &census.plan;
    print_elapsed_time(plan);
    if census.ending == Ending::DepthReached
        && let Some(depth) = plan.depth
        && let Some(next_depth_seconds) = plan.next_depth_seconds
    {
        terminal::print_diagnostic(&format!(
            "`--depth {}` would take an estimated {}.",
            depth + 1,
            units::format_duration(next_depth_seconds)
        ));
    }
    let mut details = method::plan_to_json(plan);
    details["seconds"] = clock::elapsed_seconds().into();
    report.write_json_field("run", details)
}
