//! `verify`: one line for each recounted published table, or the list of tables.

use cubecensus::published::Table;
use cubecensus::verify::{Extent, Verification, Verifier, VerifyError, plan_all_rows};
use cubecensus::{Depth, Ending, Request};
use itertools::Itertools;

use crate::args::{MethodArgs, OutputArgs, parse_depth};
use crate::error::{CliError, CliResult};
use crate::progress::ProgressReporter;
use crate::report::{Cell, Column, Report};
use crate::{delivery, memory_guard, units};

const DEFAULT_SECONDS_FOR_ALL_TABLES: u32 = 60;
const DEFAULT_SECONDS_FOR_NAMED_TABLES: u32 = 600;

/// Recompute published tables and compare
///
/// Examples:
///   cubecensus verify
///   cubecensus verify --list
///   cubecensus verify corners-qtm u-r-htm
///   cubecensus verify 3x3x3-htm --depth 8 --engine levels
#[derive(Debug, clap::Args)]
#[command(verbatim_doc_comment)]
pub struct Args {
    /// The tables to check [default: all of them]
    #[arg(value_name = "NAME")]
    names: Vec<String>,

    /// Show the tables, with their sources and estimated costs
    #[arg(long)]
    list: bool,

    /// Check each table to this depth, or `all` of it, without a time limit
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = parse_depth)]
    depth: Option<Depth>,

    /// The time budget, which limits the depth of large tables [default: 60, or 600 with a NAME]
    #[arg(long, value_name = "N", conflicts_with = "depth")]
    seconds: Option<u32>,

    #[command(flatten)]
    method: MethodArgs,

    #[command(flatten)]
    output: OutputArgs,
}

/// Verifies or lists the tables that `args` select.
pub fn run(args: &Args) -> CliResult {
    let tables: Vec<_> = match args.names.as_slice() {
        [] => Table::all().iter().collect(),
        names => names.iter().map(|name| find_table(name)).try_collect()?,
    };
    let request = args.method.to_request();
    let report = args.output.create_report()?;
    if args.list {
        return list_tables(&tables, &request, report);
    }
    let default_seconds = if args.names.is_empty() {
        DEFAULT_SECONDS_FOR_ALL_TABLES
    } else {
        DEFAULT_SECONDS_FOR_NAMED_TABLES
    };
    memory_guard::limit_heap_retention();
    let extent = match args.depth {
        Some(Depth::To(depth)) => Extent::ToDepth(depth),
        Some(_) => Extent::AllRows,
        None => Extent::WithinSeconds(args.seconds.unwrap_or(default_seconds).into()),
    };
    verify_tables(&tables, Verifier::new(&tables, &request, extent)?, report)
}

/// Finds the table `name`, which may end in `.csv`. The error suggests names that contain it.
fn find_table(name: &str) -> CliResult<&'static Table> {
    Table::find_by_name(name.strip_suffix(".csv").unwrap_or(name)).ok_or_else(|| {
        let all_names = Table::all().iter().map(|table| &table.name);
        let similar_names = all_names.filter(|other| other.contains(name)).join(", ");
        let hint = if similar_names.is_empty() {
            "`cubecensus verify --list` shows them all".into()
        } else {
            format!("try one of {similar_names}")
        };
        CliError::Input(format!("no published table is named `{name}`")).with_hint(Some(hint))
    })
}

/// Runs `verifier`, whose queue holds `tables`, and writes a row for each table to `report`.
fn verify_tables(tables: &[&Table], mut verifier: Verifier, mut report: Report) -> CliResult {
    report.begin_table("tables", &list_result_columns(tables))?;
    let mut failure_messages = Vec::new();
    let mut checkpoints = Vec::new();
    let mut write_rows = || {
        let mut fully_checked_count = 0;
        while let Some(verification) = verifier.verify_next(&ProgressReporter::start())? {
            let table = verification.table;
            if let Err(failures) = &verification.checks {
                failure_messages.push(format!("{}: {}", table.name, failures.0[0]));
            }
            fully_checked_count +=
                usize::from(find_last_depth(&verification) >= table.last_depth());
            report.write_row(&format_result_row(&verification))?;
            if matches!(verification.census.ending, Ending::Stopped(_))
                && !verification.is_timed_out
            {
                return CliError::check_not_stopped(&verification.census.ending)
                    .map_err(|error| error.with_context(&table.name));
            }
            if verification.census.plan.run_dir.is_some() {
                checkpoints.push((verification.checkpoint, verification.census.plan));
            }
        }
        if failure_messages.is_empty() {
            report.write_note(&format!(
                "No difference in {}; {fully_checked_count} checked to the last published row.",
                units::pluralise(tables.len(), "table")
            ))?;
        }
        Ok(())
    };
    let rows_result = write_rows();
    let mut result = rows_result.and(report.finish());
    for (checkpoint, plan) in checkpoints {
        result = delivery::release_checkpoint(checkpoint, &plan, result);
    }
    if failure_messages.is_empty() {
        result
    } else {
        Err(CliError::Check(failure_messages.join("\n")))
    }
}

/// Lists the columns of the results, wide enough for the names of `tables`.
fn list_result_columns(tables: &[&Table]) -> [Column; 7] {
    let names = tables.iter().map(|table| Cell::text(&table.name));
    [
        names.fold(Column::text("table"), |column, name| {
            column.with_min_width(&name)
        }),
        Column::numeric("depth").with_description("the last depth that was recounted and compared"),
        Column::numeric("last_published")
            .with_heading("of")
            .with_description("the last depth that is published")
            .with_min_width(&Cell::number(999)),
        Column::text("classes").with_description("whether symmetry classes were compared too"),
        Column::text("engine").with_min_width(&Cell::text("reference")),
        Column::numeric("seconds"),
        Column::text("result"),
    ]
}

/// Returns the depth of the last row of `verification`.
fn find_last_depth(verification: &Verification) -> u32 {
    verification.census.rows.last().map_or(0, |row| row.depth)
}

/// Formats `verification` as a row under [`list_result_columns`].
fn format_result_row(verification: &Verification) -> [Cell; 7] {
    let Verification { table, census, .. } = verification;
    let has_compared_row = census.rows.iter().any(|row| table.row(row.depth).is_some())
        && !(table.statistics().needs_positions() && census.statistics.is_empty());
    let result = match verification.checks {
        Err(_) => Cell::verdict(false, "MISMATCH"),
        Ok(()) if has_compared_row => Cell::verdict(true, "agrees"),
        Ok(()) => Cell::text("no published row reached"),
    };
    [
        Cell::text(&table.name),
        Cell::number(find_last_depth(verification)),
        Cell::number(table.last_depth()),
        Cell::Flag(census.plan.request.classes),
        Cell::text(census.plan.engine),
        Cell::number(format!("{:.2}", census.elapsed.as_secs_f64())),
        result,
    ]
}

/// Writes the cost of each of `tables` under `request` to `report`, and then their sources.
fn list_tables(tables: &[&'static Table], request: &Request, mut report: Report) -> CliResult {
    let columns = vec![
        Column::text("table"),
        Column::numeric("last_published")
            .with_heading("depth")
            .with_description("the last depth that is published"),
        Column::text("complete")
            .with_heading("whole space")
            .with_description("whether the published rows cover every position"),
        Column::numeric("estimated_time")
            .with_description("the time to recount every row on this machine"),
        Column::numeric("estimated_memory").with_heading("memory"),
        Column::text("title").with_heading("space"),
    ];
    let format_cost_row = |&table: &&'static Table| {
        let (time, memory) = match plan_all_rows(table, request) {
            Ok(plan) => (
                Cell::text(units::format_duration(plan.expected_seconds)),
                Cell::text(units::format_bytes(plan.expected_memory)),
            ),
            Err(_) => (
                Cell::text("out of reach").with_display_text("infeasible"),
                Cell::Empty,
            ),
        };
        vec![
            Cell::text(&table.name),
            Cell::number(table.last_depth()),
            Cell::Flag(table.is_complete()),
            time,
            memory,
            Cell::text(&table.title),
        ]
    };
    let rows = tables.iter().map(format_cost_row).collect_vec();
    report.write_table("tables", columns, &rows)?;

    let columns = ["table", "credit", "source"].map(Column::text).into();
    let format_source_row = |table: &&Table| {
        let mut source = Cell::text(&table.source);
        if table.publication() != table.source {
            source =
                source.with_display_text(format!("{} ({})", table.publication(), table.source));
        }
        vec![Cell::text(&table.name), Cell::text(&table.credit), source]
    };
    let rows = tables.iter().map(format_source_row).collect_vec();
    report.write_table("sources", columns, &rows)?;
    report.finish()
}

impl From<VerifyError> for CliError {
    fn from(error: VerifyError) -> Self {
        match error {
            VerifyError::Definition { table_name, source } => {
                Self::from(source).with_context(table_name)
            }
            VerifyError::Count { table_name, source } => {
                Self::from(source).with_context(table_name)
            }
        }
    }
}
