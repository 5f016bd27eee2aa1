//! Torsten Minkwitz's algorithm: a word for any group element, from a stabiliser chain whose
//! transversal elements carry words.

mod alphabet;
mod parity_correction;
mod small_support;
mod table;

pub(super) use self::table::MinkwitzTable;
