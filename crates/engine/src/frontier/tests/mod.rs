//! Tests of the frontier table against a naive breadth-first search.

mod checkpoint;
mod levels;
mod resources;
mod support;
