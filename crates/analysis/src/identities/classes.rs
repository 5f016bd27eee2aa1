//! Equivalence classes of identities, as connected components under symmetry, inversion and cyclic
//! shift. Words are located by binary search in the sorted list.

use bitvec::prelude::*;
use cubecensus_engine::internal::symmetry::tables::SymmetryIndex;

use super::list::Identities;
use crate::word::Word;

/// The operations under which two identities are equivalent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Equivalence {
    /// Conjugating each move by one symmetry.
    pub symmetry: bool,
    /// Reversing the word and inverting each move.
    pub inversion: bool,
    /// Moving a first move, of any word for the first axis element, to the end.
    pub cyclic_shift: bool,
}

impl Identities {
    /// Returns the classes under `equivalence`, each as sorted indices into [`Self::words`], in the
    /// order of their first members.
    pub fn find_classes(&self, equivalence: Equivalence) -> Vec<Vec<usize>> {
        let word_count = self.words().len();
        let symmetry_count = if equivalence.symmetry {
            self.graph.symmetry_tables().order()
        } else {
            1
        };
        let mut visited = bitvec![0; word_count];
        let mut classes = Vec::new();
        for first_index in 0..word_count {
            let mut class = Vec::new();
            let mut stack = vec![first_index];
            while let Some(index) = stack.pop() {
                if visited[index] {
                    continue;
                }
                // The other operations commute with symmetries, so one image represents them all.
                let word = &self.words()[index];
                let images = self.iter_symmetric_images(word, symmetry_count);
                let image_indices = self.find_indices(images);
                class.extend(image_indices.filter(|&image| !visited.replace(image, true)));
                if equivalence.inversion {
                    stack.extend(self.find_indices([self.invert_word(word)]));
                }
                if equivalence.cyclic_shift {
                    stack.extend(self.find_indices(self.iter_conjugates(word)));
                }
            }
            if !class.is_empty() {
                class.sort_unstable();
                classes.push(class);
            }
        }
        classes
    }

    /// Yields the index of each of `words` that is in the list.
    fn find_indices(&self, words: impl IntoIterator<Item = Word>) -> impl Iterator<Item = usize> {
        let words = words.into_iter();
        words.filter_map(|word| self.words().binary_search(&word).ok())
    }

    /// Yields the axis form of the image of `word` under each of the first `symmetry_count`
    /// symmetries.
    fn iter_symmetric_images(
        &self,
        word: &[usize],
        symmetry_count: usize,
    ) -> impl Iterator<Item = Word> {
        let tables = self.graph.symmetry_tables();
        (0..symmetry_count as SymmetryIndex).map(move |symmetry| {
            let letters = word
                .iter()
                .map(|&letter| tables.conjugate_move(letter, symmetry));
            self.axis_form.normalise_word(letters)
        })
    }

    /// Yields the axis form of the conjugate of `word` by each generator. The conjugates of equal
    /// length are the cyclic shifts, in both directions.
    fn iter_conjugates(&self, word: &[usize]) -> impl Iterator<Item = Word> {
        let tables = self.graph.symmetry_tables();
        (0..tables.moves().len()).map(|letter| {
            let prefix = std::iter::once(tables.inverse_move(letter));
            let letters = prefix.chain(word.iter().copied()).chain([letter]);
            self.axis_form.normalise_word(letters)
        })
    }
}
