//! Goal sets that are too large to list: unions of patterns, each followed by a subgroup.

use std::sync::Arc;

use itertools::Itertools;
use num_bigint::BigUint;

use super::pattern::Pattern;
use super::subgroup::Subgroup;
use super::subset::count_orbit;
use crate::error::SpaceError;
use crate::permutation::Permutation;
use crate::position::Position;
use crate::shape::Shape;
use crate::symmetry::Symmetry;

/// A base point, and the coset representatives of its level.
type Transversal = (usize, Vec<Permutation>);

/// The positions that match a pattern, each followed by any element of a subgroup.
///
/// The distance from them depends only on a position's *state*: its labels under the pattern, or
/// its coset of the subgroup if [`Self::has_coset_states`].
#[derive(Clone, Debug)]
pub struct GoalComponent {
    pattern: Pattern,
    subgroup: Subgroup,
    state_count: BigUint,
    /// The transversals of `subgroup` with their base points, if states are cosets.
    transversals: Option<Arc<[Transversal]>>,
}

impl GoalComponent {
    /// Returns the component of `pattern` and `subgroup` in the space of `shape` and `generators`.
    pub(super) fn new(
        shape: &Shape,
        generators: &[&Permutation],
        pattern: Pattern,
        subgroup: Subgroup,
    ) -> Result<Self, SpaceError> {
        let mut state_count = count_orbit(shape, generators, pattern.position())?;
        let has_coset_states =
            !subgroup.generators.is_empty() && pattern.position().colours().iter().all_unique();
        if has_coset_states {
            state_count /= subgroup.chain.order();
        }
        Ok(Self {
            transversals: has_coset_states.then(|| subgroup.chain.transversals().into()),
            pattern,
            subgroup,
            state_count,
        })
    }

    /// The pattern.
    pub fn pattern(&self) -> &Pattern {
        &self.pattern
    }

    /// The generators of the subgroup; none if it is trivial.
    pub fn moves(&self) -> &[Permutation] {
        &self.subgroup.generators
    }

    /// The number of states. Each represents equally many positions of the space.
    pub fn state_count(&self) -> &BigUint {
        &self.state_count
    }

    /// Whether a state is a coset of the subgroup. That needs a pattern of distinct pieces.
    pub fn has_coset_states(&self) -> bool {
        self.transversals.is_some()
    }

    /// Returns the index in `components` of this component's image under `symmetry`.
    pub fn find_image(&self, symmetry: &Symmetry, components: &[Self]) -> Option<usize> {
        let pattern = self.pattern.map(symmetry);
        components.iter().position(|other| {
            other.pattern == pattern
                && (self.subgroup).is_conjugate_to(&other.subgroup, &symmetry.sticker_permutation)
        })
    }

    /// Returns the representative of the coset of `position`, or `position` itself unless
    /// [`Self::has_coset_states`].
    pub fn canonicalise_coset(&self, position: &Position) -> Position {
        let Some(transversals) = &self.transversals else {
            return position.clone();
        };
        let goal = self.pattern.position().colours();
        let mut sticker_by_colour = vec![0; goal.len()];
        for (sticker, &colour) in position.colours().iter().enumerate() {
            sticker_by_colour[colour as usize] = sticker;
        }
        // The subgroup acts on the locations from the right, so each level minimises one of them.
        let mut locations = Permutation::from_fn(goal.len(), |goal_sticker| {
            sticker_by_colour[goal[goal_sticker] as usize]
        });
        for (base_point, elements) in transversals.iter() {
            let get_location =
                |element: &&Permutation| locations.source(element.source(*base_point));
            let best = elements.iter().min_by_key(get_location);
            locations = locations.then(best.expect("a transversal has the identity"));
        }
        (self.pattern.position()).apply_permutation(&locations.inverse())
    }
}

impl PartialEq for GoalComponent {
    fn eq(&self, other: &Self) -> bool {
        self.pattern == other.pattern && self.subgroup == other.subgroup
    }
}

/// Returns whether `symmetry` permutes `components`.
pub(super) fn permutes_components(symmetry: &Symmetry, components: &[GoalComponent]) -> bool {
    (components.iter()).all(|component| component.find_image(symmetry, components).is_some())
}
