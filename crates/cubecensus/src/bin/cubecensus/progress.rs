//! The command's observer: rate-limited progress on standard error, and cancellation by signal.

use std::io::IsTerminal;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use cubecensus_engine::{Observer, Progress};
use indicatif::{ProgressBar, ProgressStyle};

use crate::signals::SignalListener;
use crate::{terminal, units};

/// A run shorter than this shows no bar.
const BAR_DELAY: Duration = Duration::from_millis(300);
const BAR_REFRESH_INTERVAL: Duration = Duration::from_millis(100);
const BAR_LENGTH: u64 = 1000;
/// Without a terminal, status lines are half the elapsed time apart, within these limits.
const MIN_LINE_INTERVAL: Duration = Duration::from_secs(10);
const MAX_LINE_INTERVAL: Duration = Duration::from_secs(600);

/// Shows the progress of one run, and cancels the run on a signal.
///
/// Create it just before the run. Dropping it removes the bar.
pub struct ProgressReporter {
    signals: SignalListener,
    start_time: Instant,
    is_terminal: bool,
    has_progress: AtomicBool,
    display: Mutex<DisplayState>,
}

struct DisplayState {
    /// The elapsed time at which the next update is due.
    next_update: Duration,
    bar: Option<ProgressBar>,
}

impl ProgressReporter {
    /// Starts timing the run, and listening for signals.
    pub fn start() -> Self {
        crate::memory_guard::disarm();
        let is_terminal = std::io::stderr().is_terminal() && !console::is_dumb();
        let next_update = if is_terminal {
            BAR_DELAY
        } else {
            MIN_LINE_INTERVAL
        };
        Self {
            signals: SignalListener::start(),
            start_time: Instant::now(),
            is_terminal,
            has_progress: AtomicBool::new(false),
            display: Mutex::new(DisplayState {
                next_update,
                bar: None,
            }),
        }
    }

    /// Shows `progress`, which is `None` during set-up, if an update is due.
    fn update_display(&self, progress: Option<Progress>) {
        // A worker thread must not block while another draws.
        let Ok(mut display) = self.display.try_lock() else {
            return;
        };
        let elapsed = self.start_time.elapsed();
        if elapsed < display.next_update {
            return;
        }
        let status = match progress {
            Some(progress) => format_status(progress, elapsed.as_secs_f64()),
            None => "building tables".into(),
        };
        if self.is_terminal {
            display.next_update = elapsed + BAR_REFRESH_INTERVAL;
            let fraction = progress.map_or(0.0, |progress| progress.fraction);
            let bar = display.bar.get_or_insert_with(create_bar);
            bar.set_position((fraction * BAR_LENGTH as f64) as u64);
            bar.set_message(status);
        } else {
            let interval = (elapsed / 2).clamp(MIN_LINE_INTERVAL, MAX_LINE_INTERVAL);
            display.next_update = elapsed + interval;
            terminal::print_diagnostic(&status);
        }
    }
}

impl Observer for ProgressReporter {
    fn progress(&self, progress: Progress) {
        self.has_progress.store(true, Ordering::Relaxed);
        self.update_display(Some(progress));
    }

    fn should_stop(&self) -> bool {
        // During set-up an engine calls only this method.
        if !self.has_progress.load(Ordering::Relaxed) {
            self.update_display(None);
        }
        self.signals.is_signalled()
    }
}

impl Drop for DisplayState {
    fn drop(&mut self) {
        if let Some(bar) = &self.bar {
            bar.finish_and_clear();
        }
    }
}

/// Creates an empty bar on standard error.
fn create_bar() -> ProgressBar {
    let style =
        ProgressStyle::with_template("{bar:16.cyan} {wide_msg}").expect("the template is valid");
    let bar = ProgressBar::hidden().with_style(style);
    bar.set_length(BAR_LENGTH);
    terminal::attach_progress_bar(bar)
}

/// Formats `progress` after `elapsed_seconds`, with the remaining time and the rate.
fn format_status(progress: Progress, elapsed_seconds: f64) -> String {
    let fraction = progress.fraction.clamp(0.0, 1.0);
    let mut status = format!("depth {}: {:.0}%", progress.depth, fraction * 100.0);
    if fraction > 0.0 {
        let remaining_seconds = elapsed_seconds * (1.0 - fraction) / fraction;
        let remaining_time = units::format_duration(remaining_seconds.ceil().max(1.0));
        status += &format!(", about {remaining_time} left");
    }
    if progress.positions > 0.0 {
        let rate = units::format_approximate(progress.positions / elapsed_seconds);
        status += &format!(", {rate} positions/s");
    }
    status
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn status_has_the_remaining_time_and_the_rate() {
        let progress = Progress {
            depth: 12,
            fraction: 0.25,
            positions: 2e11,
        };
        assert_eq!(
            format_status(progress, 10.0),
            "depth 12: 25%, about 30 s left, 2.0e10 positions/s"
        );
    }
}
