//! The distance of one position from the goals: exact where a search is feasible, and otherwise
//! between a proved lower bound and the cost of a solution.

mod dijkstra;
mod exact_search;
mod goal_table;
mod meet_in_the_middle;
mod minkwitz;
mod orbit_abstraction;
mod peephole;
mod result;
mod scramble;
mod search_limits;
mod solver;
#[cfg(test)]
mod tests;
mod two_phase;

pub(crate) use self::exact_search::ExactSearch;
pub use self::result::{Distance, LowerBoundSource, Solution, SolutionMethod};
pub(crate) use self::search_limits::{SearchLimits, SearchResult};
pub use self::solver::{Solver, Spaces};
