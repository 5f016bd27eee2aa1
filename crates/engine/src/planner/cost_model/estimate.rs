//! The inputs and the result of the cost model.

use std::ops::RangeInclusive;

/// The number of first depths that are priced one by one.
const EXACT_DEPTH_COUNT: u32 = 256;
/// Later depths are priced in intervals of one part in this many of the depth.
const DEPTH_INTERVAL_DIVISOR: u32 = 16;
/// The maximum number of rows that have a work fraction of their own.
const MAX_FRACTION_COUNT: usize = 1 << 14;

/// The properties of a machine on which a cost depends.
#[derive(Clone, Copy)]
pub struct Machine {
    pub thread_count: usize,
    /// The memory that is available for large allocations.
    pub memory_bytes: f64,
    /// The time that an operation takes, as a multiple of its coefficient.
    pub cost_factor: f64,
}

/// The preparation of a run, or some consecutive rows of equal cost.
#[derive(Clone, Copy, Debug)]
struct CostPhase {
    /// The number of rows; 1 for the preparation.
    row_count: u32,
    /// The wall time of all those rows.
    seconds: f64,
}

/// The expected cost of a run.
#[derive(Clone, Debug, Default)]
pub struct CostEstimate {
    /// The preparation, and then the rows.
    phases: Vec<CostPhase>,
    /// The wall time.
    pub seconds: f64,
    /// The memory that the run requires.
    pub min_bytes: f64,
    /// The memory that the run uses if it is available.
    pub preferred_bytes: f64,
    /// The number of independent work units in the last row.
    pub work_unit_count: f64,
    /// The time of the last row, summed over the threads.
    pub last_row_core_seconds: f64,
}

impl CostEstimate {
    /// Appends the preparation, or `row_count` rows, on `machine`. Each takes `serial_ns` on one
    /// thread and `parallel_ns` on at most `max_thread_count` threads.
    pub(super) fn add_phase(
        &mut self,
        machine: Machine,
        row_count: u32,
        serial_ns: f64,
        parallel_ns: f64,
        max_thread_count: f64,
    ) {
        let thread_count = max_thread_count.min(machine.thread_count as f64).max(1.0);
        let seconds_per_ns = 1e-9 * machine.cost_factor;
        let seconds =
            f64::from(row_count) * (serial_ns + parallel_ns / thread_count) * seconds_per_ns;
        self.phases.push(CostPhase { row_count, seconds });
        self.seconds += seconds;
        self.last_row_core_seconds = parallel_ns * seconds_per_ns;
    }

    /// Returns the wall time of one of `shard_count` shards, and the fraction of that time which
    /// has passed after each number of rows. Every shard builds the table up to `table_depth`.
    pub fn estimate_schedule(&self, table_depth: Option<u32>, shard_count: u32) -> (f64, Vec<f64>) {
        let replicated_count = table_depth.map_or(u64::MAX, |depth| u64::from(depth) + 2);
        let mut end_seconds = Vec::new();
        let mut total_seconds = 0.0;
        let mut finished_count = 0;
        for phase in &self.phases {
            let divisor = if finished_count < replicated_count {
                1
            } else {
                shard_count
            };
            let seconds = phase.seconds / f64::from(divisor);
            let rows = (1..=phase.row_count).take(MAX_FRACTION_COUNT - end_seconds.len());
            let row_seconds = seconds / f64::from(phase.row_count);
            end_seconds.extend(rows.map(|row| total_seconds + f64::from(row) * row_seconds));
            total_seconds += seconds;
            finished_count += u64::from(phase.row_count);
        }
        let fractions = end_seconds
            .iter()
            .map(|end| end / total_seconds.max(f64::MIN_POSITIVE));
        (total_seconds, fractions.collect())
    }
}

/// Splits `depths` into intervals, and yields a typical depth and the length of each.
///
/// The number of intervals is logarithmic in the last depth, so deep spaces are priced quickly.
pub(super) fn iter_depth_intervals(
    depths: RangeInclusive<u32>,
) -> impl Iterator<Item = (u32, u32)> {
    let end = u64::from(*depths.end()) + 1;
    let mut start = *depths.start();
    std::iter::from_fn(move || {
        let max_len = if start < EXACT_DEPTH_COUNT {
            1
        } else {
            start / DEPTH_INTERVAL_DIVISOR
        };
        let len = end.saturating_sub(start.into()).min(max_len.into()) as u32;
        let middle = start + len / 2;
        start = start.saturating_add(len);
        (len > 0 && middle < u32::MAX).then_some((middle, len))
    })
}
