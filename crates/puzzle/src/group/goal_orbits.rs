//! Size of, and membership in, the orbits of the goal positions, by backtracking in a chain.
//!
//! On a giant orbit only the sign of the permutation matters, and not even that if two of its
//! pieces are identical. Each giant is therefore replaced by two points that odd moves swap, and a
//! stabiliser chain handles the remaining *core*. The core of a 17x17x17 has under 200 points.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;
use num_bigint::BigUint;
use rustc_hash::FxHashSet;

use super::giants::find_giant_orbits;
use super::stabiliser_chain::{MAX_CHAIN_WORK, StabiliserChain};
use super::work_limit::{WorkLimit, WorkLimitExceeded};
use crate::permutation::Permutation;
use crate::position::{Colour, Position};
use crate::shape::Shape;

/// The positions that a group reaches from some goals.
#[derive(Clone, Debug)]
pub(crate) struct GoalOrbits {
    partition: StickerPartition,
    orbits: Vec<GoalOrbit>,
}

/// The orbit of one goal.
#[derive(Clone, Debug)]
struct GoalOrbit {
    goal: Position,
    reduced_goal: ReducedPosition,
    base: Vec<usize>,
    /// The group on the core, with a base that suits searches which end at `goal`.
    chain: Arc<StabiliserChain>,
}

/// The stickers of each giant orbit, and all other stickers.
#[derive(Clone, Debug)]
struct StickerPartition {
    giants: Vec<Range<usize>>,
    core_stickers: Vec<usize>,
}

/// The part of a position that determines its orbit.
#[derive(Clone, Debug)]
struct ReducedPosition {
    /// The colours of each giant orbit, sorted.
    giant_colours: Vec<Vec<Colour>>,
    core_colours: Vec<Colour>,
}

impl GoalOrbits {
    /// Computes the orbits of `goals`, positions of `shape`, under `generators`.
    pub fn new(
        shape: &Shape,
        generators: &[&Permutation],
        goals: &[Position],
    ) -> Result<Self, WorkLimitExceeded> {
        let partition = StickerPartition::new(shape, generators);
        let core_generators = generators
            .iter()
            .map(|generator| partition.restrict_to_core(generator))
            .collect_vec();
        let core_generators = core_generators.iter().collect_vec();
        let mut result = Self {
            partition,
            orbits: Vec::new(),
        };
        let mut work_limit = WorkLimit::new(MAX_CHAIN_WORK);
        for goal in goals {
            let reduced_goal = result.partition.reduce_position(goal);
            if result.find_orbit(&reduced_goal, &mut work_limit)?.is_some() {
                continue;
            }
            let base = choose_base(shape, goal, &reduced_goal.core_colours);
            let chain = match result.orbits.iter().find(|orbit| orbit.base == base) {
                Some(orbit) => Arc::clone(&orbit.chain),
                None => Arc::new(StabiliserChain::with_limits(
                    base.iter().copied(),
                    &core_generators,
                    usize::MAX,
                    &mut work_limit,
                )?),
            };
            result.orbits.push(GoalOrbit {
                goal: goal.clone(),
                reduced_goal,
                base,
                chain,
            });
        }
        Ok(result)
    }

    /// Returns the number of distinct orbits.
    pub fn orbit_count(&self) -> usize {
        self.orbits.len()
    }

    /// Returns the total number of positions in the orbits.
    pub fn count_positions(&self) -> Result<BigUint, WorkLimitExceeded> {
        let mut work_limit = WorkLimit::new(MAX_CHAIN_WORK);
        let count_orbit = |orbit: &GoalOrbit| {
            let goal = &orbit.reduced_goal;
            let giant_count: BigUint = goal
                .giant_colours
                .iter()
                .map(|colours| count_even_arrangements(colours))
                .product();
            Ok(giant_count
                * orbit
                    .chain
                    .count_images(&goal.core_colours, &mut work_limit)?)
        };
        self.orbits.iter().map(count_orbit).sum()
    }

    /// Returns a group element that maps some goal to `position`, if there is one.
    pub fn find_element(
        &self,
        position: &Position,
    ) -> Result<Option<Permutation>, WorkLimitExceeded> {
        let reduced = self.partition.reduce_position(position);
        let found = self.find_orbit(&reduced, &mut WorkLimit::new(MAX_CHAIN_WORK))?;
        Ok(found.map(|(orbit, core_element)| {
            self.partition
                .lift_element(&core_element.inverse(), &orbit.goal, position)
        }))
    }

    /// Returns the orbit that contains `position`, and a map from its core to that of the goal.
    fn find_orbit(
        &self,
        position: &ReducedPosition,
        work_limit: &mut WorkLimit,
    ) -> Result<Option<(&GoalOrbit, Permutation)>, WorkLimitExceeded> {
        let start = &position.core_colours;
        for orbit in &self.orbits {
            let target = &orbit.reduced_goal.core_colours;
            if position.giant_colours == orbit.reduced_goal.giant_colours
                && start.iter().sorted().eq(target.iter().sorted())
                && let Some(element) = orbit.chain.find_element(start, target, work_limit)?
            {
                return Ok(Some((orbit, element)));
            }
        }
        Ok(None)
    }
}

/// Returns the order in which a search for `goal` assigns the points of `core_colours`.
///
/// Rare colours come first, since they have the smallest branching factor. The most frequent
/// colour of each orbit of `shape` comes last, since the others determine it.
fn choose_base(shape: &Shape, goal: &Position, core_colours: &[Colour]) -> Vec<usize> {
    let frequencies = core_colours.iter().counts();
    let find_mode = |orbit| {
        let colours = goal.colours()[shape.orbit_stickers(orbit)].iter();
        colours.max_by_key(|colour| frequencies.get(colour))
    };
    let modes: FxHashSet<_> = (0..shape.orbits().len()).filter_map(find_mode).collect();
    let get_sort_key = |&point: &usize| {
        let frequency = frequencies[&core_colours[point]];
        (
            frequency > 1 && modes.contains(&core_colours[point]),
            frequency,
        )
    };
    (0..core_colours.len())
        .sorted_by_key(get_sort_key)
        .collect()
}

impl StickerPartition {
    /// Separates the giant orbits of `shape` under `generators` from the others.
    fn new(shape: &Shape, generators: &[&Permutation]) -> Self {
        let mut giants = Vec::new();
        let mut core_stickers = Vec::new();
        for (orbit, is_giant) in find_giant_orbits(shape, generators).into_iter().enumerate() {
            if is_giant {
                giants.push(shape.orbit_stickers(orbit));
            } else {
                core_stickers.extend(shape.orbit_stickers(orbit));
            }
        }
        Self {
            giants,
            core_stickers,
        }
    }

    /// Returns the action of `permutation` on the core, with two sign points for each giant.
    fn restrict_to_core(&self, permutation: &Permutation) -> Permutation {
        let find_core_source = |&sticker: &usize| {
            self.core_stickers
                .partition_point(|&other| other < permutation.source(sticker))
        };
        let mut sources = self
            .core_stickers
            .iter()
            .map(find_core_source)
            .collect_vec();
        for giant in &self.giants {
            let restriction = permutation.restrict_to(giant.clone());
            let is_odd = restriction.is_some_and(|restriction| restriction.is_odd());
            let sign_point = sources.len();
            sources.push(sign_point + usize::from(is_odd));
            sources.push(sign_point + usize::from(!is_odd));
        }
        Permutation::from_fn(sources.len(), |point| sources[point])
    }

    /// Extends `core_element` to all stickers, so that it maps the giants of `start` to `target`.
    fn lift_element(
        &self,
        core_element: &Permutation,
        start: &Position,
        target: &Position,
    ) -> Permutation {
        let mut sources = vec![0; start.colours().len()];
        for (point, &sticker) in self.core_stickers.iter().enumerate() {
            sources[sticker] = self.core_stickers[core_element.source(point)];
        }
        let sign_points = (self.core_stickers.len()..).step_by(2);
        for (giant, sign_point) in self.giants.iter().zip(sign_points) {
            let colours = &start.colours()[giant.clone()];
            let sort = find_sorting_permutation(colours);
            let unsort = find_sorting_permutation(&target.colours()[giant.clone()]).inverse();
            let mut element = sort.then(&unsort);
            if element.is_odd() != (core_element.source(sign_point) != sign_point) {
                // The core determines the sign unless two pieces are identical: swap those.
                let is_duplicate =
                    |&rank: &usize| colours[sort.source(rank - 1)] == colours[sort.source(rank)];
                let rank = (1..colours.len())
                    .find(is_duplicate)
                    .expect("two pieces are identical");
                let mut swapped = sort.sources().to_vec();
                swapped.swap(rank - 1, rank);
                element = Permutation::from_fn(swapped.len(), |point| {
                    swapped[unsort.source(point)] as usize
                });
            }
            for (point, sticker) in giant.clone().enumerate() {
                sources[sticker] = giant.start + element.source(point);
            }
        }
        Permutation::from_fn(sources.len(), |sticker| sources[sticker])
    }

    fn reduce_position(&self, position: &Position) -> ReducedPosition {
        let get_colour = |&sticker: &usize| position.colours()[sticker];
        let mut core_colours = self.core_stickers.iter().map(get_colour).collect_vec();
        let mut giant_colours = Vec::new();
        for giant in &self.giants {
            let colours = &position.colours()[giant.clone()];
            let sorted = colours.iter().copied().sorted().collect_vec();
            core_colours.extend(if !are_distinct(&sorted) {
                [sorted[0], sorted[0]]
            } else if find_sorting_permutation(colours).is_odd() {
                [sorted[1], sorted[0]]
            } else {
                [sorted[0], sorted[1]]
            });
            giant_colours.push(sorted);
        }
        ReducedPosition {
            giant_colours,
            core_colours,
        }
    }
}

/// Returns the permutation that stably sorts `colours`.
fn find_sorting_permutation(colours: &[Colour]) -> Permutation {
    let sources = (0..colours.len())
        .sorted_by_key(|&index| colours[index])
        .collect_vec();
    Permutation::from_fn(sources.len(), |rank| sources[rank])
}

fn are_distinct(sorted_colours: &[Colour]) -> bool {
    sorted_colours.is_sorted_by(|left, right| left < right)
}

/// Returns the number of arrangements of `sorted_colours` under even permutations.
fn count_even_arrangements(sorted_colours: &[Colour]) -> BigUint {
    let compute_factorial = |number: usize| (1..=number).product::<BigUint>();
    let divisor = if are_distinct(sorted_colours) {
        2u8.into()
    } else {
        let runs = sorted_colours.chunk_by(|left, right| left == right);
        runs.map(|run| compute_factorial(run.len()))
            .product::<BigUint>()
    };
    compute_factorial(sorted_colours.len()) / divisor
}
