//! Readers for definition files: twsearch's `.tws`, ksolve's `.def`, KPuzzle JSON, JSON lists of
//! permutations, and GAP.

mod block_search;
mod builder;
mod gap;
mod json;
mod kpuzzle;
mod load;
mod permutation_list;
mod tws;

pub(crate) use kpuzzle::read_pattern;
pub(crate) use load::{normalise_text, read_text_file};
