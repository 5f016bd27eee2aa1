//! Verifies antipodes by replaying their words, and expands one position into its symmetric images.
//!
//! Engines enumerate each position exactly once, so no set of the listed positions is stored. In a
//! free frame, only the lexicographically smallest rotation of a position is listed.

use bitvec::prelude::*;
use cubecensus_puzzle::{Position, Space};
use rustc_hash::FxHashMap;

use super::list::Antipodes;
use crate::error::{CheckError, Error};
use crate::frame::{conjugate_generator, find_primary_goal};
use crate::observer::{ClassSink, ListedClass, Observer};
use crate::symmetry::tables::{SymmetryIndex, SymmetryTables};

/// Builds an [`Antipodes`] list of bounded length.
pub struct AntipodeCollector<'a> {
    space: &'a Space,
    max_count: usize,
    /// The goals that replayed words have started from.
    goal_rotations: FxHashMap<Position, GoalRotation>,
    antipodes: Antipodes,
    /// Present if the smallest position of each class is streamed, and nothing is stored.
    sink: Option<&'a dyn ClassSink>,
}

/// The rotation that takes a goal to the first of its rotated copies.
struct GoalRotation {
    primary_goal_index: usize,
    /// The conjugate of each generator under the rotation.
    generator_map: Vec<usize>,
}

impl<'a> AntipodeCollector<'a> {
    /// Returns a collector for up to `max_count` positions of `space` at `depth`.
    pub fn new(space: &'a Space, depth: u32, max_count: usize) -> Self {
        Self {
            space,
            max_count,
            goal_rotations: FxHashMap::default(),
            antipodes: Antipodes::new(space, depth),
            sink: None,
        }
    }

    /// Streams to the sink of `observer` instead, if it has one.
    pub fn with_sink(self, observer: &'a dyn Observer) -> Self {
        let sink = observer.class_sink();
        Self { sink, ..self }
    }

    /// Whether the list has reached its maximum length.
    pub fn is_full(&self) -> bool {
        match self.sink {
            Some(sink) => sink.is_full() || !sink.accepts_depth(self.antipodes.depth()),
            None => self.antipodes.len() == self.max_count,
        }
    }

    /// Lists `position`, which `word` reaches from a goal, unless a rotation of it is smaller.
    ///
    /// # Errors
    ///
    /// `word` has the wrong cost, passes through an illegal position, or starts from no goal.
    pub fn push(&mut self, position: &Position, word: &[usize]) -> Result<(), Error> {
        if let Some(sink) = self.sink {
            let mut symmetries = self.space.symmetries().iter();
            if symmetries.any(|symmetry| symmetry.compare_image(position, position).is_lt()) {
                return Ok(());
            }
            return sink.push(ListedClass::new(position.clone(), word.to_vec()));
        }
        if self.is_full() || !self.is_canonical_rotation(position) {
            return Ok(());
        }
        self.verify_and_store(position, word)
    }

    /// Lists the images of `position` under the `symmetries` of `tables`.
    ///
    /// `find_word` returns a shortest word for `position`, and is called at most once: the words of
    /// the images are its conjugates.
    pub fn push_images(
        &mut self,
        position: &Position,
        tables: &SymmetryTables,
        symmetries: &[SymmetryIndex],
        mut find_word: impl FnMut() -> Result<Vec<usize>, Error>,
    ) -> Result<(), Error> {
        if let Some(sink) = self.sink {
            let mut smallest = position.clone();
            for symmetry in self.space.symmetries() {
                if symmetry.compare_image(position, &smallest).is_lt() {
                    smallest = symmetry.map_position(position);
                }
            }
            let gives_smallest = |&&symmetry: &&SymmetryIndex| {
                let symmetry = &tables.symmetries()[usize::from(symmetry)];
                symmetry.compare_image(position, &smallest).is_eq()
            };
            let Some(&symmetry) = symmetries.iter().find(gives_smallest) else {
                return Ok(());
            };
            let letters = find_word()?.into_iter();
            let word = letters.map(|m| tables.conjugate_move(m, symmetry));
            return sink.push(ListedClass::new(smallest, word.collect()));
        }
        let mut cached_word = None;
        let mut conjugate = Vec::new();
        for &symmetry in symmetries {
            if self.is_full() {
                break;
            }
            let image = tables.symmetries()[usize::from(symmetry)].map_position(position);
            if !self.is_canonical_rotation(&image) {
                continue;
            }
            let word = match &cached_word {
                Some(word) => word,
                None => &*cached_word.insert(find_word()?),
            };
            conjugate.clear();
            conjugate.extend(word.iter().map(|&m| tables.conjugate_move(m, symmetry)));
            self.verify_and_store(&image, &conjugate)?;
        }
        Ok(())
    }

    /// Returns the list.
    pub fn finish(self) -> Antipodes {
        self.antipodes
    }

    /// Whether no rotation of `position` is lexicographically smaller.
    fn is_canonical_rotation(&self, position: &Position) -> bool {
        let colours = position.colours();
        self.space.rotation_group()[1..].iter().all(|rotation| {
            let sources = rotation.sources().iter();
            sources.map(|&source| &colours[source as usize]).ge(colours)
        })
    }

    /// Replays `word` backwards from `position`, and stores it with the goal that it arrives at.
    fn verify_and_store(&mut self, position: &Position, word: &[usize]) -> Result<(), Error> {
        let space = self.space;
        let depth = self.antipodes.depth();
        let start = space.apply_inverse_word(position, word);
        let is_legal = space.constraints().is_empty()
            || space
                .trace_word(&start, word)
                .all(|position| space.is_legal(&position));
        if !is_legal || space.word_cost(word) != depth {
            return Err(CheckError::MissingPath { depth }.into());
        }
        if !self.goal_rotations.contains_key(&start) {
            let rotation =
                GoalRotation::new(space, &start).ok_or(CheckError::MissingPath { depth })?;
            self.goal_rotations.insert(start.clone(), rotation);
        }
        let rotation = &self.goal_rotations[&start];
        let rotated_word = word.iter().map(|&index| rotation.generator_map[index]);
        self.antipodes
            .push(rotation.primary_goal_index, rotated_word);
        Ok(())
    }
}

impl GoalRotation {
    /// Returns the rotation for `goal`, or `None` if it is not a goal of `space`.
    fn new(space: &Space, goal: &Position) -> Option<Self> {
        let (primary_goal_index, rotation) = find_primary_goal(space, goal)?;
        Some(Self {
            primary_goal_index,
            generator_map: (0..space.generators().len())
                .map(|index| conjugate_generator(space, index, rotation))
                .collect(),
        })
    }
}

/// Returns one symmetry of `tables` from each right coset of `stabiliser`.
///
/// They take a state with that stabiliser to each state of its class exactly once.
pub fn list_coset_representatives(
    tables: &SymmetryTables,
    stabiliser: &[SymmetryIndex],
) -> Vec<SymmetryIndex> {
    let mut visited = bitvec![0; tables.order()];
    let mut representatives = Vec::new();
    for symmetry in 0..tables.order() as SymmetryIndex {
        if !visited[usize::from(symmetry)] {
            representatives.push(symmetry);
            for &element in stabiliser {
                visited.set(usize::from(tables.then(element, symmetry)), true);
            }
        }
    }
    representatives
}

#[cfg(test)]
mod tests {
    use cubecensus_puzzle::Metric;

    use super::*;

    #[test]
    fn push_rejects_word_with_wrong_cost_or_wrong_start() {
        let space = Space::cube(Metric::Qtm);
        let position = space.goals()[0].apply_permutation(&space.generators()[0].permutation);
        let push =
            |depth, word: &[usize]| AntipodeCollector::new(&space, depth, 1).push(&position, word);
        push(1, &[0]).unwrap();
        for (depth, word) in [(2, [0]), (1, [2])] {
            std::assert_matches!(
                push(depth, &word),
                Err(Error::CheckFailed(CheckError::MissingPath { .. }))
            );
        }
    }
}
