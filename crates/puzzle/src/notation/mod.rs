//! Move notation: a recursive-descent parser, its syntax tree, and parsed sequences.

mod parser;
mod sequence;
mod syntax_tree;

pub(crate) use parser::{MoveParser, parse_comma_separated, parse_generator_list, parse_sequence};
pub use sequence::Sequence;
pub(crate) use syntax_tree::{Atom, MoveId, Term, evaluate_terms, flatten_terms};
