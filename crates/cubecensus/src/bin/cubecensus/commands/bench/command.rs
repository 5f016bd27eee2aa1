//! The `bench` command: times each workload on each back end, with doubling thread counts.

use std::path::{Path, PathBuf};

use cubecensus::{Backend, Engine, Request};
use cubecensus_engine::internal::system::limits;
use itertools::{Itertools, iproduct};

use super::deep_cosets::DeepCosets;
use super::results::{BenchResults, Rate};
use super::table::{begin_table, build_chart, write_rate, write_scores};
use super::timing::RepeatedTiming;
use super::workloads::{Workload, WorkloadSize};
use crate::args::{MachineArgs, OutputArgs, PlotArgs};
use crate::error::{CliError, CliResult};

/// Measure this machine on fixed counts, by each engine and back end, on 1, 2, 4 ... threads
///
/// Examples:
///   cubecensus bench --plot scaling.svg
///   cubecensus bench --size large --format json > node.json
///   cubecensus bench --size large --compare node.json
#[derive(Debug, clap::Args)]
#[command(verbatim_doc_comment)]
pub struct Args {
    /// The size of the workloads. Only results of the same size can be compared
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    size: WorkloadSize,

    /// How often each count is timed. The median is reported
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..=1000))]
    repetitions: u32,

    /// Compare with another machine's result, saved with --format json
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    compare: Option<PathBuf>,

    #[command(flatten)]
    machine: MachineArgs,

    #[command(flatten)]
    output: OutputArgs,

    #[command(flatten)]
    plot: PlotArgs,
}

/// Runs the command with `args`.
pub fn run(args: &Args) -> CliResult {
    let workloads = args.size.list_workloads();
    let resources = args.machine.to_request();
    let read_baseline = |path| read_comparable_results(path, &workloads);
    let baseline = args.compare.as_deref().map(read_baseline).transpose()?;
    if let Some(backend) = resources.backend {
        backend
            .try_token()
            .map_err(cubecensus_engine::Error::from)?;
    }
    let max_thread_count = resources
        .threads
        .unwrap_or_else(limits::detect_thread_limit);
    let mut results = BenchResults::for_this_machine();
    let mut report = args
        .output
        .create_report()?
        .with_file_output(args.plot.is_requested());
    begin_table(&mut report, &results, baseline.as_ref(), &workloads)?;

    let mut measure_workload = |workload: &Workload| {
        let space = workload.build_space();
        let build_resources = |backend, thread_count| Request {
            backend,
            threads: Some(thread_count),
            ..resources.clone()
        };
        // An untimed run takes the page faults of memory that the system has not used yet.
        let first_resources = build_resources(resources.backend, max_thread_count);
        let deep_cosets = if workload.is_deep {
            let request = workload.build_request(first_resources);
            Some(DeepCosets::new(&space, &request, max_thread_count)?)
        } else {
            workload.time_count(&space, first_resources)?;
            None
        };
        for (backend, thread_count) in list_settings(workload, resources.backend, max_thread_count)
        {
            let timing = RepeatedTiming::measure(args.repetitions, || match &deep_cosets {
                Some(cosets) => cosets.time_count(thread_count),
                None => workload.time_count(&space, build_resources(Some(backend), thread_count)),
            })?;
            let rate = Rate {
                workload: workload.name.into(),
                backend: backend.to_string(),
                thread_count,
                positions_per_second: timing.median.position_count / timing.median.seconds,
                keys_per_second: timing.median.key_count / timing.median.seconds,
            };
            results.rates.push(rate.clone());
            write_rate(&mut report, &rate, &timing, &results, baseline.as_ref())?;
        }
        CliResult::Ok(())
    };
    let outcome = workloads.iter().try_for_each(|workload| {
        measure_workload(workload).map_err(|error| error.with_context(workload.name))
    });
    let outcome = outcome.and_then(|()| write_scores(&mut report, &results, baseline.as_ref()));
    let build_chart = || build_chart(&results, baseline.as_ref(), max_thread_count);
    let outcome = outcome.and_then(|()| args.plot.save_chart(build_chart));
    outcome.and(report.finish())
}

/// Reads the results at `path`, which must include at least one of `workloads`.
fn read_comparable_results(path: &Path, workloads: &[Workload]) -> CliResult<BenchResults> {
    let results = BenchResults::read(path)?;
    let is_included = |workload: &Workload| results.iter_rates(workload.name).next().is_some();
    if workloads.iter().any(is_included) {
        return Ok(results);
    }
    Err(CliError::Input(format!(
        "{} has none of these workloads; use the same --size, and the same release",
        path.display()
    )))
}

/// Lists the pairs of a back end and a thread count, up to `max_thread_count`, to time `workload`
/// with.
///
/// `forced_backend` excludes the other back ends. The reference engine is scalar and serial,
/// and a deep workload has one table, and so one back end.
fn list_settings(
    workload: &Workload,
    forced_backend: Option<Backend>,
    max_thread_count: usize,
) -> Vec<(Backend, usize)> {
    if workload.engine == Engine::Reference {
        return vec![(Backend::Portable, 1)];
    }
    let forced_backend = forced_backend.or(workload.is_deep.then(Backend::best));
    let is_allowed = |&backend: &Backend| forced_backend.is_none_or(|forced| forced == backend);
    let thread_counts = (0..)
        .map(|exponent| 1 << exponent)
        .take_while(|&thread_count| thread_count < max_thread_count)
        .chain([max_thread_count]);
    iproduct!(
        Backend::available().filter(is_allowed),
        thread_counts.collect_vec()
    )
    .collect()
}
