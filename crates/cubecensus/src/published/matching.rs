//! Table lookup for a space: a filter on two invariants, then a comparison of generators and goals.

use std::collections::BTreeSet;

use cubecensus_puzzle::{Permutation, Puzzle, Space, SpaceOptions};
use itertools::Itertools;

use super::catalogue::Table;

impl Table {
    /// Finds the table that is defined by the cube `puzzle` with exactly `options`. Unlike
    /// [`Self::matching`], this builds no space.
    pub fn find_by_options(puzzle: &Puzzle, options: &SpaceOptions) -> Option<&'static Self> {
        // A definition file can have any name, so only a cube's name identifies it.
        puzzle.geometry()?;
        Self::iter_distance_tables()
            .find(|table| table.puzzle == puzzle.name() && table.space_options() == *options)
    }

    /// Finds the table of `space`, whatever notation and order its options had.
    ///
    /// A space that is only isomorphic to a published one, such as `<U,F>`, has no table.
    pub fn matching(space: &Space) -> Option<&'static Self> {
        let size = space.size()?;
        // Building a table's space takes milliseconds, so the size and row 1 are compared first.
        let neighbour_count = count_goal_neighbours(space);
        Self::iter_distance_tables()
            .filter(|table| table.size() == *size)
            .filter(|table| {
                space.has_sets()
                    || (table.row(1)).is_none_or(|row| row.positions == neighbour_count)
            })
            .find(|table| {
                (table.build_space()).is_ok_and(|candidate| is_same_space(space, &candidate))
            })
    }

    /// Yields the tables of statistics for the space of this table.
    pub fn iter_statistics_tables(&self) -> impl Iterator<Item = &'static Self> {
        Self::all().iter().filter(|table| {
            table.statistics().needs_positions()
                && table.puzzle == self.puzzle
                && table.space_options() == self.space_options()
        })
    }

    /// Yields the tables that have no statistics.
    fn iter_distance_tables() -> impl Iterator<Item = &'static Self> {
        (Self::all().iter()).filter(|table| !table.statistics().needs_positions())
    }
}

/// Counts the positions of `space` at distance 1.
fn count_goal_neighbours(space: &Space) -> u128 {
    let unit_generators = (space.generators().iter()).filter(|generator| generator.cost == 1);
    let mut neighbours: BTreeSet<_> = (space.goals().iter())
        .cartesian_product(unit_generators)
        .map(|(goal, generator)| goal.apply_permutation(&generator.permutation))
        .collect();
    for goal in space.goals() {
        neighbours.remove(goal);
    }
    (neighbours.len() / space.rotation_group().len()) as u128
}

/// Returns whether `left` and `right` have equal generators, goals, frames, constraints and sets.
fn is_same_space(left: &Space, right: &Space) -> bool {
    collect_generators(left) == collect_generators(right)
        && (left.goals().iter().sorted()).eq(right.goals().iter().sorted())
        && left.rotation_group().len() == right.rotation_group().len()
        && left.constraints() == right.constraints()
        && left.subset() == right.subset()
        && left.goal_components().len() == right.goal_components().len()
        && (left.goal_components().iter()).all(|part| right.goal_components().contains(part))
}

/// Collects the permutation and the cost of each generator of `space`.
fn collect_generators(space: &Space) -> BTreeSet<(&Permutation, u32)> {
    let generators = space.generators().iter();
    generators
        .map(|generator| (&generator.permutation, generator.cost))
        .collect()
}
