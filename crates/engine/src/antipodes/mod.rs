//! Positions of the last non-empty row, each as a goal and a shortest word, in a bit-packed list.

mod collector;
mod list;

pub(crate) use collector::{AntipodeCollector, list_coset_representatives};
pub use list::{Antipode, Antipodes};
