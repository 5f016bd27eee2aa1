//! The report of a count: a heading, each row with the results of its checks, and a summary.

use cubecensus::checks::{CensusChecker, FailedChecks};
use cubecensus::published::{Table, Verdict};
use cubecensus_engine::{Ending, Error, Plan, Row, RowStatistics};
use num_bigint::BigUint;

use crate::error::{CliError, CliResult};
use crate::loaded_space::LoadedSpace;
use crate::plot::{Chart, Series, YScale};
use crate::report::{Cell, Column, Report};
use crate::statistics_columns::{StatisticsColumns, format_real};
use crate::{clock, method, terminal, units};

/// The bound on a row when no other is known. It has more digits than any count so far.
const DEFAULT_ROW_BOUND: u128 = 10u128.pow(21) - 1;
/// At feasible depths, Hoey's bound minus a row is less than the row bound divided by this.
const HOEY_DIFFERENCE_DIVISOR: u128 = 100;

/// A report that checks each row of a count before writing it.
pub struct CountReport<'a> {
    /// The underlying report, for items that a command adds after the summary.
    pub report: Report,
    loaded_space: &'a LoadedSpace,
    has_classes: bool,
    statistics_columns: StatisticsColumns,
    checker: CensusChecker<'a>,
    rows: Vec<Row>,
}

impl<'a> CountReport<'a> {
    /// Writes the heading for `loaded_space` to `report`, and starts the table of rows up to
    /// `max_depth`, or of all rows. `has_classes` adds the class columns.
    /// `statistics` add theirs, and `has_branching` that of the branching factors.
    pub fn begin(
        report: Report,
        loaded_space: &'a LoadedSpace,
        has_classes: bool,
        max_depth: Option<u32>,
        statistics: &[RowStatistics],
        has_branching: bool,
    ) -> CliResult<Self> {
        let table = loaded_space.find_published_table();
        let mut count_report = Self {
            report,
            loaded_space,
            has_classes,
            statistics_columns: StatisticsColumns::new(statistics, has_classes, has_branching),
            checker: CensusChecker::with_table(&loaded_space.space, max_depth, table)?,
            rows: Vec::new(),
        };
        let columns = count_report.list_columns(max_depth);
        let report = &mut count_report.report;
        loaded_space.write_heading(report)?;
        let has_symmetry =
            |row: &RowStatistics| row.symmetric.is_some() || !row.symmetry_types.is_empty();
        if has_classes || statistics.iter().any(has_symmetry) {
            loaded_space.write_symmetries(report)?;
        }
        if let Some(table) = table {
            write_published_table(report, "published", table)?;
        }
        let statistics_tables = count_report.checker.check_statistics(statistics);
        if !statistics_tables.is_empty() {
            let names = statistics_tables.iter().map(|table| table.name.clone());
            report.write_labelled_field(
                "published_statistics",
                "Compared",
                Cell::List(names.collect()),
            )?;
        }
        report.begin_table("rows", &columns)?;
        Ok(count_report)
    }

    /// Lists the columns, wide enough for every row up to `max_depth`.
    fn list_columns(&self, max_depth: Option<u32>) -> Vec<Column> {
        let row_bound = bound_row_size(self.loaded_space, max_depth);
        let count_column =
            |key, max_value: u128| Column::numeric(key).with_min_width(&Cell::count(max_value));
        let mut columns = vec![
            Column::numeric("depth"),
            count_column("positions", row_bound),
        ];
        if self.has_classes {
            columns.extend([
                count_column("classes_sym", row_bound)
                    .with_heading("classes")
                    .with_description("the row, counting symmetric positions as one"),
                count_column("classes_sym_inv", row_bound)
                    .with_heading("with inversion")
                    .with_description(
                        "the classes, also counting a position and its inverse as one",
                    ),
            ]);
        }
        columns.extend(self.statistics_columns.list_columns());
        if self.checker.has_tight_hoey_bound() {
            columns.extend([
                count_column("hoey", row_bound)
                    .with_heading("upper bound")
                    .with_description(
                        "the maximum for the row, computed from the rows above by Hoey's recurrence",
                    ),
                count_column("shortfall", row_bound / HOEY_DIFFERENCE_DIVISOR)
                    .with_heading("difference")
                    .with_description(
                        "upper bound minus positions; it grows as more sequences give equal positions",
                    ),
            ]);
        }
        if self.checker.table().is_some() {
            let description = "the comparison with the published table, where that has the row";
            columns.push(Column::text("published").with_description(description));
        }
        columns
    }

    /// Checks and writes `row`, which follows the previous one.
    pub fn write_row(&mut self, row: &Row) -> CliResult {
        let checks = self.checker.check_row(row);
        let mut cells = vec![Cell::number(row.depth), Cell::count(row.positions)];
        if self.has_classes {
            cells.push(row.classes_sym.map(Cell::count).into());
            cells.push(row.classes_sym_inv.map(Cell::count).into());
        }
        cells.extend(self.statistics_columns.format_cells(row, self.rows.last()));
        self.rows.push(*row);
        if self.checker.has_tight_hoey_bound() {
            cells.push(checks.hoey.map(|hoey| Cell::count(hoey.prediction)).into());
            cells.push(checks.hoey.map(|hoey| Cell::count(hoey.shortfall)).into());
        }
        if self.checker.table().is_some() {
            cells.push(match checks.published {
                Verdict::Agrees => Cell::verdict(true, "agrees"),
                Verdict::Differs(_) => Cell::verdict(false, "MISMATCH"),
                Verdict::Unpublished => Cell::Empty,
            });
        }
        self.report.write_row(&cells)
    }

    /// Checks `ending`, and writes the total and the depths that the rows cover.
    pub fn write_summary(&mut self, ending: &Ending) -> CliResult {
        self.checker.check_ending(ending);
        if let Ending::Stopped(reason) = ending {
            return self.write_failure(&Error::from(reason.clone()).into());
        }
        self.write_total()?;
        if *ending == Ending::Complete {
            let mean = format_real(Row::compute_mean_depth(&self.rows));
            self.report.write_field("mean", mean)?;
        }
        if *ending == Ending::Complete && self.loaded_space.space.subset().is_some() {
            return write_complete_field(&mut self.report, true, "the whole subset");
        }
        let last_depth = self.rows.last().map(|row| row.depth);
        write_coverage(&mut self.report, ending, last_depth)
    }

    /// Writes the summary of a count that `error` ended after the rows so far.
    pub fn write_failure(&mut self, error: &CliError) -> CliResult {
        self.write_total()?;
        let coverage = describe_depths(self.rows.last().map(|row| row.depth));
        write_complete_field(&mut self.report, false, &coverage)?;
        self.report.write_field("stopped", Cell::text(error))
    }

    /// Writes the sum of the rows.
    fn write_total(&mut self) -> CliResult {
        let total: BigUint = self.rows.iter().map(|row| row.positions).sum();
        let total_text = units::pluralise(&total, "position");
        let total = Cell::count(total).with_display_text(total_text);
        self.report.write_field("counted", total)
    }

    /// Builds the chart of the rows so far, on a logarithmic scale.
    pub fn build_chart(&self) -> Chart {
        let build_series = |name: &str, read_value: fn(&Row) -> Option<u128>| {
            let to_point = |row: &Row| Some((row.depth.into(), read_value(row)? as f64));
            Series::solid(name, self.rows.iter().filter_map(to_point))
        };
        let hoey_points = (1..)
            .zip(self.checker.extrapolate_hoey_bounds())
            .map(|(depth, bound)| (f64::from(depth), bound as f64));
        let mut series = vec![
            build_series("positions", |row| Some(row.positions)),
            build_series("classes under symmetry", |row| row.classes_sym),
            build_series("classes under symmetry and inversion", |row| {
                row.classes_sym_inv
            }),
            Series::solid("Hoey's upper bound", hoey_points).with_dashes(true),
        ];
        series.retain(|series| !series.points.is_empty());
        Chart {
            title: self.loaded_space.format_title(),
            x_label: "distance",
            y_label: "count",
            y_scale: YScale::Logarithmic,
            series,
        }
    }

    /// Ends the report. Returns a failed check if there is one, or else the first error of `result`
    /// and of the remaining output.
    pub fn finish(self, result: CliResult) -> CliResult {
        self.finish_with(result, |result| result)
    }

    /// Ends the report as [`Self::finish`] does for `result`. `finalise` receives the result of all
    /// output, whatever the checks found, and returns the result that replaces it.
    pub fn finish_with(
        self,
        result: CliResult,
        finalise: impl FnOnce(CliResult) -> CliResult,
    ) -> CliResult {
        let output_result = finalise(result.and(self.report.finish()));
        self.checker.finish()?;
        output_result
    }
}

impl From<FailedChecks> for CliError {
    fn from(failures: FailedChecks) -> Self {
        let check_count = units::pluralise(failures.0.len(), "check");
        Self::Check(format!(
            "do not trust this result: {check_count} failed\n{failures}"
        ))
    }
}

/// Writes the title, the credit and the publication of `table` to `report`. JSON has the table's
/// name and source under `key`.
pub fn write_published_table(report: &mut Report, key: &str, table: &Table) -> CliResult {
    let title = format!("{} (table {})", table.title, table.name);
    report.write_labelled_field(key, "Published", Cell::text(table).with_display_text(title))?;
    report.write_text_field("Credit", &table.credit)?;
    report.write_text_field("Source", table.publication())
}

/// Writes the `complete` field to `report`, for a table that has `ending` after `last_depth`.
pub fn write_coverage(
    report: &mut Report,
    ending: &Ending,
    last_depth: impl Into<Option<u32>>,
) -> CliResult {
    let depths = describe_depths(last_depth.into());
    let coverage = match ending {
        Ending::Complete => "the whole space; no position is deeper".into(),
        Ending::DepthReached => format!("{depths}; a larger --depth counts further"),
        Ending::Stopped(_) => depths,
    };
    write_complete_field(report, *ending == Ending::Complete, &coverage)
}

/// Describes the rows up to `last_depth`.
fn describe_depths(last_depth: Option<u32>) -> String {
    match last_depth {
        Some(depth) => format!("all positions up to depth {depth}"),
        None => "no depth was finished".into(),
    }
}

/// Writes `is_complete` to a JSON `report`, and the description `coverage` to any other.
fn write_complete_field(report: &mut Report, is_complete: bool, coverage: &str) -> CliResult {
    let value = Cell::Flag(is_complete).with_display_text(coverage);
    report.write_labelled_field("complete", "Coverage", value)
}

/// Prints the time that the process has taken, and `plan`, on standard error.
pub fn print_elapsed_time(plan: &Plan) {
    terminal::print_diagnostic(&format!(
        "Took {} ({}).",
        units::format_duration(clock::elapsed_seconds()),
        method::format_plan(plan)
    ));
}

/// Returns an upper bound on each row of `loaded_space` up to `max_depth`, to size the columns.
fn bound_row_size(loaded_space: &LoadedSpace, max_depth: Option<u32>) -> u128 {
    let space = &loaded_space.space;
    let max_depth = max_depth.filter(|_| space.goal_components().is_empty());
    let word_count = max_depth.and_then(|depth| {
        (space.generators().len() as u128)
            .checked_pow(depth)?
            .checked_mul(loaded_space.count_goals() as u128)
    });
    let size = space.size().and_then(|size| size.try_into().ok());
    (word_count.into_iter().chain(size)).fold(DEFAULT_ROW_BOUND, u128::min)
}
