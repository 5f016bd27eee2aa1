//! Verifies candidate symmetries of a space, and enumerates the group that they generate.

use rustc_hash::FxHashMap;

use super::colour_map::ColourMap;
use super::constraint::ColourConstraint;
use crate::error::SpaceError;
use crate::generator::Generator;
use crate::group::EnumeratedGroup;
use crate::permutation::Permutation;
use crate::position::{Colour, Position};
use crate::shape::Shape;
use crate::symmetry::Symmetry;

/// Maximum order of a symmetry group: a cube's 48 isometries times the 24 rotations of its frame.
///
/// A space that has more symmetries uses a subgroup.
pub const MAX_SYMMETRIES: usize = 1152;

/// The symmetries accepted so far, and the structure that they must preserve.
pub(super) struct SymmetryCollector<'a> {
    shape: &'a Shape,
    generator_costs: FxHashMap<&'a Permutation, u32>,
    goals: &'a [Position],
    constraints: &'a [ColourConstraint],
    group: EnumeratedGroup<Symmetry>,
}

impl<'a> SymmetryCollector<'a> {
    /// Starts with the trivial group of the space of `shape`, `generators`, `goals` and `constraints`.
    pub fn new(
        shape: &'a Shape,
        generators: &'a [Generator],
        goals: &'a [Position],
        constraints: &'a [ColourConstraint],
    ) -> Self {
        let max_colour = goals.iter().flat_map(Position::colours).copied().max();
        let identity = Symmetry {
            sticker_permutation: Permutation::identity(shape.sticker_count()),
            colour_map: (0..=max_colour.unwrap_or(0)).collect(),
        };
        Self {
            shape,
            generator_costs: generators
                .iter()
                .map(|generator| (&generator.permutation, generator.cost))
                .collect(),
            goals,
            constraints,
            group: EnumeratedGroup::new(identity, Symmetry::then),
        }
    }

    /// Adds `rotations`, each with the identity colour map.
    pub fn add_rotations(&mut self, rotations: &[Permutation]) -> Result<(), SpaceError> {
        for rotation in rotations {
            let symmetry = Symmetry {
                sticker_permutation: rotation.clone(),
                colour_map: self.identity().colour_map.clone(),
            };
            if !self.group.contains(&symmetry) && !self.preserves_generators(rotation) {
                return Err(SpaceError::MovesNotRotationInvariant);
            }
            self.group.try_add_generator(symmetry, MAX_SYMMETRIES);
        }
        Ok(())
    }

    /// Adds a symmetry with `sticker_permutation`, and returns whether the group now has one.
    ///
    /// The identity adds all the colour maps that only exchange goals.
    pub fn try_insert(&mut self, sticker_permutation: &Permutation) -> bool {
        let permuted_goals: Vec<_> = self
            .goals
            .iter()
            .map(|goal| goal.apply_permutation(sticker_permutation))
            .collect();
        let mut preserves_generators = None;
        let mut is_accepted = false;
        for target in self.goals {
            let Some(colour_map) = self.find_colour_map(&permuted_goals, target) else {
                continue;
            };
            let symmetry = Symmetry {
                sticker_permutation: sticker_permutation.clone(),
                colour_map,
            };
            is_accepted |= self.group.contains(&symmetry)
                || (*preserves_generators
                    .get_or_insert_with(|| self.preserves_generators(sticker_permutation))
                    && self.preserves_constraints(&symmetry)
                    && self.group.try_add_generator(symmetry, MAX_SYMMETRIES));
            // Any other target gives this symmetry times one that fixes every sticker.
            if is_accepted && !sticker_permutation.is_identity() {
                break;
            }
        }
        is_accepted
    }

    /// Returns whether inversion preserves distances.
    ///
    /// That needs one goal of distinct pieces, no constraint, and inverses of equal cost.
    pub fn has_inversion(&self) -> bool {
        self.goals.len() == 1
            && self.goals[0].colours() == self.identity().sticker_permutation.sources()
            && self.constraints.is_empty()
            && self.is_closed_under(Permutation::inverse)
    }

    pub fn order(&self) -> usize {
        self.group.elements().len()
    }

    pub fn into_elements(self) -> Vec<Symmetry> {
        self.group.into_elements()
    }

    fn identity(&self) -> &Symmetry {
        &self.group.elements()[0]
    }

    /// Returns whether `map` takes each generator to a generator of equal cost.
    fn is_closed_under(&self, map: impl Fn(&Permutation) -> Permutation) -> bool {
        let costs = &self.generator_costs;
        costs
            .iter()
            .all(|(generator, cost)| costs.get(&map(generator)) == Some(cost))
    }

    fn preserves_generators(&self, sticker_permutation: &Permutation) -> bool {
        self.is_closed_under(|generator| generator.conjugate(sticker_permutation))
    }

    /// Returns whether `symmetry` permutes the constraints, each of which excludes whole pieces.
    fn preserves_constraints(&self, symmetry: &Symmetry) -> bool {
        self.constraints.iter().all(|target| {
            let first_sticker = self.shape.stickers(target.slot).start;
            let source_sticker = symmetry.sticker_permutation.source(first_sticker);
            let (source_slot, _) = self.shape.locate_sticker(source_sticker);
            let is_excluded = |&colour: &Colour| {
                target
                    .colours
                    .contains(&symmetry.colour_map[colour as usize])
            };
            self.constraints
                .iter()
                .find(|source| source.slot == source_slot)
                .is_some_and(|source| source.colours.iter().all(is_excluded))
        })
    }

    /// Returns a colour map that takes the first of `permuted_goals` to `target`, and all to goals.
    fn find_colour_map(
        &self,
        permuted_goals: &[Position],
        target: &Position,
    ) -> Option<Vec<Colour>> {
        let mut map = ColourMap::new(self.identity().colour_map.len());
        let mut try_match = |position: &Position, goal: &Position| {
            let colours = position.colours().iter().copied();
            map.try_extend(colours.zip(goal.colours().iter().copied()))
        };
        let is_consistent = try_match(&permuted_goals[0], target)
            && permuted_goals[1..]
                .iter()
                .all(|position| self.goals.iter().any(|goal| try_match(position, goal)));
        is_consistent.then(|| map.into_images())?
    }
}
