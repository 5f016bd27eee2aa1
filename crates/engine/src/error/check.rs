//! Failures of the checks that a count makes on its own results.

use num_bigint::BigUint;

/// A result that is inconsistent. The cause is a bug or faulty hardware.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CheckError {
    /// The sum of the rows contradicts the size that group theory gives.
    #[error(
        "a self-check failed: the rows to depth {depth} sum to {total}, but the space has {size} positions"
    )]
    RowSum {
        /// The last depth in the sum.
        depth: u32,
        /// The sum of the rows.
        total: BigUint,
        /// The number of positions in the space.
        size: BigUint,
    },
    /// A sum of Burnside's lemma is not divisible by the order of the group.
    #[error(
        "a self-check failed: at depth {depth}, {sum} is not a multiple of the group order {group_order}"
    )]
    NotDivisible {
        /// The depth of the row.
        depth: u32,
        /// The sum over the row's positions.
        sum: u128,
        /// The order of the group.
        group_order: usize,
    },
    /// No word of the expected cost leads to a counted position.
    #[error("a self-check failed: no sequence leads to a position at depth {depth}")]
    MissingPath {
        /// The depth at which the position was counted.
        depth: u32,
    },
    /// The bitset index does not have one bit for each position.
    #[error(
        "a self-check failed: the index has {indexed_count} positions, but the space has {size}"
    )]
    IndexSize {
        /// The number of positions in the index.
        indexed_count: BigUint,
        /// The number of positions in the space.
        size: BigUint,
    },
    /// A reachable position has no bit in the bitset index.
    #[error("a self-check failed: a position is missing from the index")]
    MissingFromIndex,
    /// A move does not map the rows of the bitset index onto each other.
    #[error("a self-check failed: a move does not permute the rows of the index")]
    IndexLinks,
    /// Two engines counted one row differently.
    #[error("a self-check failed: two engines disagree at depth {depth}")]
    RowChanged {
        /// The depth of the row.
        depth: u32,
    },
    /// A different number of edges leave a level than enter the next.
    #[error(
        "a self-check failed: {increasing_count} moves increase the distance at depth {depth}, but {reducing_count} reduce it at the next depth"
    )]
    EdgeBalance {
        /// The depth of the first level.
        depth: u32,
        /// The number of edges from that level to the next.
        increasing_count: u128,
        /// The number of edges from the next level to that one.
        reducing_count: u128,
    },
    /// A fraction of the space is no whole number of positions.
    #[error("a self-check failed: depth {depth} has no whole number of positions")]
    FractionalRow {
        /// The depth of the row.
        depth: u32,
    },
    /// A check that a caller of the engine made, such as a comparison with a published table.
    #[error(transparent)]
    External(Box<dyn std::error::Error + Send + Sync>),
}
