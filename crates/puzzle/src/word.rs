//! Words over the generators of a [`Space`]: slices of generator indices, applied left to right.

use itertools::Itertools;

use crate::{Position, Space};

impl Space {
    /// Returns the position that results from applying `word` to `start`.
    ///
    /// # Panics
    /// If a letter of `word` is not an index into [`Self::generators`].
    pub fn apply_word(&self, start: &Position, word: &[usize]) -> Position {
        word.iter().fold(start.clone(), |position, &letter| {
            position.apply_permutation(&self.generators()[letter].permutation)
        })
    }

    /// Returns the position from which `word` leads to `end`.
    ///
    /// # Panics
    /// If a letter of `word` is not an index into [`Self::generators`].
    pub fn apply_inverse_word(&self, end: &Position, word: &[usize]) -> Position {
        word.iter().rev().fold(end.clone(), |position, &letter| {
            position.apply_permutation(&self.generators()[letter].permutation.inverse())
        })
    }

    /// Applies `word` to `start`, and yields the position after each letter.
    pub fn trace_word(&self, start: &Position, word: &[usize]) -> impl Iterator<Item = Position> {
        word.iter().scan(start.clone(), |position, &letter| {
            *position = position.apply_permutation(&self.generators()[letter].permutation);
            Some(position.clone())
        })
    }

    /// Returns the sum of the costs of the generators in `word`.
    ///
    /// # Panics
    /// If the sum overflows `u32`.
    pub fn word_cost(&self, word: &[usize]) -> u32 {
        let costs = word.iter().map(|&letter| self.generators()[letter].cost);
        costs.fold(0, u32::strict_add)
    }

    /// Formats `word` as generator names separated by spaces.
    pub fn format_word(&self, word: &[usize]) -> String {
        let names = word
            .iter()
            .map(|&letter| self.generators()[letter].name.as_str());
        names.collect_vec().join(" ")
    }

    /// Formats the position that the word `setup` reaches from the goal `goal_index`.
    pub fn format_goal(&self, goal_index: usize, setup: &[usize]) -> String {
        match (self.goal_name(goal_index), setup) {
            (name, []) => name.into(),
            ("solved", _) => self.format_word(setup),
            (name, _) => format!("{name} {}", self.format_word(setup)),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::{Puzzle, SpaceOptions};

    #[test]
    fn word_operations_agree_with_parsed_sequence() {
        let cube = Puzzle::cube(3).unwrap();
        let options = SpaceOptions {
            metric: crate::Metric::Listed,
            moves: Some("U,R=3,F2=2".into()),
            ..SpaceOptions::default()
        };
        let space = cube.space(&options).unwrap();
        let parse_position = |text| space.position(&cube.position(text).unwrap()).unwrap();
        let goal = &space.goals()[0];
        let word = [1, 0, 2];
        let end = parse_position("R U F2");

        assert_eq!(space.format_word(&word), "R U F2");
        assert_eq!(space.word_cost(&word), 6);
        assert_eq!(space.apply_word(goal, &word), end);
        assert_eq!(space.apply_inverse_word(&end, &word), *goal);
        let trace: Vec<_> = space.trace_word(goal, &word).collect();
        assert_eq!(trace, ["R", "R U", "R U F2"].map(parse_position));
    }
}
