//! The result of solving a position: bounds on its distance, and their sources.

use crate::word::Word;

/// Bounds on the distance from a position to the goals.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Distance {
    /// No solution costs less.
    pub lower_bound: u32,
    /// The search that proved `lower_bound`.
    pub lower_bound_source: LowerBoundSource,
    /// Whether the search proved `lower_bound - 1`, which a parity argument excludes.
    pub is_raised_by_parity: bool,
    /// The cheapest solution found. There is one whenever
    /// [`Space::reaches`](cubecensus_puzzle::Space::reaches) proves the position reachable.
    pub solution: Option<Solution>,
}

impl Distance {
    /// Returns whether the bounds are equal, so that the solution is optimal.
    pub fn is_exact(&self) -> bool {
        let solution = self.solution.as_ref();
        solution.is_some_and(|solution| solution.cost == self.lower_bound)
    }
}

/// The search that proved a lower bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LowerBoundSource {
    /// A search of the whole space.
    FullSearch,
    /// A search of only the orbit with this index.
    Orbit(usize),
}

/// A word that solves a position, verified on the stickers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Solution {
    /// The moves.
    pub word: Word,
    /// The sum of the costs of the moves.
    pub cost: u32,
    /// The algorithm that found `word`.
    pub method: SolutionMethod,
}

/// The algorithm that found a solution.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SolutionMethod {
    /// The search that proved the lower bound.
    FullSearch,
    /// Inverting the scramble.
    InverseScramble,
    /// Kociemba's two-phase algorithm.
    TwoPhase,
    /// Minkwitz's algorithm, on a stabiliser chain.
    StabiliserChain,
}
