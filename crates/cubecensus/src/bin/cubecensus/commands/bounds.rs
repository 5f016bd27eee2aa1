//! `bounds`: upper bounds on the positions at every depth, compared with the published counts.

use cubecensus::published::Table;
use cubecensus_analysis::bounds::{Bound, Bounds, find_first_violation};
use itertools::Itertools;

use crate::args::{MachineArgs, OutputArgs, PlotArgs, PuzzleArgs};
use crate::count_report::write_published_table;
use crate::error::{CliError, CliResult};
use crate::loaded_space::LoadedSpace;
use crate::plot::{Chart, Series, YScale};
use crate::report::{Cell, Column, Report};

/// Bound the positions at every depth, and so the diameter
///
/// Examples:
///   cubecensus bounds
///   cubecensus bounds --cutoff 8
///   cubecensus bounds --metric ftm --cutoff 6 --plot bounds.svg
#[derive(Debug, clap::Args)]
#[command(verbatim_doc_comment)]
pub struct Args {
    /// The maximum length of a forbidden factor [default: the depth of the first duplicate
    /// positions, 6q or 4f]
    #[arg(long, value_name = "K", value_parser = clap::value_parser!(u32).range(1..))]
    cutoff: Option<u32>,

    #[command(flatten)]
    puzzle: PuzzleArgs,

    #[command(flatten)]
    machine: MachineArgs,

    #[command(flatten)]
    output: OutputArgs,

    #[command(flatten)]
    plot: PlotArgs,
}

/// One column of the table of depths.
struct DepthColumn {
    key: &'static str,
    heading: &'static str,
    description: &'static str,
    /// The values from depth 0.
    values: Vec<u128>,
}

/// The columns of the table of depths.
struct DepthTable {
    known: DepthColumn,
    factors: DepthColumn,
    bryan: DepthColumn,
    hoey: DepthColumn,
    bryan_from_known: DepthColumn,
    hoey_from_known: DepthColumn,
}

/// Runs the command with `args`.
pub fn run(args: &Args) -> CliResult {
    let loaded = args.puzzle.load_space()?;
    let mut report = args
        .output
        .create_report()?
        .with_file_output(args.plot.is_requested());
    let space = &loaded.space;
    let bounds = (args.machine)
        .run_with_context(space, |means| Ok(Bounds::new(space, args.cutoff, means)?))?;
    let published = Table::matching(space);
    let known_counts = (0..).map_while(|depth| Some(published?.row(depth)?.positions));
    let table = DepthTable::new(&bounds, known_counts.collect());

    loaded.write_heading(&mut report)?;
    if let Some(published) = published {
        write_published_table(&mut report, "known", published)?;
    }
    write_factor_counts(&bounds, &mut report)?;
    table.write_rows(&mut report)?;
    write_summary(&bounds, &table, &mut report)?;
    write_formulas(&bounds, &mut report)?;
    args.plot.save_chart(|| table.build_chart(&loaded))?;
    report.finish()?;
    table.check_proved_bounds()
}

impl DepthTable {
    /// Tabulates `bounds` and `known_counts`.
    fn new(bounds: &Bounds, known_counts: Vec<u128>) -> Self {
        Self {
            factors: DepthColumn {
                key: "factors",
                heading: "forbidden factors",
                description: "the number of sequences that contain no forbidden factor",
                values: bounds.factors.values.clone(),
            },
            bryan: DepthColumn {
                key: "bryan",
                heading: "Bryan",
                description: "Bryan's formula below, applied to its own earlier values",
                values: bounds.bryan.values.clone(),
            },
            hoey: DepthColumn {
                key: "hoey",
                heading: "Hoey",
                description: "Hoey's formula below, applied to its own earlier values",
                values: bounds.hoey.values.clone(),
            },
            bryan_from_known: DepthColumn {
                key: "bryan_from_known",
                heading: "Bryan, from known",
                description: "Bryan's formula, applied to the known counts",
                values: bounds.predict_with_bryan(&known_counts),
            },
            hoey_from_known: DepthColumn {
                key: "hoey_from_known",
                heading: "Hoey, from known",
                description: "Hoey's formula, applied to the known counts",
                values: bounds.predict_with_hoey(&known_counts),
            },
            known: DepthColumn {
                key: "known",
                heading: "known",
                description: "the published number of positions; the others are upper bounds",
                values: known_counts,
            },
        }
    }

    /// Writes a row for each depth to `report`.
    fn write_rows(&self, report: &mut Report) -> CliResult {
        let depth_columns = [
            &self.known,
            &self.factors,
            &self.bryan,
            &self.hoey,
            &self.bryan_from_known,
            &self.hoey_from_known,
        ];
        let mut columns = vec![Column::numeric("depth")];
        columns.extend(depth_columns.map(|column| {
            let header = Column::numeric(column.key).with_heading(column.heading);
            header.with_description(column.description)
        }));
        let build_row = |depth: usize| {
            let mut row = vec![Cell::number(depth)];
            row.extend(
                depth_columns.map(|column| Cell::from(column.values.get(depth).map(Cell::count))),
            );
            row
        };
        let row_count = self.hoey.values.len().max(self.known.values.len());
        report.write_table(
            "rows",
            columns,
            &(0..row_count).map(build_row).collect_vec(),
        )
    }

    /// Fails if a known count exceeds a proved bound.
    fn check_proved_bounds(&self) -> CliResult {
        for column in [&self.factors, &self.hoey, &self.hoey_from_known] {
            if let Some(depth) = find_first_violation(&column.values, &self.known.values) {
                return Err(CliError::Check(format!(
                    "the published count at depth {depth} exceeds the proved bound `{}`",
                    column.heading
                )));
            }
        }
        Ok(())
    }

    /// Builds the plot for `loaded`. The bounds differ by a few percent, so each is drawn as a
    /// fraction of Hoey's.
    fn build_chart(&self, loaded: &LoadedSpace) -> Chart {
        let build_series = |column: &DepthColumn| {
            let pairs = column.values.iter().zip(&self.hoey.values);
            let fractions = pairs.map(|(&value, &hoey_bound)| value as f64 / hoey_bound as f64);
            Series::from_values(column.heading, fractions)
        };
        let known = (!self.known.values.is_empty()).then(|| build_series(&self.known));
        let bounds = [&self.factors, &self.bryan, &self.hoey];
        let bounds = bounds.map(|column| build_series(column).with_dashes(true));
        Chart {
            title: loaded.format_title(),
            x_label: "distance",
            y_label: "positions, as a fraction of Hoey's bound",
            y_scale: YScale::LinearFromMin,
            series: known.into_iter().chain(bounds).collect(),
        }
    }
}

/// Writes the cutoff of `bounds`, and its forbidden factors of each length, to `report`.
fn write_factor_counts(bounds: &Bounds, report: &mut Report) -> CliResult {
    let counts = bounds.forbidden_factors.count_by_length();
    let cutoff = counts.len();
    let cutoff_text = format!("{cutoff} (the maximum length of a forbidden factor)");
    report.write_field(
        "cutoff",
        Cell::number(cutoff).with_display_text(cutoff_text),
    )?;
    let counts = counts.iter().map(usize::to_string).collect_vec();
    let counts_text = format!(
        "{} of lengths 1 to {cutoff} (minimal sequences that have a shorter or alphabetically \
         earlier equivalent)",
        counts.join(", ")
    );
    let cell = Cell::List(counts).with_display_text(counts_text);
    report.write_labelled_field("forbidden", "Forbidden factors", cell)
}

/// Writes to `report` the growth rate, the diameter bound and the proof status of each of `bounds`
/// and of the columns of `table` that come from known counts.
fn write_summary(bounds: &Bounds, table: &DepthTable, report: &mut Report) -> CliResult {
    let build_row = |column: &DepthColumn, bound: Option<&Bound>, status: &str| {
        vec![
            Cell::text(column.heading),
            bound
                .map(|bound| Cell::number(format!("{:.6}", bound.growth_rate)))
                .into(),
            bound.map(|bound| Cell::number(bound.min_diameter)).into(),
            Cell::text(status),
        ]
    };
    let bryan_status = if bounds.is_bryan_proved {
        let depth = bounds.refinement.depth();
        format!("proved: never below the forbidden factors of cutoff {depth}")
    } else {
        "not proved".into()
    };
    let mut rows = vec![
        build_row(&table.factors, Some(&bounds.factors), "proved"),
        build_row(&table.bryan, Some(&bounds.bryan), &bryan_status),
        build_row(&table.hoey, Some(&bounds.hoey), "proved"),
    ];
    if let Some(last_depth) = table.known.values.len().checked_sub(1) {
        let status = match find_first_violation(&table.bryan_from_known.values, &table.known.values)
        {
            Some(depth) => format!("false: it fails at depth {depth}"),
            None => format!("not proved; only checked, to depth {last_depth}"),
        };
        rows.push(build_row(&table.bryan_from_known, None, &status));
        rows.push(build_row(&table.hoey_from_known, None, "proved"));
    }
    let columns = vec![
        Column::text("bound"),
        Column::numeric("growth")
            .with_description("the ratio of the bound at consecutive depths, in the limit"),
        Column::numeric("least_diameter")
            .with_heading("diameter at least")
            .with_description("the first depth at which the bound sums to the size of the group"),
        Column::text("standing").with_heading("proof status"),
    ];
    report.write_table("bounds", columns, &rows)
}

/// Writes the two recurrences of `bounds` to `report`.
fn write_formulas(bounds: &Bounds, report: &mut Report) -> CliResult {
    let hoey = format_recurrence(bounds.recurrence.coefficients());
    let bryan = format_recurrence(bounds.refinement.coefficients());
    report.write_labelled_field("hoey", "Hoey's formula", hoey)?;
    report.write_labelled_field("bryan", "Bryan's formula", bryan)?;
    report.write_note("P[n] is the number of positions at depth n.")
}

/// Formats the linear recurrence with `coefficients`, without its zero terms.
fn format_recurrence(coefficients: &[impl ToString]) -> Cell {
    let mut terms = (coefficients.iter().map(ToString::to_string).zip(1..))
        .filter(|(coefficient, _)| coefficient != "0")
        .map(|(coefficient, offset)| format!("{coefficient} P[n-{offset}]"));
    Cell::text(format!("P[n] <= {}", terms.join(" + ")))
}
