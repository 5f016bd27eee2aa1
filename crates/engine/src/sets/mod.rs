//! The engines for subsets and for goal sets that are too large to list.
//!
//! | Engine | Counts |
//! |---|---|
//! | `join` | A subset, by a hash join of the two halves of every word that ends in it |
//! | `patterns` | The distances from a goal set, from a table for each of its components |
//! | `bfs` | Both, and every statistic, by storing the whole space |

mod component_codecs;
mod component_table;
mod exhaustive;
mod join;
mod patterns;
mod planning;
mod row_sums;
mod union;

pub(crate) use exhaustive::count_exhaustively;
pub(crate) use join::count_by_join;
pub(crate) use patterns::{UnionCount, count_by_patterns};
pub(crate) use planning::{needs_own_plan, plan_sets};
