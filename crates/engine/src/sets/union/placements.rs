//! Enumerates the locations of some pieces, up to symmetry.
//!
//! A stabiliser chain factors each group element into a *placement*, which gives the slots of those
//! pieces, and a twist of them.

use std::cmp::Ordering;

use cubecensus_puzzle::{Permutation, Space, StabiliserChain};
use itertools::Itertools;
use num_bigint::BigUint;

use super::pieces::find_twins;
use crate::error::{EngineLimit, Error, PlanError};
use crate::request::Engine;
use crate::sets::join::to_float;

/// The enumeration is split into at least this many tasks, if it has that many placements.
const MIN_TASK_COUNT: usize = 8192;
/// The time to generate a placement and compare it with its images.
const PLACEMENT_SECONDS: f64 = 50e-9;

/// A callback that receives the current sticker of each sticker of the goal, and the number of
/// such locations that those represent.
pub type VisitFn<'f> = dyn FnMut(&Permutation, usize) -> Result<(), Error> + 'f;

/// One level of the chain. Its elements map a piece's slot in the goal to its current slot.
struct ChainLevel {
    /// The slot whose image this level fixes, if it is part of the placement.
    slot: usize,
    slot_maps: Vec<Permutation>,
    sticker_maps: Vec<Permutation>,
}

/// The placements and twists of some pieces.
pub struct PlacementTree {
    sticker_count: usize,
    /// The slots of the pieces in the first goal.
    relevant_slots: Vec<usize>,
    placement_levels: Vec<ChainLevel>,
    twist_levels: Vec<ChainLevel>,
    /// The number of levels whose choices identify a task.
    task_level_count: usize,
    /// Each symmetry's map of the slots, and its inverse.
    symmetries: Vec<(Permutation, Permutation)>,
    /// For each slot, the previous one with an interchangeable piece, which must be placed in a
    /// smaller slot. Either this or `symmetries` reduces the enumeration, not both.
    previous_twins: Vec<Option<usize>>,
    /// The number of placements that each enumerated one represents, through `previous_twins`.
    twin_order_count: BigUint,
}

impl PlacementTree {
    /// Prepares to enumerate the pieces of `relevant_slots` in the first goal of `space`.
    pub fn new(space: &Space, relevant_slots: Vec<usize>) -> Result<Self, PlanError> {
        let (placement_levels, twist_levels) = build_levels(space, &relevant_slots)?;
        let mut symmetries = list_slot_symmetries(space, &relevant_slots);
        let (mut previous_twins, mut twin_order_count) = find_twins(space, &relevant_slots);
        if twin_order_count > symmetries.len().into() {
            symmetries.truncate(1);
        } else {
            previous_twins.fill(None);
            twin_order_count = 1u8.into();
        }
        let has_few_tasks =
            |&count: &usize| count_elements(&placement_levels[..count]) < MIN_TASK_COUNT.into();
        Ok(Self {
            sticker_count: space.shape().sticker_count(),
            task_level_count: (0..placement_levels.len())
                .take_while(has_few_tasks)
                .count(),
            relevant_slots,
            placement_levels,
            twist_levels,
            symmetries,
            previous_twins,
            twin_order_count,
        })
    }

    /// Removes the last levels of twists from the enumeration, and returns their products: at most
    /// `max_count`.
    pub fn split_off_twists(&mut self, max_count: usize) -> Vec<Permutation> {
        let mut twists = vec![Permutation::identity(self.sticker_count)];
        while let Some(level) =
            (self.twist_levels).pop_if(|level| twists.len() * level.slot_maps.len() <= max_count)
        {
            let products = level.sticker_maps.iter().cartesian_product(&twists);
            twists = products.map(|(outer, inner)| outer.then(inner)).collect();
        }
        twists
    }

    /// Returns the number of distinct locations of the pieces, with their twists.
    pub fn count_locations(&self) -> BigUint {
        count_elements(&self.placement_levels) * count_elements(&self.twist_levels)
    }

    /// Returns the sum of the weights of all tasks, if each location has `completion_count`.
    pub fn compute_total_weight(&self, completion_count: u64) -> BigUint {
        self.count_locations() * completion_count / &self.twin_order_count
    }

    /// Returns an estimate of the processor time of all tasks, if a visit takes `visit_seconds`.
    pub fn estimate_seconds(&self, visit_seconds: f64) -> f64 {
        let placement_count = count_elements(&self.placement_levels) / &self.twin_order_count;
        let twist_seconds = to_float(&count_elements(&self.twist_levels)) * visit_seconds;
        to_float(&placement_count)
            * (PLACEMENT_SECONDS + twist_seconds / self.symmetries.len() as f64)
    }

    /// Returns the number of tasks.
    pub fn task_count(&self) -> usize {
        let task_levels = self.placement_levels[..self.task_level_count].iter();
        task_levels.map(|level| level.slot_maps.len()).product()
    }

    /// Yields numbers that determine the placements of each task.
    pub fn iter_task_parameters(&self) -> impl Iterator<Item = u64> {
        let maps = (self.placement_levels.iter())
            .flat_map(|level| &level.slot_maps)
            .chain(self.symmetries.iter().map(|(map, _)| map));
        let numbers = maps.flat_map(Permutation::sources).map(|&n| u64::from(n));
        numbers.chain([self.task_count() as u64])
    }

    /// Calls `visit` with each location of the pieces in task `task_index`.
    pub fn run_task(&self, mut task_index: usize, visit: &mut VisitFn<'_>) -> Result<(), Error> {
        let level_count = self.placement_levels.len();
        let mut choices = vec![0; level_count];
        for level_index in (0..self.task_level_count).rev() {
            let choice_count = self.placement_levels[level_index].slot_maps.len();
            choices[level_index] = task_index % choice_count;
            task_index /= choice_count;
        }
        let identity = Permutation::identity(self.previous_twins.len());
        let mut task = Task {
            tree: self,
            placements: identity.sources().repeat(level_count + 1),
            choices,
            visit,
        };
        task.place_pieces(0)
    }

    /// Returns the number of images of `placement` under the symmetries, unless one is smaller.
    #[inline]
    fn weigh_placement(&self, placement: &[u32]) -> Option<usize> {
        let mut stabiliser_order = 1;
        for (map, inverse) in &self.symmetries[1..] {
            let mut orderings = self.relevant_slots.iter().map(|&slot| {
                inverse.sources()[placement[map.source(slot)] as usize].cmp(&placement[slot])
            });
            match orderings.find(|ordering| ordering.is_ne()) {
                Some(Ordering::Less) => return None,
                Some(_) => {}
                None => stabiliser_order += 1,
            }
        }
        Some(self.symmetries.len() / stabiliser_order)
    }

    /// Returns whether `placement` has the piece of `slot` after its previous twin.
    #[inline]
    fn is_ordered(&self, placement: &[u32], slot: usize) -> bool {
        self.previous_twins[slot].is_none_or(|twin| placement[twin] < placement[slot])
    }
}

/// The depth-first enumeration of the placements that start with given choices.
struct Task<'t, 'f> {
    tree: &'t PlacementTree,
    /// For each number of chosen levels, the product of the choices on the slots.
    placements: Vec<u32>,
    choices: Vec<usize>,
    visit: &'t mut VisitFn<'f>,
}

impl Task<'_, '_> {
    /// Visits the placements that extend the choices before `level_index`.
    fn place_pieces(&mut self, level_index: usize) -> Result<(), Error> {
        let tree = self.tree;
        let slot_count = tree.previous_twins.len();
        let Some(level) = tree.placement_levels.get(level_index) else {
            let placement = &self.placements[level_index * slot_count..];
            let Some(weight) = tree.weigh_placement(placement) else {
                return Ok(());
            };
            if !(tree.relevant_slots.iter()).all(|&slot| tree.is_ordered(placement, slot)) {
                return Ok(());
            }
            let identity = Permutation::identity(tree.sticker_count);
            let factors = tree.placement_levels.iter().zip(&self.choices);
            let locations = factors.fold(identity, |product, (level, &choice)| match choice {
                0 => product,
                _ => product.then(&level.sticker_maps[choice]),
            });
            return self.twist_pieces(&locations, &tree.twist_levels, weight);
        };
        let choices = match level_index < tree.task_level_count {
            true => self.choices[level_index]..self.choices[level_index] + 1,
            false => 0..level.slot_maps.len(),
        };
        for choice in choices {
            let (parent, child) =
                self.placements[level_index * slot_count..].split_at_mut(slot_count);
            for (target, &source) in child.iter_mut().zip(level.slot_maps[choice].sources()) {
                *target = parent[source as usize];
            }
            if tree.is_ordered(child, level.slot) {
                self.choices[level_index] = choice;
                self.place_pieces(level_index + 1)?;
            }
        }
        Ok(())
    }

    /// Visits, with `weight`, every twist by `levels` of the stickers at `locations`.
    fn twist_pieces(
        &mut self,
        locations: &Permutation,
        levels: &[ChainLevel],
        weight: usize,
    ) -> Result<(), Error> {
        let Some((level, deeper_levels)) = levels.split_first() else {
            return (self.visit)(locations, weight);
        };
        (level.sticker_maps.iter())
            .try_for_each(|map| self.twist_pieces(&locations.then(map), deeper_levels, weight))
    }
}

/// Returns the number of products of one element of each of `levels`.
fn count_elements(levels: &[ChainLevel]) -> BigUint {
    levels.iter().map(|level| level.slot_maps.len()).product()
}

/// Returns the action of `permutation`, of the stickers of `space`, on the slots.
fn project_to_slots(space: &Space, permutation: &Permutation) -> Permutation {
    let shape = space.shape();
    let find_source = |slot| {
        shape
            .locate_sticker(permutation.source(shape.stickers(slot).start))
            .0
    };
    let sources = (0..shape.slot_count()).map(|slot| find_source(slot) as u32);
    Permutation::from_sources(sources.collect()).expect("moves and symmetries permute the slots")
}

/// Returns the levels of a chain of `space` that place the pieces of `relevant_slots`, and those
/// that then twist them.
fn build_levels(
    space: &Space,
    relevant_slots: &[usize],
) -> Result<(Vec<ChainLevel>, Vec<ChainLevel>), PlanError> {
    // The points of the chain are the stickers, and then the slots.
    let shape = space.shape();
    let sticker_count = shape.sticker_count();
    let extend_to_slots = |permutation: &Permutation| {
        let slot_map = project_to_slots(space, permutation);
        let slots = slot_map
            .sources()
            .iter()
            .map(|slot| slot + sticker_count as u32);
        let sources = permutation.sources().iter().copied().chain(slots).collect();
        Permutation::from_sources(sources).expect("both parts are permutations")
    };
    let generators = space.generators().iter();
    let generators = generators
        .map(|g| extend_to_slots(&g.permutation))
        .collect_vec();
    let relevant_points = (relevant_slots.iter().map(|slot| sticker_count + slot))
        .chain(
            relevant_slots
                .iter()
                .map(|&slot| shape.stickers(slot).start),
        )
        .collect_vec();
    let base = (relevant_points.iter().copied()).chain(0..sticker_count + shape.slot_count());
    let chain = StabiliserChain::new(base.unique(), &generators).ok_or(PlanError::Unsupported {
        engine: Engine::Patterns,
        limit: EngineLimit::GroupTooLarge,
    })?;
    let (mut placement_levels, mut twist_levels) = (Vec::new(), Vec::new());
    for (point, elements) in chain.transversals() {
        if !relevant_points.contains(&point) {
            break;
        }
        let restrict = |element: &Permutation| {
            Permutation::from_sources(element.sources()[..sticker_count].to_vec())
        };
        let sticker_maps = elements.iter().filter_map(restrict).collect_vec();
        let level = ChainLevel {
            slot: point.saturating_sub(sticker_count),
            slot_maps: sticker_maps
                .iter()
                .map(|map| project_to_slots(space, map))
                .collect(),
            sticker_maps,
        };
        match point < sticker_count {
            true => twist_levels.push(level),
            false => placement_levels.push(level),
        }
    }
    Ok((placement_levels, twist_levels))
}

/// Returns the action on the slots, and its inverse, of each symmetry of `space` that fixes the
/// first goal and permutes `relevant_slots`. The identity is first.
fn list_slot_symmetries(
    space: &Space,
    relevant_slots: &[usize],
) -> Vec<(Permutation, Permutation)> {
    let goal = &space.goals()[0];
    (space.symmetries().iter())
        .filter(|symmetry| symmetry.map_position(goal) == *goal)
        .map(|symmetry| project_to_slots(space, &symmetry.sticker_permutation))
        .filter(|map| {
            (relevant_slots.iter()).all(|&slot| relevant_slots.contains(&map.source(slot)))
        })
        .map(|map| (map.clone(), map.inverse()))
        .collect()
}
