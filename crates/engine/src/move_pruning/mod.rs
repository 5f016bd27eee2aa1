//! Move pruning: shortlex normal forms of short words, which show that longer words are redundant.
//!
//! In this module a *word* lists generators in reverse order of application, as a backward search
//! meets them. Words are ordered by cost, and then lexicographically. Every subword of a position's
//! smallest word is itself a normal form, so a word with any other subword can be pruned.

mod automaton;
mod normal_forms;
mod pairs;
#[cfg(test)]
mod tests;

pub(crate) use self::automaton::{
    AutomatonLimits, AutomatonState, CanonicalSequenceAutomaton, DEFAULT_AUTOMATON_WORK,
};
pub use self::pairs::MovePairTable;
