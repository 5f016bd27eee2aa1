//! Selects among three exact algorithms, by switching to the next once the work done so far exceeds
//! what that would cost to set up.
//!
//! 1. Bidirectional Dijkstra search needs no set-up. It finishes any small space.
//! 2. Meet-in-the-middle search reaches much deeper in a space that grows exponentially.
//! 3. A bitset of the whole space answers every query at once.

use std::cell::OnceCell;

use cubecensus_engine::internal::bitset::BitsetSearch;
use cubecensus_engine::internal::frontier::FilteredTable;
use cubecensus_engine::internal::{Executor, MemoryBudget, Reservation};
use cubecensus_engine::{Depth, Engine, Error as EngineError, Plan, PlanError, Request};
use cubecensus_puzzle::{Position, Space};

use super::dijkstra::BidirectionalDijkstra;
use super::meet_in_the_middle::MeetInTheMiddle;
use super::search_limits::{SearchLimits, SearchResult};
use crate::error::Error;
use crate::means::Means;

/// Dijkstra search always gets this much work, in positions times stickers: some milliseconds.
const INITIAL_STICKER_WORK: f64 = 3e6;
/// A space is small if its positions times its stickers are at most this.
const MAX_SMALL_STICKER_COUNT: f64 = 1e9;
/// In a small space, a bitset is planned only after Dijkstra search has done this much work.
const MIN_WORK_BEFORE_PLANNING: f64 = 2e6;
/// A space grows slowly if Dijkstra search exceeds this radius with its initial work.
const MAX_FAST_GROWTH_RADIUS: u32 = 24;
/// If that radius exceeds this many moves, the levels are too small for a frontier table.
const MAX_TABLE_MOVE_COUNT: u32 = 1000;
/// The positions that one thread of a search visits in a second.
const WORK_PER_SECOND: f64 = 6e6;
/// A space is countable if a whole count is expected to take at most this long.
const MAX_COUNT_SECONDS: f64 = 3600.0;
/// A space is also countable if its number of symmetry classes has at most this many bits.
const MAX_CLASS_COUNT_BITS: u64 = 35;
/// No count is planned for a space whose size has more bits than this.
const MAX_PLANNED_SIZE_BITS: u64 = 50;

/// Finds shortest words from the goals of a space. Its tables are retained for later searches.
pub(crate) struct ExactSearch<'a> {
    policy: SwitchingPolicy<'a>,
    stage: Stage<'a>,
}

/// The current algorithm. Only one exists at a time, so that it can use all the memory.
enum Stage<'a> {
    /// No table has been built.
    Empty,
    /// Dijkstra search, until the policy's work limit.
    Dijkstra(BidirectionalDijkstra<'a>),
    /// Dijkstra search, in a space that is too wide or too deep for a frontier table.
    DijkstraOnly(BidirectionalDijkstra<'a>),
    MeetInTheMiddle(Box<MeetInTheMiddle<'a>>),
    Bitset {
        search: Box<BitsetSearch<'a>>,
        _reservation: Reservation,
    },
}

/// The properties of a space that determine when to switch algorithms.
struct SwitchingPolicy<'a> {
    space: &'a Space,
    means: Means<'a>,
    budget: MemoryBudget,
    /// The radius that Dijkstra search reached with its initial work.
    initial_radius: OnceCell<u32>,
    /// The plan of a count of the whole space, if one is feasible.
    count_plan: OnceCell<Option<Plan>>,
}

impl<'a> ExactSearch<'a> {
    /// Creates a search of `space` that has all the memory of `means`.
    pub fn new(space: &'a Space, means: Means<'a>) -> Self {
        Self::with_budget(space, means, MemoryBudget::new(means.memory))
    }

    /// Creates a search of `space` that runs with `means`, and allocates from a shared `budget`.
    pub(super) fn with_budget(space: &'a Space, means: Means<'a>, budget: MemoryBudget) -> Self {
        let policy = SwitchingPolicy {
            space,
            means,
            budget,
            initial_radius: OnceCell::new(),
            count_plan: OnceCell::new(),
        };
        Self {
            policy,
            stage: Stage::Empty,
        }
    }

    /// Creates a search of `space` with `means` and a shared `budget` that never builds a bitset.
    pub(super) fn without_bitset(space: &'a Space, means: Means<'a>, budget: MemoryBudget) -> Self {
        let mut search = Self::with_budget(space, means, budget);
        search.policy.count_plan = OnceCell::from(None);
        search
    }

    /// Frees the tables. The next search builds new ones.
    pub(super) fn release_tables(&mut self) {
        self.stage = Stage::Empty;
    }

    /// Searches for a shortest word from a goal to `position`, within `limits`.
    pub fn find_shortest_word(
        &mut self,
        position: &Position,
        limits: SearchLimits,
    ) -> Result<SearchResult, Error> {
        if matches!(self.stage, Stage::Empty) {
            self.advance_stage(limits)?;
        }
        let mut lower_bound = 0;
        loop {
            match self.run_stage(position, limits) {
                Ok(SearchResult::AtLeast(bound)) => lower_bound = bound.max(lower_bound),
                Ok(result) => return Ok(result),
                // The other algorithms need less memory for each position.
                Err(error)
                    if error.is_out_of_memory() && matches!(self.stage, Stage::Dijkstra(_)) => {}
                Err(error) => {
                    self.release_tables();
                    return Err(error);
                }
            }
            if lower_bound >= limits.target_lower_bound || !self.advance_stage(limits)? {
                return Ok(SearchResult::AtLeast(lower_bound));
            }
        }
    }

    /// Returns the bitset of the whole space, if that is the current algorithm.
    pub fn find_bitset(&self) -> Option<&BitsetSearch<'a>> {
        match &self.stage {
            Stage::Bitset { search, .. } => Some(search),
            _ => None,
        }
    }

    /// Returns the current table of the positions near the goals, if it reaches `depth`.
    pub fn find_table(&self, depth: u32) -> Option<&FilteredTable<'a>> {
        let Stage::MeetInTheMiddle(search) = &self.stage else {
            return None;
        };
        Some(search.entries()).filter(|entries| depth <= entries.max_depth())
    }

    /// Searches for `position` with the current algorithm, within `limits` and its own work limit.
    fn run_stage(
        &mut self,
        position: &Position,
        limits: SearchLimits,
    ) -> Result<SearchResult, Error> {
        let policy = &self.policy;
        let target = limits.target_lower_bound;
        match &mut self.stage {
            Stage::Empty => Ok(SearchResult::AtLeast(0)),
            Stage::Dijkstra(search) => search.find_shortest_word(position, target, |search| {
                policy.prefers_dijkstra(search, limits)
            }),
            Stage::DijkstraOnly(search) => {
                let work_limit = search.total_work() + policy.resolve_max_work(limits);
                let budget = &policy.budget;
                search.find_shortest_word(position, target, |search| {
                    // The hash tables must be able to double.
                    let has_memory = budget.available_bytes() > budget.limit_bytes() / 2;
                    let has_work = search.total_work() < work_limit || policy.may_be_small(search);
                    work_limit.is_infinite() || (has_work && has_memory)
                })
            }
            Stage::MeetInTheMiddle(search) => {
                let max_work = match policy.estimate_bitset_work(limits) {
                    Some(bitset_work) => bitset_work - search.total_work(),
                    None => policy.resolve_max_work(limits),
                };
                search.find_shortest_word(position, SearchLimits { max_work, ..limits })
            }
            Stage::Bitset { search, .. } => {
                let Some(mut word) = search.find_shortest_word(position) else {
                    return Ok(SearchResult::Unreachable);
                };
                word.reverse();
                let cost = policy.space.word_cost(&word);
                Ok(SearchResult::Shortest(word, cost))
            }
        }
    }

    /// Replaces the current algorithm by the next. Returns false if `limits` allow none.
    fn advance_stage(&mut self, limits: SearchLimits) -> Result<bool, Error> {
        let policy = &mut self.policy;
        let has_bitset = || policy.estimate_bitset_work(limits).is_some();
        let prefers_bitset = match &self.stage {
            Stage::Empty => {
                self.stage = policy.start_dijkstra()?;
                return Ok(true);
            }
            Stage::Dijkstra(_) => policy.is_small() && has_bitset(),
            Stage::MeetInTheMiddle(_) if has_bitset() => true,
            Stage::DijkstraOnly(_) | Stage::MeetInTheMiddle(_) | Stage::Bitset { .. } => {
                return Ok(false);
            }
        };
        self.stage = Stage::Empty;
        if prefers_bitset {
            match policy.start_bitset() {
                // The plan's memory is an estimate, and a table adapts to any limit.
                Err(error) if error.is_out_of_memory() => policy.count_plan = OnceCell::from(None),
                result => {
                    self.stage = result?;
                    return Ok(true);
                }
            }
        }
        self.stage = policy.start_table()?;
        Ok(true)
    }
}

impl<'a> SwitchingPolicy<'a> {
    /// Returns whether the space is known to be small.
    fn is_small(&self) -> bool {
        let position_count =
            self.space.size_with_rotations() / self.space.rotation_group().len() as f64;
        position_count * self.space.shape().sticker_count() as f64 <= MAX_SMALL_STICKER_COUNT
    }

    /// Returns whether `search` should do more work, rather than be replaced by an algorithm that
    /// `limits` allow.
    fn prefers_dijkstra(&self, search: &BidirectionalDijkstra, limits: SearchLimits) -> bool {
        let work = search.total_work();
        let sticker_count = self.space.shape().sticker_count() as f64;
        if work * sticker_count < INITIAL_STICKER_WORK {
            return true;
        }
        let initial_radius = *self.initial_radius.get_or_init(|| search.goal_radius());
        if self.is_small() {
            return work < MIN_WORK_BEFORE_PLANNING
                || self
                    .estimate_bitset_work(limits)
                    .is_none_or(|bitset_work| work < bitset_work);
        }
        // If a small space grows fast, a table finishes it as well.
        initial_radius > MAX_FAST_GROWTH_RADIUS && self.may_be_small(search)
    }

    /// Returns whether the size of the space is unknown, and `search` has not shown it to be large.
    fn may_be_small(&self, search: &BidirectionalDijkstra) -> bool {
        let sticker_count = search.reached_count() * self.space.shape().sticker_count();
        self.space.size().is_none() && sticker_count as f64 <= MAX_SMALL_STICKER_COUNT
    }

    /// Returns the work limit of one step of a search with `limits`.
    fn resolve_max_work(&self, limits: SearchLimits) -> f64 {
        let has_few_classes = self.space.size().is_some_and(|size| {
            let class_count =
                size * self.space.rotation_group().len() / self.space.symmetries().len();
            class_count.bits() <= MAX_CLASS_COUNT_BITS
        });
        if limits.is_unlimited_if_countable && (has_few_classes || self.plan_count().is_some()) {
            return f64::INFINITY;
        }
        limits.max_work
    }

    /// Returns the plan of a count of the whole space, if that takes at most `MAX_COUNT_SECONDS`.
    fn plan_count(&self) -> Option<&Plan> {
        let create_plan = || {
            self.space
                .size()
                .filter(|size| size.bits() <= MAX_PLANNED_SIZE_BITS)?;
            let request = Request {
                depth: Depth::All,
                engine: self.is_small().then_some(Engine::Bitset),
                // With antipodes, a bitset stores the depths from which paths are reconstructed.
                antipodes: 1,
                ..self.means.to_request()
            };
            let plan = Plan::new(self.space, &request).ok()?;
            (plan.expected_seconds <= MAX_COUNT_SECONDS).then_some(plan)
        };
        self.count_plan.get_or_init(create_plan).as_ref()
    }

    /// Returns the search work that takes as long as building a bitset, if one is planned and
    /// `limits` allow it.
    fn estimate_bitset_work(&self, limits: SearchLimits) -> Option<f64> {
        if !self.is_small() && self.resolve_max_work(limits).is_finite() {
            return None;
        }
        let plan = self
            .plan_count()
            .filter(|plan| plan.engine == Engine::Bitset)?;
        Some(plan.expected_seconds * plan.threads as f64 * WORK_PER_SECOND)
    }

    /// Starts Dijkstra search, or a table if that lacks the memory.
    fn start_dijkstra(&self) -> Result<Stage<'a>, Error> {
        match BidirectionalDijkstra::new(self.space, self.means, &self.budget) {
            Err(error) if error.is_out_of_memory() => self.start_table(),
            result => result.map(Stage::Dijkstra),
        }
    }

    /// Starts meet-in-the-middle search, or Dijkstra search if no frontier table suits the space.
    fn start_table(&self) -> Result<Stage<'a>, Error> {
        let start_dijkstra_only = || {
            BidirectionalDijkstra::new(self.space, self.means, &self.budget)
                .map(Stage::DijkstraOnly)
        };
        let initial_radius = self.initial_radius.get().copied().unwrap_or(0);
        if initial_radius / self.space.max_move_cost() > MAX_TABLE_MOVE_COUNT {
            return start_dijkstra_only();
        }
        match MeetInTheMiddle::new(self.space, initial_radius, self.means, &self.budget) {
            Ok(search) => Ok(Stage::MeetInTheMiddle(Box::new(search))),
            Err(Error::Engine(EngineError::Plan(PlanError::Unsupported { .. }))) => {
                start_dijkstra_only()
            }
            Err(Error::Engine(EngineError::Plan(PlanError::Infeasible(_)))) => {
                Err(EngineError::out_of_memory().into())
            }
            Err(error) => Err(error),
        }
    }

    /// Builds the planned bitset of the whole space.
    fn start_bitset(&self) -> Result<Stage<'a>, Error> {
        let plan = self.plan_count().expect("a bitset is planned");
        let reservation = self
            .budget
            .reserve(plan.expected_memory.min(self.means.memory))?;
        let search = Executor::new(plan, self.space)?.run_bitset_search(self.means.observer)?;
        Ok(Stage::Bitset {
            search: Box::new(search),
            _reservation: reservation,
        })
    }
}
