//! The callback interface through which an engine reports rows and progress, and is cancelled.

use cubecensus_puzzle::Position;

use crate::error::{Error, StopReason};
use crate::row::Row;

/// The progress of a run.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    /// The depth being counted.
    pub depth: u32,
    /// The estimated fraction of the whole run that is done, from 0 to 1.
    pub fraction: f64,
    /// The approximate number of positions counted so far.
    pub positions: f64,
}

/// Receives events from a running engine, on any of the engine's threads.
pub trait Observer: Sync {
    /// Receives a finished `row`. Rows arrive in order of depth.
    fn row(&self, _row: &Row) {}

    /// Receives the current `progress`, up to thousands of times a second.
    fn progress(&self, _progress: Progress) {}

    /// Returns whether to abandon the unfinished row. Engines poll this many times a second.
    fn should_stop(&self) -> bool {
        false
    }

    /// Returns the receiver of the classes of one row, if the count lists them.
    #[doc(hidden)]
    fn class_sink(&self) -> Option<&dyn ClassSink> {
        None
    }
}

/// One position of a symmetry class, with its words.
#[derive(Clone, Debug)]
pub struct ListedClass {
    /// The position.
    pub position: Position,
    /// A word from a listed goal to the goal that `word` starts from.
    pub setup: Vec<usize>,
    /// A shortest word from any goal to `position`.
    pub word: Vec<usize>,
}

impl ListedClass {
    /// Returns the class of `position`, to which `word` leads from a listed goal.
    pub fn new(position: Position, word: Vec<usize>) -> Self {
        let setup = Vec::new();
        Self {
            position,
            setup,
            word,
        }
    }
}

/// Receives one position of each symmetry class of a row, on any of the engine's threads.
pub trait ClassSink: Sync {
    /// Returns whether the row at `depth` is listed, if it is the last.
    fn accepts_depth(&self, depth: u32) -> bool;

    /// Returns whether each position and its word must not depend on the timing of threads.
    fn needs_reproducible_words(&self) -> bool;

    /// Returns whether no class has been received.
    fn is_empty(&self) -> bool;

    /// Returns whether further classes are ignored.
    fn is_full(&self) -> bool;

    /// Receives `class`.
    fn push(&self, class: ListedClass) -> Result<(), Error>;
}

impl dyn Observer + '_ {
    /// Fails with [`StopReason::Interrupted`] if [`Observer::should_stop`] is true.
    pub fn check_cancelled(&self) -> Result<(), Error> {
        if self.should_stop() {
            Err(StopReason::Interrupted.into())
        } else {
            Ok(())
        }
    }
}

/// An observer that ignores every event and never cancels.
#[derive(Clone, Copy, Debug, Default)]
pub struct NullObserver;

impl Observer for NullObserver {}
