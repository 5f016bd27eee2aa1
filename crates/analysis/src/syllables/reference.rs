//! Bryan's definition of a syllable, by exhaustive backtracking. It is the oracle for the fast rule.
//!
//! 1. Take all optimal words for a position.
//! 2. Split each into two or more subwords, in every way.
//! 3. Retain a segmentation only if each subword is a syllable.
//! 4. Drop it if two or more consecutive subwords, but not all, multiply to a syllable.
//! 5. Read each segmentation as a sequence of positions. These are the canonical maneuvers.
//! 6. The position is a syllable if it has two or more.

use std::ops::ControlFlow;

use cubecensus_puzzle::Space;
use rayon::prelude::*;

use super::census::SyllableLevel;
use crate::error::Error;
use crate::graph::{Graph, Node};
use crate::means::Means;
use crate::syllable_error::SyllableError;

/// The maximum number of optimal words of one position.
const MAX_WORDS: usize = 100_000;

/// A sequence of syllables, each as the position that it makes from solved.
pub type Maneuver = Vec<Node>;

/// The lengths of the first and the last syllable of a position's factorisation.
#[derive(Clone, Copy, Default)]
struct EndLengths {
    first: u32,
    last: u32,
}

/// The syllables within some distance of solved, by Bryan's definition.
pub struct ReferenceSyllables {
    graph: Graph,
    /// By class.
    end_lengths: Vec<EndLengths>,
    /// By class.
    is_syllable: Vec<bool>,
}

impl ReferenceSyllables {
    /// The peak memory for each class, beyond the graph's.
    const BYTES_PER_CLASS: usize = 3 * size_of::<EndLengths>() + 1;

    /// Applies the definition to each symmetry class of `space` up to `max_depth`, using `means`.
    ///
    /// # Errors
    ///
    /// The space has no [`Graph`] of that radius, or a position has too many optimal words.
    pub fn new(space: &Space, max_depth: u32, means: Means) -> Result<Self, Error> {
        let mut reference = Self {
            graph: Graph::new(space, max_depth, means)?,
            end_lengths: vec![EndLengths::default()],
            is_syllable: vec![false],
        };
        let task = format!("the six-step definition to depth {max_depth}");
        means.check_memory(&task, reference.used_bytes() as f64)?;
        for depth in 1..=reference.graph.radius() {
            let find_end_lengths = |class| {
                means.check_cancelled()?;
                let syllables = reference.factorise(Node::from_class(class))?;
                Ok(EndLengths {
                    first: reference.graph.depth(syllables[0]),
                    last: reference.graph.depth(syllables[syllables.len() - 1]),
                })
            };
            let classes = reference.graph.classes_at_depth(depth).into_par_iter();
            let level = classes
                .map(find_end_lengths)
                .collect::<Result<Vec<_>, Error>>()?;
            (reference.is_syllable).extend(level.iter().map(|lengths| lengths.first == depth));
            reference.end_lengths.extend(level);
        }
        Ok(reference)
    }

    /// Returns the graph of the positions that were classified.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// Returns the memory in use, including the graph's.
    pub fn used_bytes(&self) -> u64 {
        let class_count = self.graph.classes_at_depth(self.graph.radius()).end;
        self.graph.used_bytes() + u64::from(class_count) * Self::BYTES_PER_CLASS as u64
    }

    /// Returns whether `node` is a syllable.
    pub fn is_syllable(&self, node: Node) -> bool {
        self.is_syllable[node.class as usize]
    }

    /// Returns the length of the first syllable in the factorisation of `node`.
    pub(super) fn first_syllable_length(&self, node: Node) -> u32 {
        self.end_lengths[node.class as usize].first
    }

    /// Returns every syllable of `length`, including symmetric ones.
    pub fn iter_syllables(&self, length: u32) -> impl Iterator<Item = Node> {
        (self.graph.representatives(length))
            .filter(|&node| self.is_syllable(node))
            .flat_map(|node| self.graph.iter_images(node))
    }

    /// Returns `node` alone if it is a syllable, or else its only canonical maneuver.
    ///
    /// # Errors
    ///
    /// `node` has too many optimal words.
    pub fn factorise(&self, node: Node) -> Result<Maneuver, Error> {
        Ok(match <[_; 1]>::try_from(self.find_maneuvers(node)?) {
            Ok([maneuver]) => maneuver,
            Err(_) => vec![self.graph.canonicalise_node(node)],
        })
    }

    /// Returns the canonical maneuvers of `node`, sorted. A single move has one, of one syllable.
    ///
    /// # Errors
    ///
    /// `node` has too many optimal words.
    pub fn find_maneuvers(&self, node: Node) -> Result<Vec<Maneuver>, Error> {
        let mut maneuvers = Vec::new();
        let mut word_count = 0;
        let outcome = self.graph.for_each_optimal_word(node, |word| {
            word_count += 1;
            if word_count > MAX_WORDS {
                return ControlFlow::Break(());
            }
            Segmentations::new(self, word).insert_maneuvers(&mut vec![0], &mut maneuvers);
            ControlFlow::Continue(())
        });
        if outcome.is_break() {
            let depth = self.graph.depth(node);
            return Err(SyllableError::TooManyWords {
                depth,
                max_count: MAX_WORDS,
            }
            .into());
        }
        Ok(maneuvers)
    }

    /// Counts the positions at `depth` by the length of their last syllable.
    pub(super) fn count_level(&self, depth: u32) -> SyllableLevel {
        let mut counts = vec![0; depth as usize + 1];
        for class in self.graph.classes_at_depth(depth) {
            let last_length = self.end_lengths[class as usize].last;
            counts[last_length as usize] += self.graph.orbit_size(class) as u128;
        }
        SyllableLevel {
            positions: counts.iter().sum(),
            terms: counts.split_off(1),
        }
    }

    /// Counts the positions at each depth by the length of their last syllable.
    pub fn count_levels(&self) -> Vec<SyllableLevel> {
        (0..=self.graph.radius())
            .map(|depth| self.count_level(depth))
            .collect()
    }
}

/// The ways to split one optimal word into syllables.
struct Segmentations {
    word_length: usize,
    /// At `start * word_length + end - 1`, the syllable that the subword `start..end` makes, if any.
    syllables: Vec<Option<Node>>,
}

impl Segmentations {
    /// Tabulates which subwords of `word` are syllables, by the shorter syllables in `reference`.
    fn new(reference: &ReferenceSyllables, word: &[usize]) -> Self {
        let word_length = word.len();
        let mut syllables = vec![None; word_length * word_length];
        for start in 0..word_length {
            let mut product = Some(Node::SOLVED);
            // Steps 2 and 4 both exclude the whole word.
            let end = word_length - usize::from(start == 0 && word_length > 1);
            for last in start..end {
                product =
                    product.and_then(|node| reference.graph.apply_move(node, word[last], u32::MAX));
                syllables[start * word_length + last] = product
                    .filter(|&node| last == start || reference.is_syllable(node))
                    .map(|node| reference.graph.canonicalise_node(node));
            }
        }
        Self {
            word_length,
            syllables,
        }
    }

    /// Returns the syllable that the subword `start..end` makes, if any.
    fn get_syllable(&self, start: usize, end: usize) -> Option<Node> {
        self.syllables[start * self.word_length + end - 1]
    }

    /// Inserts into the sorted `maneuvers` the maneuver of each segmentation that begins with the
    /// `boundaries` and passes steps 3 and 4.
    fn insert_maneuvers(&self, boundaries: &mut Vec<usize>, maneuvers: &mut Vec<Maneuver>) {
        let segment_count = boundaries.len() - 1;
        let start = boundaries[segment_count];
        if start == self.word_length {
            let maneuver = (boundaries.array_windows())
                .filter_map(|&[start, end]| self.get_syllable(start, end))
                .collect();
            if let Err(index) = maneuvers.binary_search(&maneuver) {
                maneuvers.insert(index, maneuver);
            }
        }
        for end in start + 1..=self.word_length {
            let ends_syllable = |&start: &usize| self.get_syllable(start, end).is_some();
            if ends_syllable(&start) && !boundaries[..segment_count].iter().any(ends_syllable) {
                boundaries.push(end);
                self.insert_maneuvers(boundaries, maneuvers);
                boundaries.pop();
            }
        }
    }
}
