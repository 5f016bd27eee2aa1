//! Parses the goals of a space, and enumerates and names a puzzle's rotations.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::piece_mask::PieceMask;
use super::symmetry_collector::MAX_SYMMETRIES;
use crate::definition::MoveRole;
use crate::error::{Error, SpaceError};
use crate::group::EnumeratedGroup;
use crate::options::SpaceOptions;
use crate::permutation::Permutation;
use crate::position::Position;
use crate::puzzle::{Puzzle, PuzzleKind};

/// Maximum number of goals of a space, counting each rotated copy.
pub const MAX_GOALS: usize = MAX_SYMMETRIES;

pub(super) const SOLVED: &str = "solved";
const CUBE_ROTATIONS: [&str; 9] = ["x", "x'", "x2", "y", "y'", "y2", "z", "z'", "z2"];

/// The text that selects a goal, and the permutation of the whole puzzle that it denotes.
#[derive(Debug)]
pub(super) struct GoalLabel {
    pub name: String,
    pub permutation: Permutation,
}

pub(super) type LabelledGoal = (Position, Arc<GoalLabel>);

impl Puzzle {
    /// Returns the distinct goals of `options`, projected by `mask`.
    pub(super) fn list_goals(
        &self,
        options: &SpaceOptions,
        mask: &PieceMask,
    ) -> Result<Vec<LabelledGoal>, Error> {
        let parse_labels = |text: &str| {
            let name = text.trim().to_owned();
            let permutation = match name.as_str() {
                "rotations" => return self.label_rotations(),
                SOLVED => Permutation::identity(self.shape().sticker_count()),
                _ => self.parse_goal(text, options)?,
            };
            Ok(vec![GoalLabel { name, permutation }])
        };
        let default = options.goals.is_empty().then_some(SOLVED);
        let texts = options.goals.iter().map(String::as_str).chain(default);
        let project_goal =
            |label: GoalLabel| Some((mask.project_position(&label.permutation)?, Arc::new(label)));
        let labels = texts.map(parse_labels).flatten_ok();
        labels.process_results(|labels| collect_distinct_goals(labels.filter_map(project_goal)))?
    }

    /// Returns every rotation of the whole puzzle, the identity first.
    pub(super) fn list_rotations(&self) -> Result<Vec<Permutation>, Error> {
        if let Some(cube) = self.geometry() {
            return Ok(cube.rotations());
        }
        let identity = Permutation::identity(self.shape().sticker_count());
        let mut group = EnumeratedGroup::new(identity, Permutation::then);
        for rotation in self.list_rotation_moves()? {
            if !group.try_add_generator(rotation.permutation, MAX_GOALS) {
                return Err(report_too_many_goals());
            }
        }
        if group.elements().len() == 1 {
            return Err(SpaceError::NoRotations.into());
        }
        Ok(group.into_elements())
    }

    /// Returns the named moves that generate the rotations.
    fn list_rotation_moves(&self) -> Result<Vec<GoalLabel>, Error> {
        match &self.kind {
            PuzzleKind::Cube(_) => {
                let parse_rotation = |name: &str| {
                    Ok(GoalLabel {
                        name: name.to_owned(),
                        permutation: self.sequence(name)?.permutation,
                    })
                };
                CUBE_ROTATIONS.into_iter().map(parse_rotation).collect()
            }
            PuzzleKind::Defined(definition) => {
                let moves = definition.moves_with_role(MoveRole::Rotation);
                let labels = moves.map(|(index, permutation)| GoalLabel {
                    name: definition.names.create_term(index, 1).to_string(),
                    permutation: permutation.clone(),
                });
                Ok(labels.collect())
            }
        }
    }

    /// Returns [`Self::list_rotations`], each named by a shortest sequence (breadth-first search).
    pub(super) fn label_rotations(&self) -> Result<Vec<GoalLabel>, Error> {
        let rotations = self.list_rotations()?;
        let rotation_moves = self.list_rotation_moves()?;
        let indices: FxHashMap<_, _> = rotations.iter().zip(0usize..).collect();
        let mut names = vec![String::new(); rotations.len()];
        names[0] = SOLVED.to_owned();
        let mut queue = std::collections::VecDeque::from([0]);
        while let Some(index) = queue.pop_front() {
            for GoalLabel { name, permutation } in &rotation_moves {
                let next_index = indices[&rotations[index].then(permutation)];
                if names[next_index].is_empty() {
                    names[next_index] = match index {
                        0 => name.clone(),
                        _ => format!("{} {name}", names[index]),
                    };
                    queue.push_back(next_index);
                }
            }
        }
        let labels = names.into_iter().zip(rotations);
        Ok(labels
            .map(|(name, permutation)| GoalLabel { name, permutation })
            .collect())
    }
}

/// Collects the first of each set of equal `goals`, up to [`MAX_GOALS`].
pub(super) fn collect_distinct_goals(
    goals: impl Iterator<Item = LabelledGoal>,
) -> Result<Vec<LabelledGoal>, Error> {
    let distinct = goals.unique_by(|(position, _)| position.clone());
    let goals = distinct.take(MAX_GOALS + 1).collect_vec();
    if goals.len() > MAX_GOALS {
        return Err(report_too_many_goals());
    }
    Ok(goals)
}

fn report_too_many_goals() -> Error {
    let max_goal_count = MAX_GOALS;
    SpaceError::TooManyGoals { max_goal_count }.into()
}
