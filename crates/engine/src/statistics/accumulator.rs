//! Sums the statistics of weighted positions, and checks them.

use std::collections::BTreeMap;

use cubecensus_puzzle::{Generator, Space};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::row::{RowStatistics, Tally};
use crate::error::{CheckError, Error};
use crate::request::Statistics;
use crate::row::Row;

/// How many generators lead from a position to a smaller and to the same distance.
#[derive(Clone, Copy, Debug, Default)]
pub struct Neighbours {
    pub reducing_count: u16,
    pub level_count: u16,
}

/// A number of positions, and the sum of the orders of their stabilisers. By Burnside's lemma, that
/// is the group's order for each class.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
struct FixedPointSums(u128, u128);

impl FixedPointSums {
    /// Returns the sums of `position_count` positions whose stabilisers have `stabiliser_order`.
    #[inline]
    fn new(position_count: u128, stabiliser_order: usize) -> Self {
        Self(position_count, position_count * stabiliser_order as u128)
    }
}

impl std::ops::AddAssign for FixedPointSums {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = Self(self.0 + other.0, self.1 + other.1);
    }
}

impl std::iter::Sum for FixedPointSums {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::default(), |a, b| Self(a.0 + b.0, a.1 + b.1))
    }
}

/// The sums of some positions of one row. In a free frame, each rotated copy counts.
///
/// In its methods, `weight` is a number of positions, and `order` that of their stabilisers.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct StatisticsAccumulator {
    /// The positions by their number of reducing generators.
    reducing: Vec<FixedPointSums>,
    /// The number of generators that preserve the distance, summed over the positions. In the last
    /// row it may be too small.
    level_edge_count: u128,
    local_maxima: FixedPointSums,
    strong_maxima: FixedPointSums,
    /// The number of positions with each non-trivial stabiliser, in ascending order of those.
    stabilisers: Vec<(Vec<usize>, u128)>,
}

/// The positions of a row that are no local maxima.
#[derive(Clone, Copy, Default)]
pub struct NonMaxima {
    sums: FixedPointSums,
    /// The number of generators that increase the distance, summed over the positions.
    increasing_edge_count: u128,
}

impl NonMaxima {
    /// Returns `weight` positions whose stabilisers have `order`, with `increasing_edge_count`.
    #[inline]
    pub fn new(weight: u128, order: usize, increasing_edge_count: u128) -> Self {
        Self {
            sums: FixedPointSums::new(weight, order),
            increasing_edge_count,
        }
    }
}

impl std::ops::AddAssign for NonMaxima {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.sums += other.sums;
        self.increasing_edge_count += other.increasing_edge_count;
    }
}

/// What the edges between two consecutive rows of an undirected graph show of them.
#[derive(Default)]
pub struct LevelNeighbours {
    /// The later row, with only its reducing generators.
    pub new_row: StatisticsAccumulator,
    /// The positions of the earlier row that have such an edge.
    pub non_maxima: NonMaxima,
}

impl LevelNeighbours {
    /// Adds the sums of `other`.
    pub fn merge(&mut self, other: &Self) {
        self.new_row.merge(&other.new_row);
        self.non_maxima += other.non_maxima;
    }
}

impl StatisticsAccumulator {
    /// Adds `weight` positions whose stabilisers are conjugate to `stabiliser`, a list of indices
    /// into the space's symmetries, to the symmetry types.
    pub fn add_stabiliser(&mut self, weight: u128, stabiliser: &[usize]) {
        if stabiliser.len() > 1 && weight > 0 {
            match (self.stabilisers).binary_search_by(|(other, _)| other[..].cmp(stabiliser)) {
                Ok(index) => self.stabilisers[index].1 += weight,
                Err(index) => self.stabilisers.insert(index, (stabiliser.into(), weight)),
            }
        }
    }

    /// Adds `weight` positions with stabilisers of `order` and `reducing_count` reducing generators.
    #[inline]
    pub fn add_reducing(&mut self, weight: u128, order: usize, reducing_count: usize) {
        self.add_reducing_sums(reducing_count, FixedPointSums::new(weight, order));
    }

    #[inline]
    fn add_reducing_sums(&mut self, reducing_count: usize, sums: FixedPointSums) {
        if reducing_count >= self.reducing.len() {
            (self.reducing).resize(reducing_count + 1, FixedPointSums::default());
        }
        self.reducing[reducing_count] += sums;
    }

    /// Adds `edge_count` pairs of a position and a generator that preserves its distance.
    #[inline]
    pub fn add_level_edges(&mut self, edge_count: u128) {
        self.level_edge_count += edge_count;
    }

    /// Adds the reducing generators and level edges of `weight` positions with stabilisers of
    /// `order` and `neighbours`.
    #[inline]
    pub fn add_neighbours(&mut self, weight: u128, order: usize, neighbours: Neighbours) {
        self.add_reducing(weight, order, neighbours.reducing_count.into());
        self.add_level_edges(weight * u128::from(neighbours.level_count));
    }

    /// Adds `weight` local maxima with stabilisers of `order`.
    pub fn add_local_maxima(&mut self, weight: u128, order: usize) {
        self.local_maxima += FixedPointSums::new(weight, order);
    }

    /// Adds `weight` strong maxima with stabilisers of `order`. They are local maxima too.
    pub fn add_strong_maxima(&mut self, weight: u128, order: usize) {
        self.strong_maxima += FixedPointSums::new(weight, order);
    }

    /// Derives the maxima and the level edges of a whole row from its reducing generators, out of
    /// `generator_count`, and from `non_maxima`.
    pub fn derive_maxima(&mut self, generator_count: usize, non_maxima: NonMaxima) {
        let total: FixedPointSums = self.reducing.iter().copied().sum();
        self.local_maxima =
            FixedPointSums(total.0 - non_maxima.sums.0, total.1 - non_maxima.sums.1);
        self.strong_maxima = self.get_reducing(generator_count);
        self.level_edge_count = total.0 * generator_count as u128
            - self.count_reducing_edges().1
            - non_maxima.increasing_edge_count;
    }

    /// Adds the sums of `other`.
    pub fn merge(&mut self, other: &Self) {
        for (reducing_count, &sums) in other.reducing.iter().enumerate() {
            self.add_reducing_sums(reducing_count, sums);
        }
        self.local_maxima += other.local_maxima;
        self.strong_maxima += other.strong_maxima;
        self.level_edge_count += other.level_edge_count;
        for (stabiliser, weight) in &other.stabilisers {
            self.add_stabiliser(*weight, stabiliser);
        }
    }

    /// Returns the positions with `reducing_count` reducing generators.
    fn get_reducing(&self, reducing_count: usize) -> FixedPointSums {
        (self.reducing.get(reducing_count).copied()).unwrap_or_default()
    }

    /// Converts the sums of all of `row` of `space` to the `requested` statistics.
    ///
    /// # Errors
    ///
    /// The sums contradict `row`, or the positions without symmetry form no whole classes.
    fn finish(
        &self,
        space: &Space,
        row: &Row,
        requested: Statistics,
    ) -> Result<RowStatistics, Error> {
        let depth = row.depth;
        let (order, rotation_count) = (space.symmetries().len(), space.rotation_group().len());
        let to_tally = |sums: FixedPointSums| {
            Ok::<_, Error>(Tally {
                positions: divide_exactly(depth, sums.0, rotation_count)?,
                classes_sym: divide_exactly(depth, sums.1, order)?,
            })
        };
        let position_count = row.positions * rotation_count as u128;
        let generator_count = space.generators().len();
        let mut statistics = RowStatistics::default();
        if requested.maxima {
            statistics.local_maxima = Some(to_tally(self.local_maxima)?);
            statistics.strong_maxima = Some(to_tally(self.strong_maxima)?);
        }
        if requested.reducing {
            let has_same_maxima = self.strong_maxima == self.get_reducing(generator_count);
            if self.count_reducing_edges().0 != position_count
                || (requested.maxima && !has_same_maxima)
            {
                return Err(CheckError::RowChanged { depth }.into());
            }
            let tallies = (0..=generator_count).map(|count| to_tally(self.get_reducing(count)));
            statistics.reducing = tallies.try_collect()?;
        }
        if !requested.needs_stabilisers() {
            return Ok(statistics);
        }
        let mut sums_by_type = FxHashMap::<_, FixedPointSums>::default();
        for (stabiliser, weight) in &self.stabilisers {
            let name = space.name_symmetry_type(stabiliser);
            *sums_by_type.entry(name).or_default() +=
                FixedPointSums::new(*weight, stabiliser.len());
        }
        let symmetric: FixedPointSums = sums_by_type.values().copied().sum();
        let asymmetric_count =
            (position_count.checked_sub(symmetric.0)).ok_or(CheckError::RowChanged { depth })?;
        if asymmetric_count > 0 {
            let name = space.name_symmetry_type(&[0]);
            sums_by_type.insert(name, FixedPointSums::new(asymmetric_count, 1));
        }
        let count_classes = |(name, sums)| Ok((name, to_tally(sums)?.classes_sym));
        let types = sums_by_type.into_iter().map(count_classes);
        let types = types.collect::<Result<BTreeMap<_, _>, Error>>()?;
        if requested.symmetric {
            statistics.symmetric = Some(to_tally(symmetric)?);
        }
        if requested.symmetry_types {
            statistics.symmetry_types = types;
        }
        Ok(statistics)
    }

    /// Returns the number of positions, and of the generators that reduce their distance.
    fn count_reducing_edges(&self) -> (u128, u128) {
        let counts = self.reducing.iter().map(|sums| sums.0);
        let edge_counts = counts.clone().zip(0..).map(|(count, moves)| count * moves);
        (counts.sum(), edge_counts.sum())
    }
}

/// Adds each of `other_rows` to the row of the same depth in `rows`.
pub fn merge_rows(rows: &mut Vec<StatisticsAccumulator>, other_rows: &[StatisticsAccumulator]) {
    rows.resize_with(rows.len().max(other_rows.len()), Default::default);
    for (row, other_row) in rows.iter_mut().zip(other_rows) {
        row.merge(other_row);
    }
}

/// Returns the `requested` statistics for `rows` of `space`, from their `sums`; or none if the run
/// stopped before it had those.
///
/// # Errors
///
/// The sums fail a check.
pub fn finish_statistics(
    space: &Space,
    requested: Statistics,
    rows: &[Row],
    sums: &[StatisticsAccumulator],
) -> Result<Vec<RowStatistics>, Error> {
    if requested == Default::default() || (requested.needs_positions() && sums.len() < rows.len()) {
        return Ok(Vec::new());
    }
    if requested.reducing && space.subset().is_none() && is_undirected(space) {
        check_edge_balance(space, &sums[..rows.len()])?;
    }
    let finish_row = |(index, row): (usize, &Row)| {
        let statistics = match requested.needs_positions() {
            true => sums[index].finish(space, row, requested)?,
            false => RowStatistics::default(),
        };
        let previous = rows[..index].last().filter(|_| requested.branching);
        Ok(RowStatistics {
            depth: row.depth,
            branching_factor: previous.and_then(|previous| row.compute_branching_factor(previous)),
            ..statistics
        })
    };
    rows.iter().enumerate().map(finish_row).collect()
}

/// Returns whether every generator of `space` costs 1 and has an inverse among the generators.
pub fn is_undirected(space: &Space) -> bool {
    let generators = space.generators();
    let permutations: FxHashSet<_> = generators.iter().map(|g| &g.permutation).collect();
    let has_inverse =
        |generator: &Generator| permutations.contains(&generator.permutation.inverse());
    space.max_move_cost() <= 1 && generators.iter().all(has_inverse)
}

/// Checks that as many edges leave each of `rows` of the undirected `space` as enter the next.
fn check_edge_balance(space: &Space, rows: &[StatisticsAccumulator]) -> Result<(), Error> {
    for ([row, next_row], depth) in rows.array_windows().zip(0..) {
        let (position_count, reducing_count) = row.count_reducing_edges();
        let increasing_count = position_count * space.generators().len() as u128
            - reducing_count
            - row.level_edge_count;
        let (_, entering_count) = next_row.count_reducing_edges();
        if increasing_count != entering_count {
            return Err(CheckError::EdgeBalance {
                depth,
                increasing_count,
                reducing_count: entering_count,
            }
            .into());
        }
    }
    Ok(())
}

/// Returns `sum`, of the row at `depth`, divided by `group_order`. Fails if there is a remainder.
fn divide_exactly(depth: u32, sum: u128, group_order: usize) -> Result<u128, CheckError> {
    match sum.is_multiple_of(group_order as u128) {
        true => Ok(sum / group_order as u128),
        false => Err(CheckError::NotDivisible {
            depth,
            sum,
            group_order,
        }),
    }
}

#[cfg(test)]
mod tests {
    use std::assert_matches;

    use cubecensus_puzzle::Metric;

    use super::*;

    /// Returns the sums of `weight` positions without symmetry, with `reducing_count`.
    fn create_sums(weight: u128, reducing_count: usize) -> StatisticsAccumulator {
        let mut sums = StatisticsAccumulator::default();
        sums.add_reducing(weight, 1, reducing_count);
        sums
    }

    #[test]
    fn an_edge_that_enters_no_position_fails_the_balance() {
        let space = Space::cube(Metric::Qtm);
        let check_rows = |weight| {
            let rows = [create_sums(1, 0), create_sums(weight, 1)];
            check_edge_balance(&space, &rows)
        };
        check_rows(12).unwrap();
        assert_matches!(
            check_rows(11),
            Err(Error::CheckFailed(CheckError::EdgeBalance { depth: 0, .. }))
        );
    }

    #[test]
    fn positions_without_symmetry_must_form_whole_classes() {
        let space = Space::cube(Metric::Qtm);
        let finish_row = |positions| {
            let row = Row {
                depth: 5,
                positions,
                classes_sym: None,
                classes_sym_inv: None,
            };
            StatisticsAccumulator::default().finish(&space, &row, "symmetric".parse().unwrap())
        };
        finish_row(96).unwrap();
        assert_matches!(
            finish_row(95),
            Err(Error::CheckFailed(CheckError::NotDivisible { .. }))
        );
    }
}
