//! The output of `bench`: a table of rates, and a chart of speed-up against threads.

use std::time::SystemTime;

use cubecensus::Backend;
use cubecensus_engine::internal::units::format_bytes;
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use super::results::{BenchResults, Rate, find_fastest_rate};
use super::timing::RepeatedTiming;
use super::workloads::Workload;
use crate::error::CliResult;
use crate::plot::{Chart, Series, YScale};
use crate::report::{Cell, Column, Report};

/// The version of the JSON format. Version 1 has no such key.
const FORMAT_VERSION: u32 = 2;

/// Writes the machines of `results` and `baseline` to `report`, and starts the table for
/// `workloads`.
pub(super) fn begin_table(
    report: &mut Report,
    results: &BenchResults,
    baseline: Option<&BenchResults>,
    workloads: &[Workload],
) -> CliResult {
    report.write_json_field("format_version", FORMAT_VERSION.into())?;
    report.write_field("processor", Cell::text(&results.processor))?;
    report.write_field("version", Cell::text(&results.version))?;
    write_environment(report)?;
    let backend_column = |key| Column::text(key).with_min_width(&Cell::text(Backend::Portable));
    let rate_column = |key, heading| {
        Column::numeric(key)
            .with_heading(heading)
            .with_min_width(&format_rate(1e10))
    };
    let widen =
        |column: Column, workload: &Workload| column.with_min_width(&Cell::text(workload.name));
    let mut columns = vec![
        workloads.iter().fold(Column::text("workload"), widen),
        backend_column("simd"),
        Column::numeric("threads"),
        Column::numeric("seconds").with_min_width(&Cell::number("100.0000")),
        rate_column("positions_per_second", "positions/s"),
        rate_column("keys_per_second", "keys/s").with_description(
            "positions per second, divided by the symmetries that the engine uses",
        ),
        Column::numeric("speed_up")
            .with_heading("speed-up")
            .with_description("the rate divided by the rate on one thread"),
        Column::numeric("efficiency").with_description("the speed-up divided by the threads"),
    ];
    if let Some(baseline) = baseline {
        report.write_field("other_processor", Cell::text(&baseline.processor))?;
        report.write_field("other_version", Cell::text(&baseline.version))?;
        columns.extend([
            backend_column("other_simd").with_heading("other"),
            rate_column("other_positions_per_second", "positions/s"),
            Column::numeric("ratio")
                .with_heading("this/other")
                .with_description("this machine's rate divided by the other's; above 1 is faster"),
        ]);
    }
    columns.extend([
        Column::numeric("repetitions"),
        Column::numeric("spread")
            .with_description("the longest time minus the shortest, divided by the median"),
    ]);
    report.begin_table("rows", &columns)
}

/// Writes this machine's memory and operating system, the compiler and the date to `report`.
fn write_environment(report: &mut Report) -> CliResult {
    let ram = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    let memory_bytes = System::new_with_specifics(ram).map_or(0, |system| system.total_memory());
    let memory = Cell::number(memory_bytes).with_display_text(format_bytes(memory_bytes));
    report.write_field("memory", memory)?;
    let operating_system =
        System::long_os_version().unwrap_or_else(|_| std::env::consts::OS.into());
    report.write_field("system", Cell::text(operating_system))?;
    report.write_field("compiler", Cell::text(env!("COMPILER_VERSION")))?;
    report.write_field(
        "date",
        Cell::text(humantime::format_rfc3339_seconds(SystemTime::now())),
    )
}

/// Writes the score of `results` to `report`, and that of `baseline` if it has the same workloads.
pub(super) fn write_scores(
    report: &mut Report,
    results: &BenchResults,
    baseline: Option<&BenchResults>,
) -> CliResult {
    let format_score =
        |results: &BenchResults| Cell::number(format!("{:.1}", results.compute_score()));
    report.write_field("score", format_score(results))?;
    match baseline {
        Some(other)
            if other
                .iter_parallel_workloads()
                .eq(results.iter_parallel_workloads()) =>
        {
            report.write_field("other_score", format_score(other))
        }
        _ => Ok(()),
    }
}

/// Writes the row of `rate`, which is one of `results` and comes from `timing`, to `report`.
pub(super) fn write_rate(
    report: &mut Report,
    rate: &Rate,
    timing: &RepeatedTiming,
    results: &BenchResults,
    baseline: Option<&BenchResults>,
) -> CliResult {
    let speed_up = results.compute_speed_up(rate);
    let efficiency = speed_up.map(|speed_up| speed_up / rate.thread_count as f64);
    let mut cells = vec![
        Cell::text(&rate.workload),
        Cell::text(&rate.backend),
        Cell::number(rate.thread_count),
        Cell::number(format!("{:.4}", timing.median.seconds)),
        format_rate(rate.positions_per_second),
        format_rate(rate.keys_per_second),
        speed_up.map(format_ratio).into(),
        efficiency.map(format_ratio).into(),
    ];
    if let Some(baseline) = baseline {
        cells.extend(match baseline.find_comparable_rate(rate) {
            Some(other) => [
                Cell::text(&other.backend),
                format_rate(other.positions_per_second),
                format_ratio(rate.positions_per_second / other.positions_per_second),
            ],
            None => [Cell::Empty, Cell::Empty, Cell::Empty],
        });
    }
    cells.extend([
        Cell::number(timing.repetition_count),
        format_ratio(timing.spread),
    ]);
    report.write_row(&cells)
}

/// Charts the speed-ups of `results` and `baseline`, with the ideal one up to `max_thread_count`.
pub(super) fn build_chart(
    results: &BenchResults,
    baseline: Option<&BenchResults>,
    max_thread_count: usize,
) -> Chart {
    let mut series = build_curves(results, "");
    if let Some(baseline) = baseline {
        let curves = build_curves(baseline, " (other)").into_iter();
        series.extend(curves.map(|curve| curve.with_dashes(true)));
    }
    let limit = max_thread_count as f64;
    series.push(Series::solid("ideal", [(1.0, 1.0), (limit, limit)]).with_dashes(true));
    Chart {
        title: results.processor.clone(),
        x_label: "threads",
        y_label: "speed-up",
        y_scale: YScale::LinearFromZero,
        series,
    }
}

/// Returns the speed-up curve of each parallel workload in `results`, by its fastest back end.
fn build_curves(results: &BenchResults, name_suffix: &str) -> Vec<Series> {
    let build_curve = |workload: &str| {
        let backend = &find_fastest_rate(results.iter_rates(workload))?.backend;
        let points = results
            .iter_rates(workload)
            .filter(|rate| rate.backend == *backend)
            .filter_map(|rate| Some((rate.thread_count as f64, results.compute_speed_up(rate)?)));
        Some(Series::solid(
            &format!("{workload}, {backend}{name_suffix}"),
            points,
        ))
    };
    results
        .iter_parallel_workloads()
        .filter_map(build_curve)
        .collect()
}

fn format_rate(count_per_second: f64) -> Cell {
    Cell::number(format!("{count_per_second:.3e}"))
}

fn format_ratio(ratio: f64) -> Cell {
    Cell::number(format!("{ratio:.2}"))
}
