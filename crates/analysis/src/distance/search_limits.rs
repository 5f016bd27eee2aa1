//! The limits and the result of a search for a shortest word.

use cubecensus_puzzle::Space;

use crate::word::Word;

/// The default work limit, times the slots of a position. On the 3x3x3 it allows a table of 8q or
/// 7f, and words of 6q or 5f.
const DEFAULT_SLOT_WORK: f64 = 100e6;
/// Spaces with fewer slots have the work limit of this many.
const MIN_SLOT_COUNT: usize = 20;
/// The ratio of the extended work limit to the default.
const EXTENDED_WORK_FACTOR: f64 = 25.0;

/// When a search stops without having found a shortest word.
#[derive(Clone, Copy)]
pub(crate) struct SearchLimits {
    /// The maximum number of table entries or look-ups that one step is expected to take.
    pub(super) max_work: f64,
    /// The search stops once it has proved this lower bound.
    pub(super) target_lower_bound: u32,
    /// Whether `max_work` is ignored in a space that can be counted in full.
    pub(super) is_unlimited_if_countable: bool,
    /// The number of similar searches, this one included, that will share the tables.
    pub expected_search_count: usize,
}

impl SearchLimits {
    /// Returns limits that make the search exact up to `depth`, whatever the work.
    pub fn up_to_depth(depth: u32) -> Self {
        Self {
            max_work: f64::INFINITY,
            target_lower_bound: depth.saturating_add(1),
            is_unlimited_if_countable: false,
            expected_search_count: 1,
        }
    }

    /// Returns limits that take a fraction of a second in `space`.
    pub fn default_limits(space: &Space) -> Self {
        Self {
            max_work: DEFAULT_SLOT_WORK / space.shape().slot_count().max(MIN_SLOT_COUNT) as f64,
            target_lower_bound: u32::MAX,
            is_unlimited_if_countable: false,
            expected_search_count: 1,
        }
    }

    /// Returns limits that take several seconds in `space`, for a search that has no fallback.
    pub fn extended_limits(space: &Space) -> Self {
        let mut limits = Self::default_limits(space);
        limits.max_work *= EXTENDED_WORK_FACTOR;
        limits
    }
}

/// The result of a search for a shortest word from a goal to a position.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum SearchResult {
    /// The letters of a shortest word in reverse order, and its cost.
    Shortest(Word, u32),
    /// No word costs less than this.
    AtLeast(u32),
    /// No word reaches the position.
    Unreachable,
}
