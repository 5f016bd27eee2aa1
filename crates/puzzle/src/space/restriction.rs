//! Restricts a space to one orbit: an abstraction whose distances are lower bounds.

use itertools::Itertools;

use super::model::{Space, SpaceCache};
use super::symmetry_collector::SymmetryCollector;
use crate::generator::Generator;
use crate::generators::GeneratorSet;
use crate::permutation::Permutation;
use crate::position::Position;

impl Space {
    /// Returns the space of `orbit` alone, or `None` if no generator moves it.
    ///
    /// Slots keep their order, and colours are those of [`Self::colour_range`] renumbered from 0.
    /// The frame is fixed, every rotated goal is retained, and there are no constraints.
    pub fn restrict_to_orbit(&self, orbit: usize) -> Option<Self> {
        let stickers = self.shape().orbit_stickers(orbit);
        let mut generator_set = GeneratorSet::default();
        for generator in &self.generators {
            generator_set.insert(Generator {
                name: generator.name.clone(),
                permutation: generator.permutation.restrict_to(stickers.clone())?,
                cost: generator.cost,
            });
        }
        let generators = generator_set.generators;
        if generators.is_empty() {
            return None;
        }
        let first_colour = self.colour_range(orbit).start;
        let restrict_goal = |goal: &Position| {
            let colours = goal.colours()[stickers.clone()].iter();
            Position::from_colours(colours.map(|colour| colour - first_colour).collect())
        };
        let (goals, goal_labels): (Vec<_>, Vec<_>) = (self.goals.iter().map(restrict_goal))
            .zip(self.goal_labels.iter().cloned())
            .unique_by(|(goal, _)| goal.clone())
            .unzip();
        let reduction = self.reduction.restrict_to_orbit(orbit);
        let mut collector = SymmetryCollector::new(&reduction.shape, &generators, &goals, &[]);
        let candidates = self
            .symmetries
            .iter()
            .filter_map(|symmetry| symmetry.sticker_permutation.restrict_to(stickers.clone()));
        for candidate in candidates.unique() {
            collector.try_insert(&candidate);
        }
        Some(Self {
            symmetry_description: format!("{} symmetries of one orbit", collector.order()),
            has_inversion: collector.has_inversion(),
            symmetries: collector.into_elements(),
            rotation_group: vec![Permutation::identity(stickers.len())],
            piece_mask: self.piece_mask.clone(),
            reduction,
            goals,
            goal_labels,
            generators,
            constraints: Vec::new(),
            isometries: Vec::new(),
            subset: None,
            goal_quotient: None,
            goal_components: Vec::new(),
            cache: SpaceCache::default(),
        })
    }
}
