//! The times of one workload with one setting, and their median and spread.

use crate::error::CliResult;

/// The duration and size of a count whose result has been checked.
#[derive(Debug)]
pub(super) struct Timing {
    pub(super) seconds: f64,
    pub(super) position_count: f64,
    /// The positions divided by the number of symmetries that the engine uses.
    pub(super) key_count: f64,
}

/// Several timings of the same count.
pub(super) struct RepeatedTiming {
    /// The timing with the median duration; of an even number, the slower of the middle two.
    pub(super) median: Timing,
    pub(super) repetition_count: u32,
    /// The difference between the longest and the shortest duration, divided by the median.
    pub(super) spread: f64,
}

impl RepeatedTiming {
    /// Calls `time_count` `repetition_count` times, which must be at least once.
    pub(super) fn measure(
        repetition_count: u32,
        time_count: impl FnMut() -> CliResult<Timing>,
    ) -> CliResult<Self> {
        let timings = std::iter::repeat_with(time_count).take(repetition_count as usize);
        let mut timings = timings.collect::<CliResult<Vec<_>>>()?;
        timings.sort_by(|left, right| left.seconds.total_cmp(&right.seconds));
        let range_seconds = timings[timings.len() - 1].seconds - timings[0].seconds;
        let median = timings.swap_remove(timings.len() / 2);
        Ok(Self {
            spread: range_seconds / median.seconds,
            median,
            repetition_count,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_spread_is_the_range_relative_to_the_median() {
        let mut durations = [5.0, 2.0, 4.0].into_iter();
        let time_count = || {
            Ok(Timing {
                seconds: durations.next().unwrap(),
                position_count: 1.0,
                key_count: 1.0,
            })
        };
        let timing = RepeatedTiming::measure(3, time_count).unwrap();
        assert_eq!((timing.median.seconds, timing.spread), (4.0, 0.75));
    }
}
