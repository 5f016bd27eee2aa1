//! Decides whether a state of the whole puzzle is a position of a [`Space`].
//!
//! The test is membership in the orbits of the goals, applied to each rotation of the puzzle that
//! denotes the same position:
//!
//! - In a free frame, that is all 24 rotations, including those that the generators cannot make.
//! - In a fixed frame, visible fixed centres define the frame. If they are where no goal or
//!   generator puts them, the cube is rotated to restore them.

use std::sync::OnceLock;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::{
    Centers, Cube, Frame, Invariant, Permutation, PieceKind, Position, Puzzle, Space, SpaceOptions,
};

/// A longer scramble gives no upper bound on the distance.
const MAX_SCRAMBLE_LENGTH: usize = 10_000;
/// The maximum number of stickers in all the moves of such a scramble, which bounds its memory.
const MAX_SCRAMBLE_STICKERS: usize = 1 << 22;

/// A shortest sequence for each of the 24 rotations of a cube, the identity first.
const ROTATION_SEQUENCES: [&str; 24] = [
    "", "y", "y'", "y2", "x", "x'", "x2", "z", "z'", "z2", "x y", "x y'", "x y2", "x' y", "x' y'",
    "x' y2", "x2 y", "x2 y'", "z y", "z y'", "z y2", "z' y", "z' y'", "z' y2",
];

/// Why a state of the puzzle is not a position of a space.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Unreachable {
    /// No moves of the cube make the state, because it violates these invariants.
    #[error("{}", .0.iter().map(|law| format!("it breaks the law that {law}")).join("; "))]
    BrokenInvariants(Vec<Invariant>),
    /// The state is reachable only after a rotation, and the frame is fixed.
    #[error("the allowed moves make it only with the whole cube rotated, and the frame is fixed")]
    RotatedInFixedFrame,
    /// The definition of the puzzle declares the state illegal.
    #[error("the puzzle's definition declares it illegal")]
    Illegal,
    /// The generators do not lead from a goal to the state.
    #[error("no sequence of the allowed moves makes it")]
    NotGenerated,
}

/// A state of the puzzle that is, or may be, a position of a space.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LocatedPosition {
    /// The position of the space.
    pub position: Position,
    /// The state of the whole puzzle, after the rotation that takes it into the space.
    pub state: Permutation,
    /// False if only a search can decide reachability, as with illegal positions.
    pub is_proved_reachable: bool,
    /// That rotation, as an index into `ROTATION_SEQUENCES`.
    rotation_index: usize,
}

/// Maps states of a puzzle to positions of one of its spaces.
///
/// ```
/// use cubecensus_puzzle::{Puzzle, ReachabilityChecker, SpaceOptions, Unreachable};
///
/// let cube = Puzzle::cube(2)?;
/// let options = SpaceOptions { moves: Some("U,R".into()), ..Default::default() };
/// let space = cube.space(&options)?;
/// let checker = ReachabilityChecker::new(&cube, &options, &space);
/// // On the 2x2x2, D is U followed by a rotation.
/// assert_eq!(checker.check_reachability(&cube.position("D")?)?.state, cube.position("U")?);
/// assert_eq!(checker.check_reachability(&cube.position("F")?), Err(Unreachable::NotGenerated));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct ReachabilityChecker<'a> {
    puzzle: &'a Puzzle,
    space: &'a Space,
    frame: Frame,
    centers: Centers,
    /// The permutation of each of `ROTATION_SEQUENCES`; only the identity on a defined puzzle.
    rotations: Vec<Permutation>,
    /// The index of each generator, by its permutation of the whole puzzle.
    generator_indices: OnceLock<FxHashMap<Permutation, usize>>,
}

impl<'a> ReachabilityChecker<'a> {
    /// Creates a checker for `space`, which must be `puzzle.space(options)`.
    pub fn new(puzzle: &'a Puzzle, options: &SpaceOptions, space: &'a Space) -> Self {
        let mut rotations = vec![Permutation::identity(puzzle.shape().sticker_count())];
        if puzzle.geometry().is_some() {
            let sequences = ROTATION_SEQUENCES[1..].iter();
            rotations.extend(sequences.map(|text| {
                let sequence = puzzle.sequence(text);
                sequence.expect("every cube has rotations").permutation
            }));
        }
        Self {
            puzzle,
            space,
            frame: puzzle.resolve_frame(options),
            centers: options.centers,
            rotations,
            generator_indices: OnceLock::new(),
        }
    }

    /// Returns the position of the space that `state`, a permutation of the whole puzzle, denotes.
    ///
    /// # Errors
    /// The cause, if `state` is proved to be unreachable.
    pub fn check_reachability(&self, state: &Permutation) -> Result<LocatedPosition, Unreachable> {
        if state.sources().len() != self.puzzle.shape().sticker_count() {
            return Err(Unreachable::NotGenerated);
        }
        let mut cause = Unreachable::NotGenerated;
        let mut unproved = None;
        for rotation_index in 0..self.rotations.len() {
            let rotated_state = state.then(&self.rotations[rotation_index]);
            let Some(position) = self.space.position(&rotated_state) else {
                continue;
            };
            let is_reachable = self.space.reaches(&position);
            if is_reachable == Some(false) {
                if !self.space.is_legal(&position) {
                    cause = Unreachable::Illegal;
                }
                continue;
            }
            if rotation_index > 0 && !self.is_rotation_allowed(state, &rotated_state) {
                cause = Unreachable::RotatedInFixedFrame;
                continue;
            }
            let located = LocatedPosition {
                position,
                state: rotated_state,
                is_proved_reachable: is_reachable.is_some(),
                rotation_index,
            };
            if located.is_proved_reachable {
                return Ok(located);
            }
            unproved.get_or_insert(located);
        }
        unproved.ok_or_else(|| match self.list_broken_invariants(state) {
            invariants if cause == Unreachable::NotGenerated && !invariants.is_empty() => {
                Unreachable::BrokenInvariants(invariants)
            }
            _ => cause,
        })
    }

    /// Returns the invariants of a cube that `state` violates; none on a defined puzzle.
    pub fn list_broken_invariants(&self, state: &Permutation) -> Vec<Invariant> {
        let cube = self.puzzle.geometry();
        cube.and_then(|cube| cube.broken_laws(state, self.centers))
            .unwrap_or_default()
    }

    /// Returns [`Self::project_scramble`] for `text`, which makes `located`, if `text` is a sequence
    /// that is short enough to expand.
    pub fn parse_scramble(
        &self,
        text: &str,
        located: &LocatedPosition,
    ) -> Option<Vec<Permutation>> {
        let sticker_count = self.puzzle.shape().sticker_count();
        let max_length = MAX_SCRAMBLE_LENGTH.min(MAX_SCRAMBLE_STICKERS / sticker_count);
        let moves = self
            .puzzle
            .expand_sequence(&self.puzzle.sequence(text).ok()?, max_length)?;
        self.project_scramble(&moves, located)
    }

    /// Converts `moves`, a sequence on the whole puzzle that makes `located`, to permutations of
    /// the space's stickers whose product makes `located.position`.
    ///
    /// A move that displaces a piece which the space holds still is combined with the rotation that
    /// restores the piece. Returns `None` if no rotation does.
    pub fn project_scramble(
        &self,
        moves: &[Permutation],
        located: &LocatedPosition,
    ) -> Option<Vec<Permutation>> {
        let mut scramble = Vec::new();
        let mut state = self.rotations[0].clone();
        let mut rotation = &self.rotations[0];
        for permutation in moves {
            state = state.then(permutation);
            let is_in_space =
                |candidate: &&Permutation| self.space.position(&state.then(candidate)).is_some();
            let mut candidates = std::iter::once(rotation).chain(&self.rotations);
            let next_rotation = candidates.find(is_in_space).unwrap_or(rotation);
            let rotated_move = rotation.inverse().then(permutation).then(next_rotation);
            scramble.push(self.space.project_permutation(&rotated_move)?);
            rotation = next_rotation;
        }
        let final_rotation = &self.rotations[located.rotation_index];
        if rotation != final_rotation {
            let correction = rotation.inverse().then(final_rotation);
            scramble.push(self.space.project_permutation(&correction)?);
        }
        Some(scramble)
    }

    /// Formats `word`, a solution of `located.position`, as a sequence that solves the state from
    /// which `located` was computed.
    ///
    /// If the state had to be rotated, each letter is replaced by a generator of equal cost that
    /// has the same effect without the rotation. If one is missing, the sequence starts with the
    /// rotation instead.
    pub fn format_solution(&self, located: &LocatedPosition, word: &[usize]) -> String {
        let rotation_index = located.rotation_index;
        if rotation_index == 0 {
            return self.space.format_word(word);
        }
        match self.eliminate_rotation(&self.rotations[rotation_index], word) {
            Some(word) => self.space.format_word(&word),
            None => {
                let rotation = ROTATION_SEQUENCES[rotation_index];
                format!("{rotation} {}", self.space.format_word(word))
            }
        }
    }

    /// Returns whether `state` and `rotated_state`, a rotation of it that lies in the space, are
    /// one position.
    fn is_rotation_allowed(&self, state: &Permutation, rotated_state: &Permutation) -> bool {
        let has_displaced_centres = |cube: &Cube| {
            let mut piece_kinds = cube.piece_kinds().iter();
            let orbit = piece_kinds.position(|&kind| kind == PieceKind::FixedCentres);
            let centres = orbit.map_or(0..0, |orbit| self.puzzle.shape().orbit_stickers(orbit));
            // Only the centres of `state` can take this permutation out of the space.
            let with_original_centres = Permutation::from_fn(state.sources().len(), |sticker| {
                if centres.contains(&sticker) {
                    state.source(sticker)
                } else {
                    rotated_state.source(sticker)
                }
            });
            self.space.position(&with_original_centres).is_none()
        };
        self.frame == Frame::Free || self.puzzle.geometry().is_some_and(has_displaced_centres)
    }

    /// Returns a word of the same cost as `word` that equals `rotation`, then `word`, up to a
    /// final rotation. Returns `None` if some letter has no replacement.
    fn eliminate_rotation(&self, rotation: &Permutation, word: &[usize]) -> Option<Vec<usize>> {
        let generators = self.space.generators();
        let generator_indices = self.generator_indices.get_or_init(|| {
            let permutations = (0..generators.len()).map(|index| self.evaluate_generator(index));
            let pairs = permutations.zip(0..);
            pairs
                .filter_map(|(permutation, index)| Some((permutation?, index)))
                .collect()
        });
        let mut pending_rotation = rotation.clone();
        let replace_letter = |&letter: &usize| {
            let product = pending_rotation.then(&self.evaluate_generator(letter)?);
            let (replacement, inverse_rotation) = self.rotations.iter().find_map(|candidate| {
                let &index = generator_indices.get(&product.then(candidate))?;
                (generators[index].cost == generators[letter].cost).then_some((index, candidate))
            })?;
            pending_rotation = inverse_rotation.inverse();
            Some(replacement)
        };
        word.iter().map(replace_letter).collect()
    }

    /// Returns the permutation of the whole puzzle that generator `generator_index` applies.
    fn evaluate_generator(&self, generator_index: usize) -> Option<Permutation> {
        let name = &self.space.generators()[generator_index].name;
        Some(self.puzzle.sequence(name).ok()?.permutation)
    }
}
