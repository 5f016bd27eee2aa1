//! The workload of a record count: single cosets far beyond a table, one for each thread.

use cubecensus::{Request, Space};
use cubecensus_engine::internal::CosetTimer;
use cubecensus_engine::internal::symmetry::sym_coordinate::ClassIndex;

use super::timing::Timing;
use crate::error::{CliError, CliResult};
use crate::progress::ProgressReporter;

/// A table, and the counts of its first cosets.
pub(super) struct DeepCosets<'a> {
    timer: CosetTimer<'a>,
    depth: u32,
    classes: Vec<ClassIndex>,
    position_counts: Vec<u128>,
    /// The number of cosets that nearly every counted one represents.
    symmetry_count: f64,
}

impl<'a> DeepCosets<'a> {
    /// Builds the table of `request` on `space`, and counts `max_thread_count` cosets on that many
    /// threads.
    pub(super) fn new(
        space: &'a Space,
        request: &Request,
        max_thread_count: usize,
    ) -> CliResult<Self> {
        let observer = ProgressReporter::start();
        let timer = CosetTimer::new(space, request, &observer)?;
        let depth = timer.plan().depth.expect("a workload has a depth");
        let classes = timer.draw_classes(depth, max_thread_count);
        let timing = timer.time_cosets(depth, &classes, max_thread_count, &observer)?;
        Ok(Self {
            timer,
            depth,
            classes,
            position_counts: timing.position_counts,
            symmetry_count: 2.0 * space.symmetries().len() as f64,
        })
    }

    /// Times the first `thread_count` cosets on that many threads, and checks that their counts are
    /// unchanged.
    pub(super) fn time_count(&self, thread_count: usize) -> CliResult<Timing> {
        let classes = &self.classes[..thread_count.min(self.classes.len())];
        let timing = (self.timer).time_cosets(
            self.depth,
            classes,
            thread_count,
            &ProgressReporter::start(),
        )?;
        let expected = &self.position_counts[..classes.len()];
        if timing.position_counts != expected {
            return Err(CliError::Check(format!(
                "the same cosets had {expected:?} positions, and then {:?}",
                timing.position_counts
            )));
        }
        let key_count = expected.iter().sum::<u128>() as f64;
        Ok(Timing {
            seconds: timing.seconds,
            position_count: key_count * self.symmetry_count,
            key_count,
        })
    }
}
