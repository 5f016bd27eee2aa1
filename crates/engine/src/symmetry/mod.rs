//! Symmetry reduction: group tables, action tables and sym-coordinates.

pub(crate) mod action_table;
pub(crate) mod move_set;
pub mod sym_coordinate;
pub mod tables;
#[cfg(test)]
mod tests;
