//! `list`: the positions at one depth, all or a sample, written as they are found.
//!
//! The engine runs on its own thread, and sends batches of positions over a bounded channel.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::{panic, thread};

use cubecensus::checks::CensusChecker;
use cubecensus::{Depth, Observer, Request};
use cubecensus_analysis::sampling::{SampleOptions, sample_positions};
use cubecensus_engine::{ListedPosition, Lister, Progress};

use crate::args::{MethodArgs, OutputArgs, PuzzleArgs};
use crate::count_report::print_elapsed_time;
use crate::error::{CliError, CliResult};
use crate::loaded_space::LoadedSpace;
use crate::position_table::PositionTable;
use crate::progress::ProgressReporter;
use crate::report::{Cell, Report};
use crate::{delivery, method, units};

/// The number of rows in a batch, and of batches that wait for a slow reader.
const BATCH_ROW_COUNT: usize = 256;
const CHANNEL_CAPACITY: usize = 16;

/// List the positions at one distance from solved, each as a shortest sequence
///
/// Examples:
///   cubecensus list --depth 2
///   cubecensus list 2x2x2 --metric ftm --depth max --format csv > antipodes.csv
///   cubecensus list --solved f2l --metric ftm --depth 6 --classes
///   cubecensus list --metric ftm --depth 12 --sample 100 --seed 1
#[derive(Debug, clap::Args)]
#[command(verbatim_doc_comment)]
pub struct Args {
    /// The distance, or `max` for the antipodes: the most distant positions of the whole space
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = parse_list_depth)]
    depth: Depth,

    /// List at most K positions [default: all of them]
    #[arg(long, value_name = "K")]
    limit: Option<usize>,

    /// List one position of each symmetry class, with the size of its class
    #[arg(long)]
    classes: bool,

    /// List K independent, exactly uniform draws from that distance
    #[arg(long, value_name = "K", conflicts_with_all = ["classes", "run_dir"])]
    sample: Option<usize>,

    /// The seed of the sample, which gives the same output on any machine [default: random]
    #[arg(long, value_name = "S", requires = "sample")]
    seed: Option<u64>,

    #[command(flatten)]
    puzzle: PuzzleArgs,

    /// Keep checkpoints here; the same command resumes [default: as for `count`]
    #[arg(long, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    #[arg(help_heading = "Running")]
    run_dir: Option<PathBuf>,

    /// Keep no checkpoints, however long the count
    #[arg(long, conflicts_with = "run_dir", help_heading = "Running")]
    no_checkpoint: bool,

    #[command(flatten)]
    method: MethodArgs,

    #[command(flatten)]
    output: OutputArgs,
}

/// Parses `text` as a depth, with `max` for the whole space.
fn parse_list_depth(text: &str) -> Result<Depth, &'static str> {
    if text.eq_ignore_ascii_case("max") {
        return Ok(Depth::All);
    }
    text.parse()
        .map(Depth::To)
        .map_err(|_| "expected a whole number, such as 3, or `max`")
}

/// Lists the positions, or the sample, that `args` describe.
pub fn run(args: &Args) -> CliResult {
    let loaded_space = args.puzzle.load_space_with_sets()?;
    let request = Request {
        depth: args.depth,
        classes: args.classes,
        run_dir: args.run_dir.clone(),
        no_checkpoint: args.no_checkpoint,
        ..args.method.to_request()
    };
    let report = args.output.create_report()?;
    match args.sample {
        Some(sample_count) => list_sample(args, sample_count, &loaded_space, &request, report),
        None => list_row(args, &loaded_space, &request, report),
    }
}

/// Writes the row of `loaded_space` that `request` and `args` select to `report`, and checks the
/// rows up to it.
fn list_row(
    args: &Args,
    loaded_space: &LoadedSpace,
    request: &Request,
    mut report: Report,
) -> CliResult {
    let space = &loaded_space.space;
    let lister = Lister::new(space, request)?;
    method::print_checkpoint_note(lister.plan());
    let table = loaded_space.find_published_table();
    let checker = CensusChecker::with_table(space, lister.plan().depth, table)?;
    let run_lister = |observer: &dyn Observer, visit: Visit<'_>| Ok(lister.run(observer, visit)?);
    let (listed_count, (census, checkpoint)) =
        match stream_positions(args, loaded_space, &mut report, run_lister) {
            (result, Ok(outcome)) => (result, outcome),
            (_, Err(error)) => return report.finish().and(Err(error)),
        };
    if let Err(failures) = checker.check_census(&census) {
        checkpoint.discard();
        return Err(failures.into());
    }
    let depth = request.depth.number().unwrap_or_else(|| census.max_depth());
    let row = census.rows.get(depth as usize);
    let position_count = row.map_or(0, |row| row.positions);
    let mut total = units::pluralise(position_count, "position");
    if args.classes {
        let class_count = row.and_then(|row| row.classes_sym).unwrap_or(0);
        total = format!("{} classes of {total}", units::group_digits(class_count));
    }
    let result = listed_count.and_then(|listed_count| {
        CliError::check_not_stopped(&census.ending)?;
        report.write_json_field("depth", depth.into())?;
        report.write_json_field("total", position_count.to_string().into())?;
        let summary = format!(
            "{} of {total} at depth {depth}",
            units::group_digits(listed_count)
        );
        report.write_field(
            "listed",
            Cell::count(listed_count).with_display_text(summary),
        )
    });
    delivery::release_checkpoint(checkpoint, &census.plan, result.and(report.finish()))?;
    print_elapsed_time(&census.plan);
    Ok(())
}

/// Writes `sample_count` draws from the row of `loaded_space` that `request` and `args` select to
/// `report`.
fn list_sample(
    args: &Args,
    sample_count: usize,
    loaded_space: &LoadedSpace,
    request: &Request,
    mut report: Report,
) -> CliResult {
    let seed = args.seed.unwrap_or_else(|| fastrand::u32(..).into());
    let options = SampleOptions { sample_count, seed };
    let run_sampler = |observer: &dyn Observer, visit: Visit<'_>| {
        Ok(sample_positions(
            &loaded_space.space,
            request,
            options,
            observer,
            visit,
        )?)
    };
    let (listed_count, depth) = stream_positions(args, loaded_space, &mut report, run_sampler);
    let write_summary = || {
        let (listed_count, depth) = (listed_count?, depth?);
        report.write_json_field("depth", depth.into())?;
        report.write_field("seed", Cell::count(seed).with_display_text(seed))?;
        let draws = units::pluralise(listed_count, "uniform draw");
        let summary = format!("{draws} from the positions at depth {depth}");
        report.write_field(
            "listed",
            Cell::count(listed_count).with_display_text(summary),
        )
    };
    write_summary().and(report.finish())
}

/// Receives each position, and breaks once no more are needed.
type Visit<'a> = &'a mut (dyn FnMut(ListedPosition) -> ControlFlow<()> + Send);

/// Writes the heading of `loaded_space` to `report`, and then the positions that `produce` finds,
/// as `args` specify. Returns their number or the output's error, and the result of `produce`.
fn stream_positions<T: Send>(
    args: &Args,
    loaded_space: &LoadedSpace,
    report: &mut Report,
    produce: impl FnOnce(&dyn Observer, Visit<'_>) -> CliResult<T> + Send,
) -> (CliResult<usize>, CliResult<T>) {
    let table = match PositionTable::new(loaded_space).with_facelets() {
        Ok(table) => table.with_class_sizes(args.classes),
        Err(error) => return (Ok(0), Err(error)),
    };
    let observer = CancellableReporter {
        reporter: ProgressReporter::start(),
        is_cancelled: AtomicBool::new(false),
    };
    let (sender, receiver) = mpsc::sync_channel(CHANNEL_CAPACITY);
    let run_producer = || {
        let sender = sender;
        let mut remaining_count = args.limit.unwrap_or(usize::MAX);
        let mut batch = Vec::new();
        let result = produce(&observer, &mut |position| {
            if remaining_count > 0 {
                remaining_count -= 1;
                batch.push(position);
            }
            let is_closed =
                batch.len() == BATCH_ROW_COUNT && sender.send(std::mem::take(&mut batch)).is_err();
            match is_closed || remaining_count == 0 {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            }
        });
        // If the receiver is gone, the writer already has its error.
        let _ = sender.send(batch);
        result
    };
    thread::scope(|scope| {
        let producer = match thread::Builder::new().spawn_scoped(scope, run_producer) {
            Ok(producer) => producer,
            Err(error) => {
                return (
                    Ok(0),
                    Err(CliError::Stopped(format!("cannot start a thread: {error}"))),
                );
            }
        };
        let mut listed_count = 0;
        let rows = receiver
            .into_iter()
            .flatten()
            .inspect(|_| listed_count += 1)
            .map(|position| table.format_row(&position));
        let result = (loaded_space.write_heading(report))
            .and_then(|()| match args.classes {
                true => loaded_space.write_symmetries(report),
                false => Ok(()),
            })
            .and_then(|()| report.stream_table("positions", table.list_columns(), rows.map(Ok)));
        observer
            .is_cancelled
            .store(result.is_err(), Ordering::Relaxed);
        let outcome = producer
            .join()
            .unwrap_or_else(|payload| panic::resume_unwind(payload));
        (result.map(|()| listed_count), outcome)
    })
}

/// Shows progress, and cancels the work once its rows cannot be written.
struct CancellableReporter {
    reporter: ProgressReporter,
    is_cancelled: AtomicBool,
}

impl Observer for CancellableReporter {
    fn progress(&self, progress: Progress) {
        self.reporter.progress(progress);
    }

    fn should_stop(&self) -> bool {
        self.reporter.should_stop() || self.is_cancelled.load(Ordering::Relaxed)
    }
}
