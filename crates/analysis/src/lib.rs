//! Analyses of a puzzle's Cayley graph: syllables, identities, bounds, random walks and distances.
//!
//! A [`Word`] is a sequence of a space's generators. An analysis that enumerates words reads their
//! positions from a [`Graph`], a ball of the Cayley graph, and takes its resources from [`Means`].

mod axes;
pub mod bounds;
pub mod distance;
mod error;
mod graph;
mod graph_error;
pub mod hoey;
pub mod identities;
mod means;
mod recurrence;
pub mod sampling;
mod sign_characters;
mod syllable_error;
pub mod syllables;
pub mod walk;
mod word;

pub use error::Error;
pub use graph::{Graph, Node};
pub use graph_error::GraphError;
pub use means::Means;
pub use word::{Word, replay, spell};
