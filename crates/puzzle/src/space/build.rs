//! Builds a space from a puzzle and options: mask, goals, frame, reduction, then symmetries.

use std::cmp::Ordering;

use itertools::Itertools;

use super::automorphism::find_candidate_symmetries;
use super::frame::{check_acts_freely, find_relevant_rotations};
use super::goals::collect_distinct_goals;
use super::model::{Space, SpaceCache};
use super::piece_mask::PieceMask;
use super::reduction::Reduction;
use super::symmetry_collector::SymmetryCollector;
use crate::cube::schoenflies_symbol;
use crate::error::{Error, SpaceError};
use crate::generators::{BaseMove, expand_generators};
use crate::options::{Frame, Metric, SpaceOptions};
use crate::permutation::Permutation;
use crate::position::Position;
use crate::puzzle::Puzzle;

const TRIVIAL_GROUP_DESCRIPTION: &str = "only the identity";

impl Space {
    /// Returns the whole 3x3x3 in `metric`.
    pub fn cube(metric: Metric) -> Self {
        let options = SpaceOptions {
            metric,
            ..SpaceOptions::default()
        };
        Puzzle::cube(3)
            .and_then(|cube| cube.space(&options))
            .expect("the 3x3x3 has every metric")
    }
}

impl Puzzle {
    /// Returns the space that `options` describe.
    ///
    /// # Errors
    /// If an option cannot be parsed, does not apply to the puzzle, or exceeds a limit.
    pub fn space(&self, options: &SpaceOptions) -> Result<Space, Error> {
        let piece_mask = PieceMask::new(self, options)?;
        let mut base_moves = self.project_base_moves(options, &piece_mask)?;
        let moves = base_moves
            .iter()
            .map(|base| &base.permutation)
            .collect_vec();
        let goals = self.list_goals(options, &piece_mask)?;
        let expanded_goals = self.expand_goals(options, &piece_mask, &goals)?;
        let has_unlisted_goals = expanded_goals.is_none();
        let goals = expanded_goals.unwrap_or(goals);
        let goal_positions = goals.iter().map(|(goal, _)| goal.clone()).collect_vec();
        let rotations = self.project_rotations(options, &piece_mask)?;
        let rotations = find_relevant_rotations(&rotations, &moves, &goal_positions);
        let rotated_goals = goals
            .iter()
            .cartesian_product(&rotations)
            .map(|((goal, label), rotation)| (goal.apply_permutation(rotation), label.clone()));
        let (goals, goal_labels): (Vec<_>, Vec<_>) =
            collect_distinct_goals(rotated_goals)?.into_iter().unzip();

        let constraints = piece_mask.build_constraints(self)?;
        let mut pairs = goals.iter().cartesian_product(&constraints);
        if !pairs.all(|(goal, constraint)| constraint.is_satisfied_by(self.shape(), goal)) {
            return Err(SpaceError::IllegalGoal.into());
        }

        let moves_and_rotations = moves.into_iter().chain(&rotations).collect_vec();
        let reduction = Reduction::new(piece_mask.get_shape(self), &moves_and_rotations, &goals);
        let reduce_permutation = |permutation: &Permutation| {
            let reduced = reduction.reduce_permutation(permutation);
            reduced.expect("the reduction was built for these moves")
        };
        let reduce_goal = |goal: &Position| {
            let reduced = reduction.reduce_position(goal);
            reduced.expect("the reduction was built for these goals")
        };
        for base_move in &mut base_moves {
            base_move.permutation = reduce_permutation(&base_move.permutation);
        }
        let mut space = Space {
            generators: expand_generators(&base_moves, options.metric)?,
            goals: goals.iter().map(reduce_goal).collect(),
            goal_labels,
            rotation_group: rotations.iter().map(reduce_permutation).unique().collect(),
            constraints: constraints
                .iter()
                .filter_map(|constraint| reduction.reduce_constraint(self.shape(), constraint))
                .collect(),
            piece_mask,
            reduction,
            symmetries: Vec::new(),
            symmetry_description: String::new(),
            has_inversion: false,
            isometries: Vec::new(),
            subset: None,
            goal_quotient: None,
            goal_components: Vec::new(),
            cache: SpaceCache::default(),
        };
        check_acts_freely(space.shape(), &space.rotation_group, &space.goals)?;
        self.add_symmetries(&mut space)?;
        self.add_sets(options, has_unlisted_goals, &mut space)?;
        Ok(space)
    }

    /// Returns the base moves of `options`, projected by the quotient of `mask` if it has one.
    fn project_base_moves(
        &self,
        options: &SpaceOptions,
        mask: &PieceMask,
    ) -> Result<Vec<BaseMove>, Error> {
        let mut base_moves = self.list_base_moves(options)?;
        if let (Some(quotient), Some(cube)) = (&mask.antipodal_quotient, self.geometry()) {
            for base_move in &mut base_moves {
                quotient.check_generator(cube, &base_move.term, &base_move.permutation)?;
                base_move.permutation = quotient
                    .project_permutation(&base_move.permutation)
                    .expect("the move preserves antipodal pairs");
            }
        }
        Ok(base_moves)
    }

    /// Returns the rotations projected by `mask`, or none if `options` have a fixed frame.
    fn project_rotations(
        &self,
        options: &SpaceOptions,
        mask: &PieceMask,
    ) -> Result<Vec<Permutation>, Error> {
        let rotations = match self.resolve_frame(options) {
            Frame::Free => self.list_rotations()?,
            Frame::Fixed => Vec::new(),
        };
        let project_rotation = |rotation| mask.project_permutation(rotation);
        Ok(rotations.iter().filter_map(project_rotation).collect())
    }

    /// Computes the symmetry group of `space`, and stores it there.
    fn add_symmetries(&self, space: &mut Space) -> Result<(), Error> {
        let mut collector = SymmetryCollector::new(
            space.shape(),
            &space.generators,
            &space.goals,
            &space.constraints,
        );
        collector.add_rotations(&space.rotation_group)?;
        let mut isometries = Vec::new();
        let description = if let Some(cube) = self.geometry() {
            let try_isometry = |(index, isometry)| {
                let projected = space.project_permutation(isometry)?;
                collector
                    .try_insert(&projected)
                    .then_some((index, projected))
            };
            isometries.extend(
                cube.symmetries()
                    .iter()
                    .enumerate()
                    .filter_map(try_isometry),
            );
            let isometry_indices = isometries.iter().map(|(index, _)| *index).collect_vec();
            describe_cube_symmetries(
                &isometry_indices,
                space.rotation_group.len(),
                collector.order(),
            )
        } else {
            let identity = Permutation::identity(space.shape().sticker_count());
            for candidate in find_candidate_symmetries(space).iter().chain([&identity]) {
                collector.try_insert(candidate);
            }
            match collector.order() {
                1 => TRIVIAL_GROUP_DESCRIPTION.to_owned(),
                order => {
                    format!("{order} relabellings of the pieces that preserve the moves and goals")
                }
            }
        };
        let has_inversion = collector.has_inversion();
        space.symmetries = collector.into_elements();
        space.has_inversion = has_inversion;
        if space.symmetries.len() == isometries.len() * space.rotation_group.len() {
            space.isometries = isometries;
        }
        space.symmetry_description = description;
        Ok(())
    }
}

/// Describes a group of `order` symmetries, from `isometry_indices` and `rotation_count` rotations.
fn describe_cube_symmetries(
    isometry_indices: &[usize],
    rotation_count: usize,
    order: usize,
) -> String {
    let symbol = schoenflies_symbol(isometry_indices);
    let mut text = match isometry_indices.len() {
        1 if order == 1 => return TRIVIAL_GROUP_DESCRIPTION.to_owned(),
        48 => format!("all 48 rotations and reflections of the cube ({symbol})"),
        count => format!("{count} of the cube's 48 rotations and reflections ({symbol})"),
    };
    if rotation_count > 1 {
        text += &format!(", times {rotation_count} rotations of the frame");
    }
    let quotient_order = order / rotation_count;
    match quotient_order.cmp(&isometry_indices.len()) {
        Ordering::Less => format!("{text}, which act here as {quotient_order}"),
        Ordering::Equal => text,
        Ordering::Greater => {
            format!("{text}, and recolourings that exchange the goals: {quotient_order} in all")
        }
    }
}
