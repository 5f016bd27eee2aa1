//! Command output: a stream of fields, tables and notes, rendered by one formatter per format.
//!
//! Each item is written as soon as its format allows. The first table is the result: CSV and b-files
//! hold only that table, and print the other items on standard error.

mod cell;
mod column;
mod formatter;
mod json;
mod markdown;
mod sections;
mod tabular;
#[cfg(test)]
mod tests;
mod text;
mod writer;

pub use cell::{Cell, replace_control_characters};
pub use column::Column;
pub use writer::{Format, Report};
