//! Parses the colours of a goal, such as `000111` or `0,0,0,1,1,1`, into solved pieces.

use std::hash::Hash;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::definition::find_solved_pieces;
use crate::error::SpaceError;
use crate::piece::Piece;
use crate::puzzle::Puzzle;

impl Puzzle {
    /// Relabels the `solved` pieces by the colours in `text`: one for each point of a list of
    /// permutations, and otherwise one for each slot of the only orbit.
    pub(crate) fn recolour_pieces(
        &self,
        solved: &[Piece],
        text: &str,
    ) -> Result<Vec<Piece>, SpaceError> {
        let orbit_count = self.shape().orbits().len();
        let expected_count = match &self.block_system {
            Some(system) => system.block_roots.len(),
            None if orbit_count == 1 => solved.len(),
            None => return Err(SpaceError::ColoursOnSeveralOrbits { orbit_count }),
        };
        let colours = split_colours(text)?;
        if colours.len() != expected_count {
            return Err(SpaceError::ColourCount {
                colour_count: colours.len(),
                expected_count,
            });
        }
        let classes = number_colours(&colours);
        if let Some(system) = &self.block_system {
            let classes = classes.into_iter().map(Some).collect_vec();
            return Ok(find_solved_pieces(system, &classes));
        }
        // Numbers are retained as labels, because a pattern refers to pieces by label.
        let numbers: Result<Vec<u32>, _> = colours.iter().map(|colour| colour.parse()).collect();
        let labels = numbers.unwrap_or_else(|_| classes.iter().map(|&c| c as u32).collect());
        let relabel = |(&piece, label)| Piece { label, ..piece };
        Ok(solved.iter().zip(labels).map(relabel).collect())
    }
}

/// Splits `text` into colours: at commas or whitespace if it has any, and otherwise by character.
pub(crate) fn split_colours(text: &str) -> Result<Vec<&str>, SpaceError> {
    let text = text.trim();
    let bracketed = text
        .strip_prefix('[')
        .and_then(|rest| rest.strip_suffix(']'));
    let text = bracketed.unwrap_or(text).trim();
    let colours = if text.contains(',') {
        text.split_terminator(',').map(str::trim).collect_vec()
    } else if text.contains(char::is_whitespace) {
        text.split_whitespace().collect()
    } else {
        text.split_inclusive(|_| true).collect()
    };
    let is_valid = |colour: &&str| {
        let name = colour.strip_prefix('-').unwrap_or(colour);
        !name.is_empty() && name.chars().all(char::is_alphanumeric)
    };
    match colours.iter().position(|colour| !is_valid(colour)) {
        Some(index) => Err(SpaceError::InvalidColour { index }),
        None => Ok(colours),
    }
}

/// Numbers `colours` from 0, in order of first occurrence.
pub(crate) fn number_colours<T: Eq + Hash>(colours: &[T]) -> Vec<usize> {
    let mut numbers = FxHashMap::default();
    let number_colour = |colour| {
        let next_number = numbers.len();
        *numbers.entry(colour).or_insert(next_number)
    };
    colours.iter().map(number_colour).collect()
}
