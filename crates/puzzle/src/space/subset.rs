//! The subset of a space whose distances are counted: a pattern, and perhaps a subgroup's orbit.

use itertools::Itertools;
use num_bigint::BigUint;

use super::pattern::Pattern;
use super::subgroup::Subgroup;
use crate::error::SpaceError;
use crate::group::{GoalOrbits, compute_orbits};
use crate::permutation::Permutation;
use crate::position::Position;
use crate::shape::Shape;
use crate::symmetry::Symmetry;

/// The positions of a space that a count is restricted to.
#[derive(Clone, Debug)]
pub struct Subset {
    pattern: Pattern,
    size: BigUint,
    /// The number of positions of the space that match `pattern`.
    match_count: BigUint,
    /// Present if only some positions of the space that match `pattern` are in the subset.
    orbit: Option<SubgroupOrbit>,
}

/// The positions that a subgroup reaches from the first goal.
#[derive(Clone, Debug)]
struct SubgroupOrbit {
    subgroup: Subgroup,
    goal: Position,
    positions: GoalOrbits,
}

impl Subset {
    /// Returns the positions of `shape` that match `solved_pattern` and that `within`, or else
    /// `generators`, reach from `goal`. `colour_count` is the number of colours of the space.
    pub(super) fn new(
        shape: &Shape,
        colour_count: usize,
        generators: &[&Permutation],
        goal: &Position,
        solved_pattern: Option<&Pattern>,
        within: Option<Subgroup>,
    ) -> Result<Self, SpaceError> {
        let count_matches = |generators: &[&Permutation], pattern: Option<&Pattern>| {
            let orbit_size = count_orbit(shape, generators, goal)?;
            Ok::<_, SpaceError>(match pattern {
                Some(pattern) => orbit_size / count_orbit(shape, generators, pattern.position())?,
                None => orbit_size,
            })
        };
        let subgroup_generators =
            (within.as_ref()).map_or(generators.to_vec(), |h| h.generators.iter().collect_vec());
        let classes = (within.as_ref())
            .map(|_| merge_colours_by_orbit(colour_count, &subgroup_generators, goal));
        let get_class = |colour| {
            (
                classes.as_ref().map(|classes| classes[colour as usize]),
                solved_pattern.map(|pattern| pattern.label(colour)),
            )
        };
        let pattern = Pattern::new(colour_count, get_class, goal);
        let size = count_matches(&subgroup_generators, solved_pattern)?;
        let match_count = count_matches(generators, Some(&pattern))?;
        let create_orbit = |subgroup: Subgroup| {
            let generators = subgroup.generators.iter().collect_vec();
            let positions = GoalOrbits::new(shape, &generators, std::slice::from_ref(goal));
            Ok::<_, SpaceError>(SubgroupOrbit {
                positions: positions.map_err(|_| SpaceError::SetGroupTooLarge)?,
                goal: goal.clone(),
                subgroup,
            })
        };
        let orbit = within.filter(|_| match_count != size).map(create_orbit);
        Ok(Self {
            orbit: orbit.transpose()?,
            pattern,
            size,
            match_count,
        })
    }

    /// A pattern that every position of the subset matches.
    pub fn pattern(&self) -> &Pattern {
        &self.pattern
    }

    /// The number of positions.
    pub fn size(&self) -> &BigUint {
        &self.size
    }

    /// The number of positions of the space that match [`Self::pattern`]: at least the size.
    pub fn match_count(&self) -> &BigUint {
        &self.match_count
    }

    /// Returns whether the subset has `position`, a position of the space, or `None` if the test
    /// exceeds its work limit.
    pub fn contains(&self, position: &Position) -> Option<bool> {
        if !self.pattern.matches(position) {
            return Some(false);
        }
        match &self.orbit {
            Some(orbit) => Some(orbit.positions.find_element(position).ok()?.is_some()),
            None => Some(true),
        }
    }

    /// The generators of the subgroup, if [`Self::pattern`] alone does not define the subset.
    pub(super) fn subgroup_generators(&self) -> &[Permutation] {
        (self.orbit.as_ref()).map_or(&[], |orbit| &orbit.subgroup.generators)
    }

    /// The position from which those generators reach the subset.
    pub(super) fn orbit_start(&self) -> Option<&Position> {
        self.orbit.as_ref().map(|orbit| &orbit.goal)
    }

    /// Returns whether `symmetry` is known to map the subset onto itself.
    pub(super) fn is_preserved_by(&self, symmetry: &Symmetry) -> bool {
        self.pattern.map(symmetry) == self.pattern
            && self.orbit.as_ref().is_none_or(|orbit| {
                (orbit.subgroup).is_conjugate_to(&orbit.subgroup, &symmetry.sticker_permutation)
                    && self.contains(&symmetry.map_position(&orbit.goal)) == Some(true)
            })
    }
}

impl PartialEq for Subset {
    fn eq(&self, other: &Self) -> bool {
        self.pattern == other.pattern
            && self.orbit.as_ref().map(|o| (&o.subgroup, &o.goal))
                == other.orbit.as_ref().map(|o| (&o.subgroup, &o.goal))
    }
}

/// Returns the number of positions of `shape` that `generators` reach from `start`.
pub(super) fn count_orbit(
    shape: &Shape,
    generators: &[&Permutation],
    start: &Position,
) -> Result<BigUint, SpaceError> {
    GoalOrbits::new(shape, generators, std::slice::from_ref(start))
        .and_then(|orbits| orbits.count_positions())
        .map_err(|_| SpaceError::SetGroupTooLarge)
}

/// Returns a class for each of `colour_count` colours: the finest partition for which `generators`
/// do not change the classes of `goal`.
fn merge_colours_by_orbit(
    colour_count: usize,
    generators: &[&Permutation],
    goal: &Position,
) -> Vec<usize> {
    let colours = goal.colours();
    let mut parents = (0..colour_count).collect_vec();
    let find_root = |parents: &[usize], mut colour: usize| {
        while parents[colour] != colour {
            colour = parents[colour];
        }
        colour
    };
    for (sticker, root) in compute_orbits(colours.len(), generators)
        .into_iter()
        .enumerate()
    {
        let [left, right] = [sticker, root].map(|s| find_root(&parents, colours[s] as usize));
        parents[left.max(right)] = left.min(right);
    }
    (0..colour_count)
        .map(|colour| find_root(&parents, colour))
        .collect()
}
