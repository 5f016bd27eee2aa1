//! The reasons for which a space has no [`Graph`](crate::Graph).

/// A Cayley graph that cannot be built.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum GraphError {
    /// The positions are not the elements of a group with unit-cost, invertible generators.
    #[error(
        "this analysis needs a group: distinct pieces, one goal, a fixed frame, no illegal \
         positions, and moves of cost 1 that have inverses"
    )]
    NotAGroup,
    /// A slot's value does not fit a byte.
    #[error("this analysis needs orbits of at most {max_count} colours")]
    TooManyColours {
        /// The maximum number of colours in an orbit.
        max_count: usize,
    },
    /// A class index does not fit an edge of the move table.
    #[error(
        "the graph would have about {estimated_count:.1e} symmetry classes, and the limit is {max_count}"
    )]
    TooManyClasses {
        /// The estimated number of classes.
        estimated_count: f64,
        /// The maximum number of classes.
        max_count: u64,
    },
}
