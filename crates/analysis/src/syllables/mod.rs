//! Jerry Bryan's generalised syllables, found as dominators in the shortest-path DAG.
//!
//! A *bottleneck* of a position is a dominator: another unsolved position through which all its
//! optimal words pass. A *syllable* is an unsolved position without one, and splitting a position at
//! its bottlenecks factorises it into syllables. [`ReferenceSyllables`] follows Bryan's original
//! definition instead, with the same result.

mod bfs_labeller;
mod census;
mod count;
mod duplicates;
mod factor;
mod labeller;
mod labels;
mod reference;
mod table_labeller;

pub use self::census::{SyllableCensus, SyllableLevel};
pub use self::count::{confirm_syllables, count_syllables, list_syllable_representatives};
pub use self::duplicates::{DuplicateClass, Duplicates};
pub use self::factor::{Factoriser, OptimalWords};
pub use self::reference::{Maneuver, ReferenceSyllables};
pub use crate::syllable_error::SyllableError;
