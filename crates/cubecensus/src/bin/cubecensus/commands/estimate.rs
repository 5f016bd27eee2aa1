//! `estimate`: a row, and the cost of counting it, from a random sample of cosets.

use cubecensus::Plan;
use cubecensus_engine::{Estimate, Sampler};

use crate::args::{CosetArgs, OutputArgs, PuzzleArgs};
use crate::error::CliResult;
use crate::progress::ProgressReporter;
use crate::report::{Cell, Column, Report};
use crate::{method, units};

/// Estimate the positions at a depth, and the cost of counting them, from a sample of cosets
///
/// Examples:
///   cubecensus estimate --depth 14
///   cubecensus estimate --metric ftm --depth 13 --samples 500 --seed 7 --memory 8GB
#[derive(Debug, clap::Args)]
#[command(verbatim_doc_comment)]
pub struct Args {
    /// The depth to estimate
    #[arg(long, value_name = "N")]
    depth: u32,

    /// The number of cosets to count [default: what about ten seconds allow, and at least 16]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(2..))]
    samples: Option<u32>,

    /// The seed of the random choice of cosets
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    #[command(flatten)]
    puzzle: PuzzleArgs,

    #[command(flatten)]
    counting: CosetArgs,

    #[command(flatten)]
    output: OutputArgs,
}

/// Runs the command with `args`.
pub fn run(args: &Args) -> CliResult {
    let loaded = args.puzzle.load_space()?;
    let mut report = args.output.create_report()?;
    let request = args.counting.to_request(args.depth);
    let sample_count = args.samples.map(|count| count as usize);
    let sampler = Sampler::new(
        &loaded.space,
        &request,
        sample_count,
        &ProgressReporter::start(),
    )?;
    let estimate = sampler.estimate(args.seed, &ProgressReporter::start())?;

    loaded.write_heading(&mut report)?;
    write_row(args.depth, &estimate, &mut report)?;
    write_sample(args.seed, &estimate, &mut report)?;
    write_cost(&estimate, sampler.plan(), &mut report)?;
    report.finish()
}

/// Writes `estimate`, of the row at `depth`, to `report`.
fn write_row(depth: u32, estimate: &Estimate, report: &mut Report) -> CliResult {
    let columns = vec![
        Column::numeric("depth"),
        Column::numeric("estimate")
            .with_description("the estimated number of positions at that depth"),
        Column::numeric("low").with_description("the lower end of a 95% confidence interval"),
        Column::numeric("high").with_description("the upper end of that interval"),
    ];
    let values = [
        estimate.positions.round(),
        estimate.low.floor(),
        estimate.high.ceil(),
    ];
    let mut row = vec![Cell::number(depth)];
    row.extend(values.map(|value| Cell::count(format!("{value:.0}"))));
    report.write_table("rows", columns, &[row])
}

/// Writes the size of the sample of `estimate`, and the `seed` that drew it, to `report`.
fn write_sample(seed: u64, estimate: &Estimate, report: &mut Report) -> CliResult {
    let sampled_count = Cell::count(estimate.sampled_coset_count);
    report.write_labelled_field(
        "sampled_cosets",
        "Sampled",
        sampled_count.with_display_text(units::pluralise(estimate.sampled_coset_count, "coset")),
    )?;
    if estimate.partial_coset_count > 0 {
        let text = format!(
            "{} of those, each too large for the memory",
            estimate.partial_coset_count
        );
        let partial_count = Cell::count(estimate.partial_coset_count).with_display_text(text);
        report.write_labelled_field("counted_in_part", "In part", partial_count)?;
    }
    let text = if estimate.sampled_coset_count == estimate.total_coset_count
        && estimate.partial_coset_count == 0
    {
        "no others, so the row is exact".into()
    } else {
        let cosets = units::pluralise(estimate.total_coset_count, "coset");
        format!("{cosets}, which are the independent parts of the count")
    };
    let total_count = Cell::count(estimate.total_coset_count).with_display_text(text);
    report.write_labelled_field("all_cosets", "Out of", total_count)?;
    report.write_field("seed", Cell::text(seed))
}

/// Writes the cost of the whole count, from `estimate` and the count's `plan`, to `report`.
fn write_cost(estimate: &Estimate, plan: &Plan, report: &mut Report) -> CliResult {
    if let Some(nanoseconds) = estimate.nanoseconds_per_key {
        let text = format!("{nanoseconds:.2} ns of one thread for each position generated");
        let speed = Cell::number(format!("{nanoseconds:.2}")).with_display_text(text);
        report.write_labelled_field("nanoseconds_per_key", "Speed", speed)?;
    }
    let core_hours = estimate.core_seconds / 3600.0;
    let decimal_count = (2.0 - core_hours.log10().floor()).clamp(0.0, 9.0) as usize;
    report.write_field(
        "core_hours",
        Cell::number(format!("{core_hours:.decimal_count$}")),
    )?;
    let seconds = estimate.core_seconds / plan.threads as f64;
    let mut note = format!(
        "The whole count would take an estimated {} here ({}) and {} of memory.",
        units::format_duration(seconds),
        method::format_plan(plan),
        units::format_bytes(plan.expected_memory),
    );
    if estimate.table_core_seconds > 0.0 {
        let table_time = units::format_duration(estimate.table_core_seconds / plan.threads as f64);
        note += &format!(" Each shard would spend {table_time} on its table.");
    }
    report.write_note(&note)?;
    let mut run = method::plan_to_json(plan);
    run["estimated_seconds"] = seconds.into();
    report.write_json_field("run", run)
}
