//! Combines an exact search with three upper bounds and the lower bounds of single orbits.

use std::cell::OnceCell;

use cubecensus_engine::internal::MemoryBudget;
use cubecensus_puzzle::{Permutation, Position, Space};

use super::exact_search::ExactSearch;
use super::minkwitz::MinkwitzTable;
use super::orbit_abstraction::OrbitAbstraction;
use super::result::{Distance, LowerBoundSource, Solution, SolutionMethod};
use super::scramble::PowerTable;
use super::search_limits::{SearchLimits, SearchResult};
use super::two_phase::TwoPhaseSolver;
use crate::error::Error;
use crate::means::Means;
use crate::sign_characters::find_sign_characters;
use crate::word::Word;

/// Minkwitz's algorithm takes at least this many moves for each slot, so it is not tried if a
/// shorter solution is known.
const MIN_MINKWITZ_MOVES_PER_SLOT: usize = 5;

/// A space, and the derived spaces that the tables of a [`Solver`] borrow.
pub struct Spaces<'a> {
    space: &'a Space,
    /// `space` with inverted generators: its words from the goals are solutions in reverse.
    inverted_space: OnceCell<Space>,
    orbit_abstractions: OnceCell<Vec<OrbitAbstraction>>,
}

impl<'a> Spaces<'a> {
    /// Creates the storage for the spaces that are derived from `space`.
    pub fn of(space: &'a Space) -> Self {
        Self {
            space,
            inverted_space: OnceCell::new(),
            orbit_abstractions: OnceCell::new(),
        }
    }

    /// Returns the space with inverted generators.
    fn inverted_space(&self) -> &Space {
        self.inverted_space.get_or_init(|| {
            // The copy then shares the stabiliser chain behind the size.
            self.space.size();
            self.space.invert_generators()
        })
    }

    /// Returns the approximate memory of the derived spaces.
    fn estimate_bytes(&self) -> u64 {
        let space = self.space;
        let permutation_count = space.generators().len()
            + 2 * space.symmetries().len()
            + space.goals().len()
            + space.rotation_group().len();
        (permutation_count * space.shape().sticker_count() * size_of::<u32>()) as u64
    }
}

/// Finds distances in one space. Its tables grow as needed, and serve all later positions.
///
/// ```
/// use cubecensus_analysis::distance::{Solver, Spaces};
/// use cubecensus_analysis::{Means, replay, spell};
/// use cubecensus_puzzle::{Metric, Space};
///
/// let space = Space::cube(Metric::Qtm);
/// let position = replay(&space, &space.goals()[0], &[0, 0, 0, 4]);
/// let spaces = Spaces::of(&space);
/// let mut solver = Solver::new(&spaces, None, Means::of(1 << 30))?;
/// let distance = solver.solve(&position, None)?.expect("it can be solved");
/// assert!(distance.is_exact());
/// assert_eq!(spell(&space, &distance.solution.unwrap().word), "R' U");
/// # Ok::<(), cubecensus_analysis::Error>(())
/// ```
pub struct Solver<'a> {
    space: &'a Space,
    spaces: &'a Spaces<'a>,
    means: Means<'a>,
    budget: MemoryBudget,
    limits: SearchLimits,
    /// Whether the costs of all solutions of a position have the same parity.
    has_cost_parity: bool,
    exact_search: ExactSearch<'a>,
    /// A search for each of the orbit abstractions.
    orbit_searches: Vec<ExactSearch<'a>>,
    power_table: OnceCell<PowerTable>,
    two_phase_solver: OnceCell<Option<TwoPhaseSolver>>,
    minkwitz_table: Option<MinkwitzTable>,
}

impl<'a> Solver<'a> {
    /// Creates a solver for the space of `spaces` that is exact up to `depth`, and runs with
    /// `means`.
    ///
    /// Without a depth it is exact in any space that can be counted in full within an hour. In a
    /// larger space it searches briefly: to 14 quarter turns or 12 face turns on the 3x3x3.
    ///
    /// # Errors
    /// A copy of the space exceeds the memory of `means`.
    pub fn new(spaces: &'a Spaces, depth: Option<u32>, means: Means<'a>) -> Result<Self, Error> {
        let space = spaces.space;
        if space.has_sets() {
            return Err(Error::SetsUnsupported);
        }
        let means = means.reserve_memory("the solver", spaces.estimate_bytes())?;
        let budget = MemoryBudget::new(means.memory);
        let limits = match depth {
            Some(depth) => SearchLimits::up_to_depth(depth),
            None if space.constraints().is_empty() => SearchLimits {
                is_unlimited_if_countable: true,
                ..SearchLimits::default_limits(space)
            },
            // With illegal positions, only the search can find a solution.
            None => SearchLimits::extended_limits(space),
        };
        let generators = space.generators().iter();
        let cost_parities = generators
            .map(|generator| generator.cost % 2 == 1)
            .collect();
        Ok(Self {
            space,
            spaces,
            means,
            limits,
            has_cost_parity: find_sign_characters(space).contains(&cost_parities),
            exact_search: ExactSearch::with_budget(spaces.inverted_space(), means, budget.clone()),
            orbit_searches: Vec::new(),
            power_table: OnceCell::new(),
            two_phase_solver: OnceCell::new(),
            minkwitz_table: None,
            budget,
        })
    }

    /// Returns bounds on the distance of `position`, or `None` if it cannot be solved.
    ///
    /// `scramble` is the moves that make `position` from a goal, if they are known.
    ///
    /// # Errors
    /// The observer cancels, or the memory is too small for a search or for any solution.
    pub fn solve(
        &mut self,
        position: &Position,
        scramble: Option<&[Permutation]>,
    ) -> Result<Option<Distance>, Error> {
        if self.space.reaches(position) == Some(false) {
            return Ok(None);
        }
        let mut solution = scramble.and_then(|scramble| self.invert_scramble(position, scramble));
        let mut limits = self.limits;
        if let Some(solution) = &solution {
            let sufficient_bound = solution.cost.saturating_sub(self.has_cost_parity.into());
            limits.target_lower_bound = limits.target_lower_bound.min(sufficient_bound);
        }
        let lower_bound = match self.exact_search.find_shortest_word(position, limits)? {
            SearchResult::Shortest(word, cost) => {
                solution =
                    Some(self.verify_solution(position, word, SolutionMethod::FullSearch)?);
                cost
            }
            SearchResult::AtLeast(lower_bound) => lower_bound,
            SearchResult::Unreachable => return Ok(None),
        };
        let mut distance = Distance {
            lower_bound,
            lower_bound_source: LowerBoundSource::FullSearch,
            is_raised_by_parity: false,
            solution,
        };
        self.apply_parity(&mut distance);
        if !distance.is_exact() && self.space.constraints().is_empty() {
            self.improve_upper_bound(position, &mut distance.solution)?;
            self.apply_parity(&mut distance);
        }
        if !distance.is_exact() {
            self.improve_lower_bound(position, &mut distance)?;
            self.apply_parity(&mut distance);
        }
        Ok((distance.lower_bound < u32::MAX).then_some(distance))
    }

    /// Returns the inverse of `scramble` in generators, if it has one that solves `position`.
    fn invert_scramble(&self, position: &Position, scramble: &[Permutation]) -> Option<Solution> {
        let power_table = self.power_table.get_or_init(|| PowerTable::new(self.space));
        let word = power_table.invert_scramble(self.space, scramble)?;
        self.verify_solution(position, word, SolutionMethod::InverseScramble)
            .ok()
    }

    /// Raises the lower bound of `distance` by 1 if its parity differs from that of every solution.
    fn apply_parity(&self, distance: &mut Distance) {
        if self.has_cost_parity
            && let Some(solution) = &distance.solution
            && solution.cost % 2 != distance.lower_bound % 2
        {
            distance.lower_bound = distance.lower_bound.saturating_add(1);
            distance.is_raised_by_parity = true;
        }
    }

    /// Replaces `best` by a cheaper solution of `position` from a group-theoretic algorithm.
    fn improve_upper_bound(
        &mut self,
        position: &Position,
        best: &mut Option<Solution>,
    ) -> Result<(), Error> {
        let Some(element) = self.space.find_group_element(position) else {
            return Ok(());
        };
        let known_length = best.as_ref().map(|solution| solution.word.len());
        let mut result = self.find_inverse_word(&element, known_length);
        if result.as_ref().is_err_and(Error::is_out_of_memory) {
            self.exact_search.release_tables();
            self.orbit_searches.clear();
            result = self.find_inverse_word(&element, known_length);
        }
        let (word, method) = match result {
            Ok(Some(found)) => found,
            Ok(None) => return Ok(()),
            Err(error) if error.is_out_of_memory() && best.is_some() => return Ok(()),
            Err(error) => return Err(error),
        };
        if method == SolutionMethod::TwoPhase {
            best.take_if(|solution| solution.word.len() > TwoPhaseSolver::MAX_LENGTH);
        }
        let solution = self.verify_solution(position, word, method)?;
        if best.as_ref().is_none_or(|best| solution.cost < best.cost) {
            *best = Some(solution);
        }
        Ok(())
    }

    /// Returns a word for the inverse of `element`, and the algorithm that found it. Returns `None`
    /// if no algorithm is expected to improve on a word of `known_length`.
    fn find_inverse_word(
        &mut self,
        element: &Permutation,
        known_length: Option<usize>,
    ) -> Result<Option<(Word, SolutionMethod)>, Error> {
        let space = self.space;
        let two_phase_solver = match self.two_phase_solver.get() {
            Some(solver) => solver,
            None => {
                let solver = TwoPhaseSolver::new(space, &self.budget)?;
                self.two_phase_solver.get_or_init(|| solver)
            }
        };
        if let Some(solver) = two_phase_solver
            && let Some(word) = solver.find_inverse_word(space, element)
        {
            return Ok(Some((word, SolutionMethod::TwoPhase)));
        }
        let min_length = MIN_MINKWITZ_MOVES_PER_SLOT * space.shape().slot_count();
        if known_length.is_some_and(|length| length <= min_length) {
            return Ok(None);
        }
        let table = match &mut self.minkwitz_table {
            Some(table) => table,
            empty => empty.insert(MinkwitzTable::new(space, self.means, &self.budget)?),
        };
        let word = table.find_inverse_word(space, element, known_length, self.means)?;
        Ok(word.map(|word| (word, SolutionMethod::StabiliserChain)))
    }

    /// Raises the lower bound of `distance` to the distances of single orbits of `position`.
    fn improve_lower_bound(
        &mut self,
        position: &Position,
        distance: &mut Distance,
    ) -> Result<(), Error> {
        let spaces = self.spaces;
        let abstractions = (spaces.orbit_abstractions)
            .get_or_init(|| OrbitAbstraction::list_all(spaces.inverted_space()));
        if self.orbit_searches.is_empty() {
            let searches = abstractions.iter().map(|abstraction| {
                ExactSearch::without_bitset(&abstraction.space, self.means, self.budget.clone())
            });
            self.orbit_searches = searches.collect();
        }
        let solution = distance.solution.as_ref();
        let target_lower_bound = solution.map_or(u32::MAX, |solution| solution.cost);
        for (abstraction, search) in abstractions.iter().zip(&mut self.orbit_searches) {
            if !abstraction.may_exceed_depth(distance.lower_bound) {
                continue;
            }
            let limits = SearchLimits {
                target_lower_bound,
                ..SearchLimits::default_limits(&abstraction.space)
            };
            let orbit_position = abstraction.project_position(self.space, position);
            let lower_bound = match search.find_shortest_word(&orbit_position, limits) {
                Ok(SearchResult::Shortest(_, bound) | SearchResult::AtLeast(bound)) => bound,
                Ok(SearchResult::Unreachable) => u32::MAX,
                Err(error) if error.is_out_of_memory() => continue,
                Err(error) => return Err(error),
            };
            if lower_bound > distance.lower_bound {
                distance.lower_bound = lower_bound;
                distance.lower_bound_source = LowerBoundSource::Orbit(abstraction.orbit_index);
                distance.is_raised_by_parity = false;
            }
        }
        Ok(())
    }

    /// Applies `word`, which `method` found, to the stickers of `position`. Fails unless it passes
    /// only legal positions and ends at a goal.
    fn verify_solution(
        &self,
        position: &Position,
        word: Word,
        method: SolutionMethod,
    ) -> Result<Solution, Error> {
        let space = self.space;
        let end = (space.trace_word(position, &word)).try_fold(position.clone(), |_, next| {
            space.is_legal(&next).then_some(next)
        });
        if !end.is_some_and(|end| space.goals().contains(&end)) {
            let sequence = space.format_word(&word);
            return Err(Error::InvalidSolution { sequence });
        }
        Ok(Solution {
            cost: space.word_cost(&word),
            word,
            method,
        })
    }
}
