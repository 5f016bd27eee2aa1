//! Applies the options for goal sets and subsets: lists a small goal set, and otherwise builds
//! patterns and subgroups.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::goal_set::{GoalComponent, permutes_components};
use super::goals::{GoalLabel, LabelledGoal, SOLVED};
use super::model::Space;
use super::pattern::Pattern;
use super::piece_mask::PieceMask;
use super::subgroup::Subgroup;
use super::subset::Subset;
use crate::error::{Error, SpaceError};
use crate::notation;
use crate::options::SpaceOptions;
use crate::permutation::Permutation;
use crate::position::{Colour, Position};
use crate::puzzle::Puzzle;

/// A goal set of at most this many positions is listed, so that every engine and analysis applies.
const MAX_LISTED_GOALS: usize = 96;
/// The maximum number of components of a goal set, before equal ones are merged.
const MAX_COMPONENTS: usize = 4096;

impl Puzzle {
    /// Returns `goals` with the images and the successors that `options` add, projected by `mask`;
    /// or `None` if those are too many to list.
    pub(super) fn expand_goals(
        &self,
        options: &SpaceOptions,
        mask: &PieceMask,
        goals: &[LabelledGoal],
    ) -> Result<Option<Vec<LabelledGoal>>, Error> {
        if !options.goal_pieces.is_empty() {
            return Ok(None);
        }
        if options.goal_moves.is_none() && !options.neutral {
            return Ok(Some(goals.to_vec()));
        }
        let moves = self.parse_set_moves(options.goal_moves.as_deref())?;
        let mut expanded = Vec::new();
        for rotation in self.list_goal_rotations(options)? {
            let rotated_mask = mask.solved.apply_permutation(&rotation.permutation);
            if map_colours(&mask.solved, &rotated_mask).is_none() {
                return Err(SpaceError::PiecesNotRotationInvariant.into());
            }
            let mut seen = FxHashSet::default();
            let mut queue = (goals.iter())
                .map(|(_, label)| (label.name.clone(), label.permutation.clone()))
                .collect::<std::collections::VecDeque<_>>();
            while let Some((name, original)) = queue.pop_front() {
                let permutation = original.conjugate(&rotation.permutation);
                let position = mask.project_position(&permutation);
                let Some(position) = position.filter(|position| seen.insert(position.clone()))
                else {
                    continue;
                };
                if seen.len() > MAX_LISTED_GOALS {
                    return Ok(None);
                }
                queue.extend(moves.iter().map(|step| {
                    let next_name = match name.as_str() {
                        SOLVED => step.name.clone(),
                        _ => format!("{name} {}", step.name),
                    };
                    (next_name, original.then(&step.permutation))
                }));
                let name = match rotation.name.as_str() {
                    SOLVED => name,
                    rotation_name => format!("{name} rotated by {rotation_name}"),
                };
                expanded.push((position, Arc::new(GoalLabel { name, permutation })));
            }
        }
        let distinct = (expanded.into_iter())
            .unique_by(|(position, _)| position.clone())
            .collect_vec();
        Ok((distinct.len() <= MAX_LISTED_GOALS).then_some(distinct))
    }

    /// Adds to `space` the subset of `options`, and their goal set if it `has_unlisted_goals`.
    /// Retains the symmetries that preserve both.
    pub(super) fn add_sets(
        &self,
        options: &SpaceOptions,
        has_unlisted_goals: bool,
        space: &mut Space,
    ) -> Result<(), Error> {
        let has_subset = options.solved.is_some() || options.within.is_some();
        if !has_subset && options.subset_from.is_some() {
            return Err(SpaceError::SubsetStartWithoutSubset.into());
        }
        if !has_subset && !has_unlisted_goals {
            return Ok(());
        }
        if !space.constraints.is_empty() {
            return Err(SpaceError::SetWithIllegalPositions.into());
        }
        if space.rotation_group.len() > 1 {
            return Err(SpaceError::SetInFreeFrame.into());
        }
        if !space.has_one_orbit().ok_or(SpaceError::SetGroupTooLarge)? {
            return Err(SpaceError::SetWithDisconnectedGoals.into());
        }
        if has_unlisted_goals {
            space.goal_components = self.build_goal_components(options, space)?;
            space.has_inversion = false;
            space.goal_quotient = self.build_goal_quotient(options).map(Box::new);
        }
        if has_subset {
            let subset = self.build_subset(options, space)?;
            // Only a subset that has the goal is a subgroup, which inversion preserves.
            space.has_inversion &= subset.contains(&space.goals[0]) == Some(true);
            space.subset = Some(subset);
        }
        let (subset, components) = (&space.subset, &space.goal_components);
        let original_order = space.symmetries.len();
        space.symmetries.retain(|symmetry| {
            permutes_components(symmetry, components)
                && (subset.as_ref()).is_none_or(|subset| subset.is_preserved_by(symmetry))
        });
        if space.symmetries.len() < original_order {
            let preserved = match (has_subset, has_unlisted_goals) {
                (true, true) => "the subset and the goals",
                (true, false) => "the subset",
                _ => "the goals",
            };
            space.symmetry_description = format!(
                "the {} that preserve {preserved}, out of {}",
                space.symmetries.len(),
                space.symmetry_description
            );
        }
        Ok(())
    }

    /// Returns the distinct components of the goal set that `options` define in `space`.
    fn build_goal_components(
        &self,
        options: &SpaceOptions,
        space: &Space,
    ) -> Result<Vec<GoalComponent>, Error> {
        let moves = self.parse_set_moves(options.goal_moves.as_deref())?;
        let rotations = self.list_goal_rotations(options)?;
        let mut lists = (options.goal_pieces.iter())
            .map(|list| Some(list.as_str()))
            .collect_vec();
        if lists.is_empty() {
            lists.push(None);
        }
        if lists.len() * rotations.len() * space.goals.len() > MAX_COMPONENTS {
            let max_goal_count = MAX_COMPONENTS;
            return Err(SpaceError::TooManyGoals { max_goal_count }.into());
        }
        let generators = space.generator_permutations();
        let mut components = Vec::new();
        for rotation in rotations.iter().map(|label| &label.permutation) {
            let subgroup = build_subgroup(space, &moves, rotation)?;
            for (&list, label) in lists.iter().cartesian_product(&space.goal_labels) {
                let goal = (space.position(&label.permutation.conjugate(rotation)))
                    .filter(|goal| space.reaches(goal) == Some(true))
                    .ok_or(SpaceError::SetWithDisconnectedGoals)?;
                let pattern = self.build_pattern(options, space, list, rotation, &goal)?;
                let component =
                    GoalComponent::new(space.shape(), &generators, pattern, subgroup.clone())?;
                if !components.contains(&component) {
                    components.push(component);
                }
            }
        }
        Ok(components)
    }

    /// Returns the space of the pieces in the only list of goal pieces in `options`, if it has the
    /// same distances and no sets of its own.
    fn build_goal_quotient(&self, options: &SpaceOptions) -> Option<Space> {
        let ([list], false) = (&options.goal_pieces[..], options.neutral) else {
            return None;
        };
        let quotient = self.space(&SpaceOptions {
            pieces: Some(list.clone()),
            goal_pieces: Vec::new(),
            ..options.clone()
        });
        // Any space that is an error, or is in a free frame, is left to the general method.
        (quotient.ok()).filter(|space| !space.has_sets() && space.rotation_group.len() == 1)
    }

    /// Returns the subset that `options` define in `space`.
    fn build_subset(&self, options: &SpaceOptions, space: &Space) -> Result<Subset, Error> {
        let identity = Permutation::identity(self.shape().sticker_count());
        let start = &match &options.subset_from {
            Some(text) => (space.position(&self.position(text)?))
                .filter(|start| space.reaches(start) == Some(true))
                .ok_or(SpaceError::SubsetStartUnreachable)?,
            None => space.goals[0].clone(),
        };
        let solved_pattern = (options.solved.as_deref())
            .map(|list| self.build_pattern(options, space, Some(list), &identity, start))
            .transpose()?;
        let moves = self.parse_set_moves(options.within.as_deref())?;
        let within = (options.within.as_ref())
            .map(|_| build_subgroup(space, &moves, &identity))
            .transpose()?;
        Ok(Subset::new(
            space.shape(),
            space.colour_count(),
            &space.generator_permutations(),
            start,
            solved_pattern.as_ref(),
            within,
        )?)
    }

    /// Returns the pattern of `goal` in `space`, which `options` define, that distinguishes the
    /// images under `rotation` of the pieces in `list`, or of all pieces.
    fn build_pattern(
        &self,
        options: &SpaceOptions,
        space: &Space,
        list: Option<&str>,
        rotation: &Permutation,
        goal: &Position,
    ) -> Result<Pattern, Error> {
        let identity = Permutation::identity(self.shape().sticker_count());
        let mask = PieceMask::with_selection(self, options, list)?;
        let labels = (space.piece_mask.project_position(&identity))
            .zip(mask.project_position(rotation))
            .and_then(|(colours, labels)| map_colours(&colours, &labels));
        let Some(labels) = labels else {
            return Err(match list {
                Some(list) if rotation.is_identity() => {
                    SpaceError::SetPiecesNotTracked { list: list.into() }
                }
                _ => SpaceError::PiecesNotRotationInvariant,
            }
            .into());
        };
        let full_colours = space.reduction.list_full_colours();
        let get_class = |colour: Colour| {
            let (orbit, full_colour) = full_colours[colour as usize];
            (orbit, labels.get(&full_colour).ok_or(full_colour))
        };
        Ok(Pattern::new(full_colours.len(), get_class, goal))
    }

    /// Returns the rotations whose images of the goals `options` request, the identity first.
    fn list_goal_rotations(&self, options: &SpaceOptions) -> Result<Vec<GoalLabel>, Error> {
        if options.neutral {
            return self.label_rotations();
        }
        Ok(vec![GoalLabel {
            name: SOLVED.into(),
            permutation: Permutation::identity(self.shape().sticker_count()),
        }])
    }

    /// Parses the generator `list` of a subgroup. Costs have no effect.
    fn parse_set_moves(&self, list: Option<&str>) -> Result<Vec<GoalLabel>, Error> {
        let Some(list) = list else {
            return Ok(Vec::new());
        };
        let entries = notation::parse_generator_list(list, self.move_parser())?;
        let moves = entries.into_iter().map(|entry| GoalLabel {
            name: entry.term.to_string(),
            permutation: self.evaluate_terms(std::slice::from_ref(&entry.term)),
        });
        Ok(moves.collect())
    }
}

/// Returns the subgroup of `space` that the conjugates of `moves` under `rotation` generate.
fn build_subgroup(
    space: &Space,
    moves: &[GoalLabel],
    rotation: &Permutation,
) -> Result<Subgroup, SpaceError> {
    let project_move = |label: &GoalLabel| {
        let permutation = label.permutation.conjugate(rotation);
        let chain = space.stabiliser_chain();
        let chain = chain.ok_or(SpaceError::SetGroupTooLarge)?;
        (space.position(&permutation))
            .and_then(|_| space.project_permutation(&permutation))
            .filter(|projected| chain.contains(projected))
            .ok_or_else(|| SpaceError::SetMoveNotGenerated {
                name: label.name.clone(),
            })
    };
    let generators = moves.iter().map(project_move).try_collect()?;
    Subgroup::new(space.shape().sticker_count(), generators)
}

/// Returns the map that takes the colours of `source` to those of `target`, if there is one.
fn map_colours(source: &Position, target: &Position) -> Option<FxHashMap<Colour, Colour>> {
    let mut images = FxHashMap::default();
    let mut pairs = source.colours().iter().zip(target.colours());
    pairs
        .all(|(&colour, &image)| *images.entry(colour).or_insert(image) == image)
        .then_some(images)
}
