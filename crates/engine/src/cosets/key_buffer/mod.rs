//! One thread's buffer for the keys of a coset: a flat list if they fit the cache, and otherwise
//! radix partitions whose capacity grows with use.

mod buffer;
mod capacity;
mod pass;
mod sampling;

pub(super) use self::buffer::{BatchPosition, KeyBuffer};
pub(super) use self::capacity::PassAttempt;
pub(super) use self::pass::FillOutcome;
