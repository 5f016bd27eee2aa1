//! Parses positions and goals: sequences, facelet strings and KPuzzle patterns.

mod matching;
mod parser;
mod patterns;
