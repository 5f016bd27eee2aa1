//! Reader for GAP scripts: a parser, a partial evaluator, and inference of pieces from the moves.

mod builtins;
mod expressions;
mod interpreter;
mod lexer;
mod library;
mod operators;
mod parser;
mod reader;
mod selection;
mod syntax;
mod transcript;
mod value;

pub(super) use reader::{is_gap_script, read_definition};
