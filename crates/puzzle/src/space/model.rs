//! The [`Space`] type and its accessors. Group-theoretic properties are computed lazily.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use num_bigint::BigUint;
use num_traits::ToPrimitive;

use super::constraint::ColourConstraint;
use super::goal_set::GoalComponent;
use super::goals::GoalLabel;
use super::piece_mask::PieceMask;
use super::reduction::Reduction;
use super::subset::Subset;
use crate::generator::Generator;
use crate::group::{GoalOrbits, StabiliserChain};
use crate::permutation::Permutation;
use crate::position::{Colour, Position};
use crate::shape::Shape;
use crate::symmetry::Symmetry;

/// The value of [`Space::size_with_rotations`] for an unknown or larger size.
const MAX_APPROXIMATE_SIZE: f64 = 1e300;

/// Orbits, goals, generators with costs, and the symmetries that preserve all of these.
///
/// A space is in reduced form. Constant slots are omitted, orbits are as fine as the moves and the
/// frame allow, and an orbit has one orientation if orientations are ignored or are determined by
/// each piece's slot.
#[derive(Clone, Debug)]
pub struct Space {
    pub(super) piece_mask: PieceMask,
    pub(super) reduction: Reduction,
    pub(super) goals: Vec<Position>,
    pub(super) goal_labels: Vec<Arc<GoalLabel>>,
    pub(super) generators: Vec<Generator>,
    pub(super) symmetries: Vec<Symmetry>,
    pub(super) rotation_group: Vec<Permutation>,
    pub(super) constraints: Vec<ColourConstraint>,
    pub(super) has_inversion: bool,
    pub(super) symmetry_description: String,
    /// The index and the action of each of a cube's isometries, if those are the symmetries.
    pub(super) isometries: Vec<(usize, Permutation)>,
    pub(super) subset: Option<Subset>,
    pub(super) goal_components: Vec<GoalComponent>,
    pub(super) goal_quotient: Option<Box<Self>>,
    pub(super) cache: SpaceCache,
}

/// Properties that are computed on first use.
#[derive(Clone, Debug, Default)]
pub(super) struct SpaceCache {
    stabiliser_chain: OnceLock<Option<StabiliserChain>>,
    goal_orbits: OnceLock<Option<GoalOrbits>>,
    size: OnceLock<Option<BigUint>>,
    pub fingerprint: OnceLock<u128>,
}

impl Space {
    /// The orbits.
    pub fn shape(&self) -> &Shape {
        &self.reduction.shape
    }

    /// The colours of `orbit`. The ranges of the orbits are consecutive, from 0.
    pub fn colour_range(&self, orbit: usize) -> Range<Colour> {
        self.reduction.first_colour[orbit]..self.reduction.first_colour[orbit + 1]
    }

    /// The number of colours of all orbits.
    pub fn colour_count(&self) -> usize {
        self.reduction.next_colour.len()
    }

    /// The colour after `colour` in the cyclic order of a piece, so one sticker determines a slot.
    pub fn next_colour(&self, colour: Colour) -> Colour {
        self.reduction.next_colour[colour as usize]
    }

    /// Iterates endlessly over `colour` and its successors in the cyclic order of a piece.
    pub fn iter_piece_colours(&self, colour: Colour) -> impl Iterator<Item = Colour> {
        std::iter::successors(Some(colour), |&colour| Some(self.next_colour(colour)))
    }

    /// Returns the position in which the first sticker of each slot has `get_first_colour(slot)`.
    pub fn build_position(&self, get_first_colour: impl Fn(usize) -> Colour) -> Position {
        let shape = self.shape();
        let iter_slot_colours = |slot| {
            self.iter_piece_colours(get_first_colour(slot))
                .take(shape.stickers(slot).len())
        };
        Position::from_colours(
            (0..shape.slot_count())
                .flat_map(iter_slot_colours)
                .collect(),
        )
    }

    /// The distinct positions at distance 0. In a free frame they include every rotated copy.
    ///
    /// If there are [`Self::goal_components`], these are only the goals that those extend.
    pub fn goals(&self) -> &[Position] {
        &self.goals
    }

    /// The parts of a goal set that is too large to list; none if [`Self::goals`] is complete.
    pub fn goal_components(&self) -> &[GoalComponent] {
        &self.goal_components
    }

    /// The positions that a count is restricted to, unless it counts all.
    pub fn subset(&self) -> Option<&Subset> {
        self.subset.as_ref()
    }

    /// The space of only the pieces that the goal set depends on, if its goals can be listed there.
    /// Each of its positions represents equally many of this space, at the same distance.
    pub fn goal_quotient(&self) -> Option<&Self> {
        self.goal_quotient.as_deref()
    }

    /// Returns whether the space has a [`Self::subset`] or [`Self::goal_components`].
    pub fn has_sets(&self) -> bool {
        self.subset.is_some() || !self.goal_components.is_empty()
    }

    /// Returns whether the generators lead from any goal to any other, if group theory decides it.
    pub fn has_one_orbit(&self) -> Option<bool> {
        Some(self.get_goal_orbits()?.orbit_count() == 1)
    }

    /// The text that selects the goal `goal_index`: `solved`, a position as given, or a rotation.
    ///
    /// In a free frame a rotated copy has the name of its original, which precedes it.
    pub fn goal_name(&self, goal_index: usize) -> &str {
        &self.goal_labels[goal_index].name
    }

    /// The permutation of the whole puzzle that [`Self::goal_name`] of `goal_index` denotes.
    pub fn goal_permutation(&self, goal_index: usize) -> &Permutation {
        &self.goal_labels[goal_index].permutation
    }

    /// The generators: distinct, and none the identity. Their inverses need not be among them.
    pub fn generators(&self) -> &[Generator] {
        &self.generators
    }

    /// The maximum cost of a generator.
    pub fn max_move_cost(&self) -> u32 {
        let costs = self.generators.iter().map(|generator| generator.cost);
        costs.fold(1, u32::max)
    }

    /// The symmetry group, the identity first.
    ///
    /// Each symmetry permutes the goals, and permutes the generators preserving their costs. The
    /// group includes each element of [`Self::rotation_group`], with the identity colour map.
    pub fn symmetries(&self) -> &[Symmetry] {
        &self.symmetries
    }

    /// A description of [`Self::symmetries`], the group that defines classes of positions.
    pub fn symmetry_description(&self) -> &str {
        &self.symmetry_description
    }

    /// The rotations under which positions are identified; only the identity in a fixed frame.
    ///
    /// The group acts freely, so engines count all rotated copies and divide by its order.
    pub fn rotation_group(&self) -> &[Permutation] {
        &self.rotation_group
    }

    /// Returns the lexicographically smallest rotated copy of `position`.
    pub fn canonicalise_rotation(&self, position: &Position) -> Position {
        let rotations = self.rotation_group.iter();
        let copies = rotations.map(|rotation| position.apply_permutation(rotation));
        copies.min().expect("the rotation group has the identity")
    }

    /// The constraints that every position satisfies.
    pub fn constraints(&self) -> &[ColourConstraint] {
        &self.constraints
    }

    /// Returns whether `position` satisfies all [`Self::constraints`].
    pub fn is_legal(&self, position: &Position) -> bool {
        self.constraints
            .iter()
            .all(|constraint| constraint.is_satisfied_by(self.shape(), position))
    }

    /// Whether a position and its inverse have the same distance.
    ///
    /// If so there is one goal, which has colour `i` at sticker `i`: the colours of a position are
    /// the sources of its permutation.
    pub fn has_inversion(&self) -> bool {
        self.has_inversion
    }

    /// Returns the exact number of positions to count, if group theory gives it: those of the
    /// [`Self::subset`], if there is one.
    ///
    /// It does not with [`Self::constraints`], nor for a few very large and irregular groups.
    pub fn size(&self) -> Option<&BigUint> {
        (self.subset.as_ref()).map_or_else(|| self.whole_size(), |subset| Some(subset.size()))
    }

    /// Returns [`Self::size`] without the restriction to a subset.
    pub fn whole_size(&self) -> Option<&BigUint> {
        let compute_size = || {
            if !self.constraints.is_empty() {
                return None;
            }
            Some(self.get_goal_orbits()?.count_positions().ok()? / self.rotation_group.len())
        };
        self.cache.size.get_or_init(compute_size).as_ref()
    }

    /// Returns the approximate number of positions with all rotated copies; 1e300 if unknown.
    pub fn size_with_rotations(&self) -> f64 {
        let size = self.size().and_then(ToPrimitive::to_f64);
        (size.unwrap_or(f64::INFINITY) * self.rotation_group.len() as f64).min(MAX_APPROXIMATE_SIZE)
    }

    /// Projects the solved puzzle after `permutation`, which acts on the whole puzzle, to this space.
    ///
    /// Returns `None` if a piece is outside its orbit. Otherwise see [`Self::reaches`].
    pub fn position(&self, permutation: &Permutation) -> Option<Position> {
        self.reduction
            .reduce_position(&self.piece_mask.project_position(permutation)?)
    }

    /// Restricts `permutation`, which acts on the whole puzzle, to this space's stickers.
    ///
    /// Returns `None` if it exchanges them with omitted stickers.
    pub fn project_permutation(&self, permutation: &Permutation) -> Option<Permutation> {
        self.reduction
            .reduce_permutation(&self.piece_mask.project_permutation(permutation)?)
    }

    /// Returns whether the generators lead from a goal to `position`, or `None` if only a search
    /// can decide. For a state of the whole puzzle, use
    /// [`ReachabilityChecker`](crate::ReachabilityChecker).
    pub fn reaches(&self, position: &Position) -> Option<bool> {
        if !self.is_legal(position)
            || self
                .get_goal_orbits()?
                .find_element(position)
                .ok()?
                .is_none()
        {
            return Some(false);
        }
        // Illegal positions may block every path that the group has.
        self.constraints.is_empty().then_some(true)
    }

    /// Returns a product of generators that takes some goal to `position`, if one is found.
    /// [`Self::constraints`] are ignored.
    pub fn find_group_element(&self, position: &Position) -> Option<Permutation> {
        self.get_goal_orbits()?.find_element(position).ok()?
    }

    /// The chain of the generators' group with the stickers as its base, unless it is too large.
    pub fn stabiliser_chain(&self) -> Option<&StabiliserChain> {
        let base = 0..self.shape().sticker_count();
        let build_chain = || StabiliserChain::new(base, self.generator_permutations());
        self.cache
            .stabiliser_chain
            .get_or_init(build_chain)
            .as_ref()
    }

    /// Returns this space with each generator inverted under its name: distances run to the goals.
    #[must_use]
    pub fn invert_generators(&self) -> Self {
        let mut inverted = self.clone();
        for generator in &mut inverted.generators {
            generator.permutation = generator.permutation.inverse();
        }
        inverted.cache.fingerprint.take();
        inverted
    }

    pub(super) fn generator_permutations(&self) -> Vec<&Permutation> {
        self.generators
            .iter()
            .map(|generator| &generator.permutation)
            .collect()
    }

    fn get_goal_orbits(&self) -> Option<&GoalOrbits> {
        let compute_orbits =
            || GoalOrbits::new(self.shape(), &self.generator_permutations(), &self.goals).ok();
        self.cache.goal_orbits.get_or_init(compute_orbits).as_ref()
    }
}
