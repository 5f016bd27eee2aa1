//! Formats the facelets of listed positions from their words, without converting each from pieces.

use std::sync::OnceLock;

use cubecensus_puzzle::{Cube, Error, Permutation, Puzzle, Space};
use itertools::Itertools;

/// The goals and generators of a space of a cube, as they act on its facelets.
pub struct FaceletFormatter<'a> {
    cube: &'a Cube,
    space: &'a Space,
    /// The swaps of facelets that make each generator, including those that the space ignores.
    generator_swaps: Vec<Vec<(usize, usize)>>,
    /// The letter on each facelet of each goal.
    goal_letters: Vec<OnceLock<Vec<u8>>>,
}

impl<'a> FaceletFormatter<'a> {
    /// Returns the formatter for `space`, a space of `puzzle`, or `None` unless that is a cube.
    ///
    /// # Errors
    ///
    /// A generator of `space` is no move of `puzzle`.
    pub fn new(puzzle: &'a Puzzle, space: &'a Space) -> Result<Option<Self>, Error> {
        let Some(cube) = puzzle.geometry() else {
            return Ok(None);
        };
        let generators = space.generators().iter();
        let permutations = generators.map(|generator| puzzle.position(&generator.name));
        let permute_facelets = |permutation| {
            let facelets = cube.facelet_permutation(&permutation);
            list_swaps(&facelets.expect("generators move whole pieces"))
        };
        Ok(Some(Self {
            cube,
            space,
            generator_swaps: permutations.map_ok(permute_facelets).try_collect()?,
            goal_letters: vec![OnceLock::new(); space.goals().len()],
        }))
    }

    /// Returns the facelets, face by face, after `setup` and then `word` from goal `goal_index`.
    pub fn format_facelets(&self, goal_index: usize, setup: &[usize], word: &[usize]) -> String {
        let list_goal_letters = || {
            let faces = self.cube.facelets(self.space.goal_permutation(goal_index));
            let faces = faces.expect("goals move whole pieces").into_iter();
            faces.map(|face| face.letter() as u8).collect()
        };
        let mut letters = self.goal_letters[goal_index]
            .get_or_init(list_goal_letters)
            .clone();
        for &generator_index in setup.iter().chain(word) {
            for &(left, right) in &self.generator_swaps[generator_index] {
                letters.swap(left, right);
            }
        }
        String::from_utf8(letters).expect("face letters are ASCII")
    }
}

/// Returns swaps that, in order, fill each index from its source under `permutation`.
fn list_swaps(permutation: &Permutation) -> Vec<(usize, usize)> {
    let mut is_filled = vec![false; permutation.sources().len()];
    let mut swaps = Vec::new();
    for mut index in 0..is_filled.len() {
        is_filled[index] = true;
        while let source = permutation.source(index)
            && !std::mem::replace(&mut is_filled[source], true)
        {
            swaps.push((index, source));
            index = source;
        }
    }
    swaps
}
