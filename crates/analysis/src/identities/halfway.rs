//! Groups identities, in an ordered map, by the symmetry class of the position after half their
//! moves.

use std::collections::BTreeMap;

use cubecensus_puzzle::Space;
use itertools::Itertools;

use super::list::Identities;
use crate::error::Error;
use crate::means::Means;
use crate::syllables::{DuplicateClass, ReferenceSyllables};
use crate::word::Word;

/// A symmetry class of the positions that identities reach after half their moves.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HalfwayClass {
    /// The first half of the first identity that reaches the class.
    pub word: Word,
    /// The number of positions in the class.
    pub position_count: usize,
    /// The identities that reach the class, as indices into [`Identities::words`].
    pub identity_indices: Vec<usize>,
    /// An id that only this class and the class of its inverses have.
    pub inversion_class_id: u32,
}

impl HalfwayClass {
    /// Counts `classes` up to inversion.
    pub fn count_up_to_inversion<'a>(classes: impl IntoIterator<Item = &'a Self>) -> usize {
        let classes = classes.into_iter();
        classes.unique_by(|class| class.inversion_class_id).count()
    }
}

impl Identities {
    /// Returns the classes of the halfway positions, in the order of their words. There are none if
    /// the length is odd.
    pub fn find_halfway_classes(&self) -> Vec<HalfwayClass> {
        if !self.length().is_multiple_of(2) {
            return Vec::new();
        }
        let find_class = |word: &[usize]| {
            let node = self.graph.apply_word(word);
            node.expect("the graph's radius is half the length").class
        };
        let mut classes = BTreeMap::new();
        for (index, word) in self.words().iter().enumerate() {
            let prefix = &word[..word.len() / 2];
            let class = find_class(prefix);
            let halfway_class = classes.entry(class).or_insert_with(|| HalfwayClass {
                word: prefix.to_vec(),
                position_count: self.graph.orbit_size(class),
                identity_indices: Vec::new(),
                inversion_class_id: class.min(find_class(&self.invert_word(prefix))),
            });
            halfway_class.identity_indices.push(index);
        }
        let classes = classes.into_values();
        classes
            .sorted_by(|first, second| first.word.cmp(&second.word))
            .collect()
    }

    /// Returns Bryan's class D, Z, B/C or E of each of the halfway `classes` in `space`, or `None`
    /// unless all of them have one.
    ///
    /// # Errors
    /// The syllables to half the length, with these identities, exceed the memory of `means`.
    pub fn classify_halfway_classes(
        &self,
        space: &Space,
        classes: &[HalfwayClass],
        means: Means,
    ) -> Result<Option<Vec<DuplicateClass>>, Error> {
        let means = means.reserve_memory("the identities", self.used_bytes())?;
        let syllables = ReferenceSyllables::new(space, self.length() / 2, means)?;
        let classify = |class: &HalfwayClass| {
            let node = syllables.graph().apply_word(&class.word)?;
            DuplicateClass::classify(space, &syllables, &syllables.find_maneuvers(node).ok()?)
        };
        Ok(classes.iter().map(classify).collect())
    }
}
