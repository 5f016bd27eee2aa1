//! `walk`: the total variation distance between a random scramble and uniform, after each step.

use cubecensus_analysis::Means;
use cubecensus_analysis::walk::{RandomWalk, compute_lower_bounds};

use crate::args::{MachineArgs, OutputArgs, PlotArgs, PuzzleArgs};
use crate::error::CliResult;
use crate::loaded_space::LoadedSpace;
use crate::plot::{Chart, Series, YScale};
use crate::report::{Cell, Column, Report};
use crate::units::group_digits;

/// The maximum value of `--steps`.
const MAX_STEP_COUNT: i64 = 1_000_000;
/// The peak memory of one point of a plot, as numbers and as SVG.
const PLOT_BYTES_PER_STEP: u64 = 128;

/// Measure how far a random scramble is from uniform after each step
///
/// Each step is one of the moves, all equally likely. The measure is the total variation distance.
///
/// Examples:
///   cubecensus walk 2x2x2 --metric ftm --steps 30
///   cubecensus walk --pieces corners --lazy --plot mixing.svg
///   cubecensus walk --metric ftm --steps 25
#[derive(Debug, clap::Args)]
#[command(verbatim_doc_comment)]
pub struct Args {
    /// The number of steps
    #[arg(long, value_name = "N", default_value_t = 40)]
    #[arg(value_parser = clap::value_parser!(u32).range(..=MAX_STEP_COUNT))]
    steps: u32,

    /// Make no move at a step with probability 1/2, or with the probability given, as in --lazy=0.1
    #[arg(long, value_name = "PROBABILITY", num_args = 0..=1)]
    #[arg(require_equals = true, default_missing_value = "0.5")]
    lazy: Option<f64>,

    #[command(flatten)]
    puzzle: PuzzleArgs,

    #[command(flatten)]
    machine: MachineArgs,

    #[command(flatten)]
    output: OutputArgs,

    #[command(flatten)]
    plot: PlotArgs,
}

impl Args {
    /// Returns the probability that a step makes no move.
    fn laziness(&self) -> f64 {
        self.lazy.unwrap_or(0.0)
    }
}

/// Runs the command with `args`.
pub fn run(args: &Args) -> CliResult {
    let loaded = args.puzzle.load_space()?;
    let has_plot = args.plot.is_requested();
    let mut report = args.output.create_report()?.with_file_output(has_plot);
    let series = args.machine.run_with_context(&loaded.space, |means| {
        let plot_bytes = u64::from(has_plot) * u64::from(args.steps) * PLOT_BYTES_PER_STEP;
        let means = means.reserve_memory("the plot", plot_bytes)?;
        if RandomWalk::is_supported(&loaded.space) {
            write_exact_distances(args, &loaded, means, &mut report)
        } else {
            write_lower_bounds(args, &loaded, means, &mut report)
        }
    })?;
    args.plot.save_chart(|| Chart {
        title: loaded.format_title(),
        x_label: "steps",
        y_label: "total variation distance",
        y_scale: YScale::LinearFromZero,
        series: vec![series],
    })?;
    report.finish()
}

/// Writes the exact distances of the walk of `args` on `loaded`, computed with `means`, to
/// `report`.
fn write_exact_distances(
    args: &Args,
    loaded: &LoadedSpace,
    means: Means,
    report: &mut Report,
) -> CliResult<Series> {
    let walk = RandomWalk::new(&loaded.space, args.laziness(), means)?;
    write_heading(args, loaded, Cell::Flag(true), report)?;
    let column = build_distance_column("total_variation").with_description(
        "the distance from a uniformly random position: 1 is unscrambled, 0 fully scrambled",
    );
    let rows = walk.map(|distance| (distance, Vec::new()));
    let points = write_rows(args, vec![column], rows, means, report)?;
    Ok(Series::solid("exact", points))
}

/// Writes lower bounds for the walk of `args` on `loaded` to `report`, until `means` cancels.
fn write_lower_bounds(
    args: &Args,
    loaded: &LoadedSpace,
    means: Means,
    report: &mut Report,
) -> CliResult<Series> {
    let bounds = compute_lower_bounds(&loaded.space, args.laziness())?;
    let is_exact = Cell::Flag(false).with_display_text("no, these are lower bounds");
    write_heading(args, loaded, is_exact, report)?;
    let columns = vec![
        build_distance_column("total_variation")
            .with_heading("total variation at least")
            .with_description(
                "a lower bound on the distance from a uniformly random position: 1 is \
                 unscrambled, 0 fully scrambled",
            ),
        build_distance_column("parity_bound"),
        build_distance_column("counting_bound"),
        Column::text("kind"),
    ];
    let rows = bounds.map(|bounds| {
        let cells = vec![
            format_distance(bounds.parity),
            format_distance(bounds.counting),
            Cell::text("lower bound"),
        ];
        (bounds.max_bound(), cells)
    });
    let points = write_rows(args, columns, rows, means, report)?;
    report.write_note(&format!(
        "These are lower bounds only: the exact distance needs a space of at most {} positions. \
         The parity bound is half the bias that remains in a parity of the pieces. The counting \
         bound is the fraction of positions that no sequence of that many moves reaches.",
        group_digits(RandomWalk::MAX_POSITION_COUNT)
    ))?;
    Ok(Series::solid("lower bound", points).with_dashes(true))
}

/// Writes the space of `loaded`, the laziness of `args`, and the flag `is_exact` to `report`.
fn write_heading(
    args: &Args,
    loaded: &LoadedSpace,
    is_exact: Cell,
    report: &mut Report,
) -> CliResult {
    loaded.write_heading(report)?;
    let laziness = args.laziness();
    let laziness_text = format!("{laziness} (the probability that a step makes no move)");
    report.write_field(
        "laziness",
        Cell::number(laziness).with_display_text(laziness_text),
    )?;
    report.write_field("exact", is_exact)
}

/// Writes the steps of `args` to `report` under `columns`, until `means` cancels. Each of `rows` is
/// a distance and the remaining cells. Returns the points of the plot, if one is requested.
fn write_rows(
    args: &Args,
    mut columns: Vec<Column>,
    rows: impl Iterator<Item = (f64, Vec<Cell>)>,
    means: Means,
    report: &mut Report,
) -> CliResult<Vec<(f64, f64)>> {
    columns.insert(
        0,
        Column::numeric("step").with_min_width(&Cell::number(args.steps)),
    );
    report.begin_table("rows", &columns)?;
    let mut points = Vec::new();
    for (step, (distance, other_cells)) in (0..=args.steps).zip(rows) {
        means.observer.check_cancelled()?;
        let mut cells = vec![Cell::number(step), format_distance(distance)];
        cells.extend(other_cells);
        report.write_row(&cells)?;
        if args.plot.is_requested() {
            points.push((step.into(), distance));
        }
    }
    Ok(points)
}

/// Returns the column `key`, wide enough for any distance.
fn build_distance_column(key: &str) -> Column {
    Column::numeric(key).with_min_width(&format_distance(1e-100))
}

/// Formats `distance` with nine decimals, or with seven significant digits if it is small.
fn format_distance(distance: f64) -> Cell {
    match distance {
        0.0 | 1e-3.. => Cell::number(format!("{distance:.9}")),
        _ => Cell::number(format!("{distance:.6e}")),
    }
}
