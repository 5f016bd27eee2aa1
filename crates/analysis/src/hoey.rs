//! The check of a count's rows against Dan Hoey's linear recurrence.
//!
//! No row may exceed the bound. In a group, a small breadth-first search that shares no table with
//! the count also finds the first depth at which the bound is not exact, and its exact shortfall.

use cubecensus_engine::PlanError;
use cubecensus_puzzle::Space;
use itertools::Itertools;

use crate::axes::Axes;
use crate::error::Error;
use crate::graph::Graph;
use crate::means::Means;
use crate::recurrence::MAX_LENGTH;
pub use crate::recurrence::Recurrence;

/// The search stores at most this many symmetry classes, and counts one more level.
const MAX_SEARCH_CLASSES: f64 = 5000.0;
/// The memory limit of the search, which needs under 1 MB on the cube.
const SEARCH_MEMORY_BYTES: u64 = 16 << 20;
/// A count is checked only if the squared generator count times the sticker count is at most this.
const MAX_COMMUTATION_WORK: usize = 100_000;
/// A count is checked only if each axis's order times the sticker count is at most this.
const MAX_AXIS_STICKERS: usize = 20_000;
/// The order of the 3x3x3's group.
const CUBE_ORDER: u128 = 43_252_003_274_489_856_000;
/// The 3x3x3's axis elements by length, in quarter turns and in face turns.
const CUBE_AXIS_ELEMENT_COUNTS: [&[u128]; 2] = [&[12, 18, 12, 3], &[18, 27]];

/// The required relation between a row and the bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expectation {
    /// The row equals the bound.
    Equal,
    /// The row is less than the bound by exactly this number, at the first depth with duplicates.
    ShortBy(u128),
    /// The row does not exceed the bound.
    AtMost,
}

/// The comparison of a row with the bound that the earlier rows give.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BoundCheck {
    /// The bound, or `u128::MAX` if it is larger.
    pub prediction: u128,
    /// The bound minus the row, saturated.
    pub shortfall: i128,
    /// The required shortfall.
    pub expectation: Expectation,
}

impl BoundCheck {
    /// Returns whether the row meets the expectation.
    pub fn is_satisfied(&self) -> bool {
        match self.expectation {
            Expectation::Equal => self.shortfall == 0,
            Expectation::ShortBy(expected) => u128::try_from(self.shortfall) == Ok(expected),
            Expectation::AtMost => self.shortfall >= 0,
        }
    }
}

/// A checker for the rows of a count.
#[derive(Clone, Debug)]
pub struct HoeyCheck {
    recurrence: Recurrence,
    /// The expectations for depths 1, 2 and so on, up to the first that is not equality.
    exact_expectations: Vec<Expectation>,
    is_whole_cube: bool,
}

impl HoeyCheck {
    /// Returns the check for a count of `space` to `max_depth`, or of all depths if that is `None`.
    ///
    /// The space alone decides what is checked. On the whole 3x3x3 in quarter or face turns, rows
    /// are checked exactly up to the first shortfall. On any other space with a few small axes and
    /// no illegal positions they must not exceed the bound. Otherwise the result is `None`.
    ///
    /// The search for the first shortfall runs on the current rayon pool. Outside a pool it runs
    /// on one thread that ends before this returns; the global pool is never started.
    ///
    /// # Errors
    ///
    /// That thread cannot be started, or the search cannot allocate its memory.
    pub fn for_count(space: &Space, max_depth: Option<u32>) -> Result<Option<Self>, Error> {
        let commutation_work =
            (space.generators().len().pow(2)).saturating_mul(space.shape().sticker_count());
        if !space.constraints().is_empty() || commutation_work > MAX_COMMUTATION_WORK {
            return Ok(None);
        }
        let axes = Axes::with_size_limit(space, MAX_AXIS_STICKERS);
        let Some(recurrence) = axes.and_then(|axes| Recurrence::from_axes(&axes)) else {
            return Ok(None);
        };
        let mut check = Self::new(space, recurrence);
        if check.is_whole_cube {
            run_in_any_pool(|| check.search_first_shortfall(space, max_depth))??;
        }
        Ok(Some(check))
    }

    /// Returns the check of `space` that is exact up to the first shortfall, if a small search to
    /// `max_depth` finds it. Returns `None` unless the space is a group with a [`Recurrence`].
    pub fn from_space(space: &Space, max_depth: Option<u32>) -> Option<Self> {
        let mut check = Self::new(space, Recurrence::from_space(space)?);
        run_in_any_pool(|| check.search_first_shortfall(space, max_depth))
            .flatten()
            .ok()?;
        Some(check)
    }

    /// Returns the check that only compares rows of `space` with the bound from `recurrence`.
    fn new(space: &Space, recurrence: Recurrence) -> Self {
        let is_whole_cube = CUBE_AXIS_ELEMENT_COUNTS.contains(&recurrence.axis_element_counts())
            && Graph::is_supported(space)
            && space.size() == Some(&CUBE_ORDER.into());
        Self {
            recurrence,
            exact_expectations: Vec::new(),
            is_whole_cube,
        }
    }

    /// Sets the exact expectations from a search of the first levels of `space`, up to `max_depth`.
    fn search_first_shortfall(
        &mut self,
        space: &Space,
        max_depth: Option<u32>,
    ) -> Result<(), Error> {
        let recurrence = &self.recurrence;
        let max_positions = MAX_SEARCH_CLASSES * space.symmetries().len() as f64;
        let max_depth = max_depth.unwrap_or(u32::MAX).min(MAX_LENGTH);
        let radius = (1..=max_depth)
            .take_while(|&depth| recurrence.estimate_ball_size(depth) <= max_positions)
            .count();
        let graph = Graph::new(space, radius as u32, Means::of(SEARCH_MEMORY_BYTES))?;
        let mut counts = (0..=graph.radius())
            .map(|depth| graph.position_count(depth))
            .collect_vec();
        let compute_shortfall = |counts: &[u128], depth: usize| {
            recurrence
                .predict_next_row(&counts[..depth])
                .saturating_sub(counts[depth])
        };
        let is_exact = (1..counts.len()).all(|depth| compute_shortfall(&counts, depth) == 0);
        if is_exact && graph.radius() < max_depth {
            counts.push(graph.count_beyond_radius(space));
        }
        self.exact_expectations = (1..counts.len())
            .map(|depth| match compute_shortfall(&counts, depth) {
                0 => Expectation::Equal,
                shortfall => Expectation::ShortBy(shortfall),
            })
            .take_while_inclusive(|&expectation| expectation == Expectation::Equal)
            .collect();
        Ok(())
    }

    /// Returns the recurrence that rows are checked against.
    pub fn recurrence(&self) -> &Recurrence {
        &self.recurrence
    }

    /// Returns whether the space is the 3x3x3's whole group in quarter or face turns, for which
    /// Hoey stated the recurrence.
    pub fn is_whole_cube(&self) -> bool {
        self.is_whole_cube
    }

    /// Returns the first depth at which the bound is not exact and its shortfall, if one was found.
    pub fn first_shortfall(&self) -> Option<(u32, u128)> {
        match *self.exact_expectations.last()? {
            Expectation::ShortBy(shortfall) => {
                Some((self.exact_expectations.len() as u32, shortfall))
            }
            _ => None,
        }
    }

    /// Compares the last of `counts`, which starts at depth 0, with its bound. Depth 0 has none.
    pub fn check_row(&self, counts: &[u128]) -> Option<BoundCheck> {
        let (&count, earlier_counts) = counts.split_last()?;
        let expectation = self
            .exact_expectations
            .get(earlier_counts.len().checked_sub(1)?);
        let prediction =
            (self.recurrence.try_predict_next_row(earlier_counts)).unwrap_or(u128::MAX);
        let saturated = if count > prediction {
            i128::MIN
        } else {
            i128::MAX
        };
        Some(BoundCheck {
            prediction,
            shortfall: prediction.checked_signed_diff(count).unwrap_or(saturated),
            expectation: expectation.copied().unwrap_or(Expectation::AtMost),
        })
    }
}

/// Runs `work` on the current rayon pool, or else on one scoped thread.
fn run_in_any_pool<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, Error> {
    if rayon::current_thread_index().is_some() {
        return Ok(work());
    }
    rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .build_scoped(rayon::ThreadBuilder::run, |pool| pool.install(work))
        .map_err(|cause| {
            let error = PlanError::ThreadStart {
                thread_count: 1,
                cause: cause.to_string(),
            };
            Error::Engine(error.into())
        })
}
