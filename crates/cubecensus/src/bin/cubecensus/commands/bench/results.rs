//! The benchmark results of one machine: a list of rates, measured here or read from JSON.

use std::path::Path;

use itertools::Itertools;
use serde::Deserialize;
use sysinfo::{CpuRefreshKind, System};

use crate::error::{CliError, CliResult};
use crate::files;

/// The keys of `bench --format json` that a comparison reads.
#[derive(Deserialize)]
pub(super) struct BenchResults {
    pub(super) processor: String,
    pub(super) version: String,
    #[serde(rename = "rows")]
    pub(super) rates: Vec<Rate>,
}

/// The throughput of one workload with one back end and thread count.
#[derive(Clone, Deserialize)]
pub(super) struct Rate {
    pub(super) workload: String,
    #[serde(rename = "simd")]
    pub(super) backend: String,
    #[serde(rename = "threads")]
    pub(super) thread_count: usize,
    pub(super) positions_per_second: f64,
    pub(super) keys_per_second: f64,
}

impl BenchResults {
    /// Returns results that name this processor and release, and have no rates yet.
    pub(super) fn for_this_machine() -> Self {
        Self {
            processor: describe_processor(),
            version: env!("CARGO_PKG_VERSION").into(),
            rates: Vec::new(),
        }
    }

    /// Reads the output of `bench --format json` from `path`.
    pub(super) fn read(path: &Path) -> CliResult<Self> {
        serde_json::from_str(&files::read_text(path)?).map_err(|error| {
            CliError::Input(format!(
                "{} is not the output of `cubecensus bench --format json`: {error}",
                path.display()
            ))
        })
    }

    /// Iterates over the rates of the workload called `workload`.
    pub(super) fn iter_rates(&self, workload: &str) -> impl Iterator<Item = &Rate> + Clone {
        self.rates
            .iter()
            .filter(move |rate| rate.workload == workload)
    }

    /// Finds the rate with the workload and thread count of `rate`, and with its back end if
    /// possible, or else with the fastest one.
    pub(super) fn find_comparable_rate<'a>(&'a self, rate: &'a Rate) -> Option<&'a Rate> {
        let candidates = self
            .iter_rates(&rate.workload)
            .filter(|candidate| candidate.thread_count == rate.thread_count);
        let same_backend = candidates
            .clone()
            .find(|candidate| candidate.backend == rate.backend);
        same_backend.or_else(|| find_fastest_rate(candidates))
    }

    /// Iterates over the names of the workloads that use several threads.
    pub(super) fn iter_parallel_workloads(&self) -> impl Iterator<Item = &str> {
        let workloads = self.rates.iter().map(|rate| rate.workload.as_str());
        workloads
            .unique()
            .filter(|workload| !workload.starts_with("reference"))
    }

    /// Returns the geometric mean, over the parallel workloads, of the highest rate of each in
    /// millions of keys a second.
    pub(super) fn compute_score(&self) -> f64 {
        let rates = self
            .iter_parallel_workloads()
            .filter_map(|workload| find_fastest_rate(self.iter_rates(workload)));
        let logarithms = rates
            .map(|rate| (rate.keys_per_second / 1e6).ln())
            .collect_vec();
        (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp()
    }

    /// Returns the ratio of `rate` to the rate of its workload and back end on one thread.
    pub(super) fn compute_speed_up(&self, rate: &Rate) -> Option<f64> {
        let serial_rate = self
            .iter_rates(&rate.workload)
            .find(|other| other.backend == rate.backend && other.thread_count == 1)?;
        Some(rate.positions_per_second / serial_rate.positions_per_second)
    }
}

/// Finds the highest of `rates`.
pub(super) fn find_fastest_rate<'a>(rates: impl Iterator<Item = &'a Rate>) -> Option<&'a Rate> {
    rates.max_by(|a, b| a.positions_per_second.total_cmp(&b.positions_per_second))
}

/// Returns this processor's brand, architecture and number of logical cores.
fn describe_processor() -> String {
    let architecture = System::cpu_arch();
    let Ok(mut system) = System::new() else {
        return architecture;
    };
    system.refresh_cpu_list(CpuRefreshKind::nothing());
    let brand = system.cpus().first().map_or("", |cpu| cpu.brand().trim());
    let core_count = system.cpus().len();
    format!("{brand} ({architecture}, {core_count} logical cores)")
}
