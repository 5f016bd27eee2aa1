//! The wall-clock time of the process.

use std::sync::LazyLock;
use std::time::Instant;

static START_TIME: LazyLock<Instant> = LazyLock::new(Instant::now);

/// Records the start of the process. `main` calls this first.
pub fn start() {
    LazyLock::force(&START_TIME);
}

/// Returns the seconds since the start of the process, which include loading and planning.
pub fn elapsed_seconds() -> f64 {
    START_TIME.elapsed().as_secs_f64()
}
