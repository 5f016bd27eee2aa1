//! `syllables`: S\[n\], the terms of the exact recurrence, and what Hoey's recurrence overcounts.

mod args;
mod census;
mod factor;
mod format;
mod shortfall;
mod show;

pub use self::args::{Args, run};
