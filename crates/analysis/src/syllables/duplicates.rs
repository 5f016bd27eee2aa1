//! Classifies the syllables that Hoey's recurrence counts more than once, such as the cube's at 6q,
//! by the last syllables of their canonical maneuvers.

use std::collections::BTreeMap;
use std::fmt;

use cubecensus_puzzle::Space;

use super::reference::{Maneuver, ReferenceSyllables};
use crate::error::Error;
use crate::graph::Node;

/// The number and the endings of a duplicate position's canonical maneuvers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DuplicateClass {
    /// Two maneuvers, ending in single moves on different axes.
    D,
    /// Two maneuvers, ending in a move and its inverse.
    Z,
    /// Two maneuvers: B ends in a syllable of two moves, C in a single move.
    BC,
    /// Four maneuvers, all ending in single moves.
    E,
}

impl DuplicateClass {
    /// Returns the class of the syllable of `space` that has the canonical `maneuvers` in
    /// `reference`, or `None` if it is in none of the four.
    pub fn classify(
        space: &Space,
        reference: &ReferenceSyllables,
        maneuvers: &[Maneuver],
    ) -> Option<Self> {
        let mut endings = (maneuvers.iter())
            .map(|maneuver| Some(reference.graph().find_normal_word(*maneuver.last()?)))
            .collect::<Option<Vec<_>>>()?;
        endings.sort_by_key(Vec::len);
        match endings.iter().map(Vec::as_slice).collect::<Vec<_>>()[..] {
            [&[first], &[second]] => {
                let first = &space.generators()[first].permutation;
                let second = &space.generators()[second].permutation;
                if first.then(second).is_identity() {
                    Some(Self::Z)
                } else {
                    (first.conjugate(second) != *first).then_some(Self::D)
                }
            }
            [[_], [_, _]] => Some(Self::BC),
            [[_], [_], [_], [_]] => Some(Self::E),
            _ => None,
        }
    }

    /// Describes the last syllables of the maneuvers.
    pub fn describe_endings(self) -> &'static str {
        match self {
            Self::D => "two moves on different axes",
            Self::Z => "a move and its inverse",
            Self::BC => "a syllable of two moves and a single move",
            Self::E => "four different moves",
        }
    }
}

impl fmt::Display for DuplicateClass {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::D => "D",
            Self::Z => "Z",
            Self::BC => "B/C",
            Self::E => "E",
        })
    }
}

/// A set of duplicate positions.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Duplicates {
    /// The positions.
    pub positions: Vec<Node>,
    /// The numbers of their canonical maneuvers that end in a syllable of one move, and of two.
    /// Hoey's recurrence counts each maneuver as a position.
    pub ending_counts: [usize; 2],
}

impl Duplicates {
    /// Groups the syllables of `space` that have `length` in `reference` by class. Returns `None`
    /// if one has no class.
    ///
    /// # Errors
    ///
    /// A syllable has too many optimal words.
    pub fn group_by_class(
        space: &Space,
        reference: &ReferenceSyllables,
        length: u32,
    ) -> Result<Option<BTreeMap<DuplicateClass, Self>>, Error> {
        let mut classes = BTreeMap::<DuplicateClass, Self>::new();
        for syllable in reference.iter_syllables(length) {
            let maneuvers = reference.find_maneuvers(syllable)?;
            let Some(class) = DuplicateClass::classify(space, reference, &maneuvers) else {
                return Ok(None);
            };
            let duplicates = classes.entry(class).or_default();
            duplicates.positions.push(syllable);
            for &last in maneuvers.iter().filter_map(|maneuver| maneuver.last()) {
                duplicates.ending_counts[reference.graph().depth(last) as usize - 1] += 1;
            }
        }
        Ok(Some(classes))
    }

    /// Returns the union of the disjoint `sets`.
    pub fn from_union<'a>(sets: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut union = Self::default();
        for set in sets {
            union.positions.extend(&set.positions);
            for (total, count) in union.ending_counts.iter_mut().zip(set.ending_counts) {
                *total += count;
            }
        }
        union
    }

    /// Returns the number of canonical maneuvers of the positions.
    pub fn maneuver_count(&self) -> usize {
        self.ending_counts.iter().sum()
    }

    /// Returns by how much Hoey's recurrence overcounts the positions.
    pub fn surplus_count(&self) -> usize {
        self.maneuver_count() - self.positions.len()
    }
}
