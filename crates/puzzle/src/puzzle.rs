//! A puzzle: a built-in cube or a validated definition, and the evaluation of its sequences.

use crate::cube::Cube;
use crate::definition::{BlockSystem, Definition, ValidatedDefinition};
use crate::error::Error;
use crate::notation::{self, MoveId, MoveParser, Sequence, Term};
use crate::options::{Frame, Metric, SpaceOptions};
use crate::permutation::Permutation;
use crate::shape::Shape;

/// Pieces and named moves: a cube of some size, or whatever a definition describes.
///
/// Its positions are [`Permutation`]s of all its stickers, as reached from solved. A
/// [`Space`](crate::Space) projects them to the selected pieces.
#[derive(Clone, Debug)]
pub struct Puzzle {
    name: String,
    notes: Vec<String>,
    default_metric: Metric,
    /// The pieces of the points, if the puzzle is a list of permutations.
    pub(crate) block_system: Option<BlockSystem>,
    pub(crate) kind: PuzzleKind,
}

#[derive(Clone, Debug)]
pub(crate) enum PuzzleKind {
    Cube(Cube),
    Defined(ValidatedDefinition),
}

impl Puzzle {
    /// Returns the cube with `layer_count` layers.
    ///
    /// # Errors
    /// If `layer_count` is outside [`CUBE_SIZES`](crate::CUBE_SIZES).
    pub fn cube(layer_count: usize) -> Result<Self, Error> {
        Ok(Self {
            name: format!("{layer_count}x{layer_count}x{layer_count}"),
            notes: Vec::new(),
            default_metric: Metric::default(),
            block_system: None,
            kind: PuzzleKind::Cube(Cube::new(layer_count)?),
        })
    }

    /// Returns the puzzle that `definition` describes.
    ///
    /// # Errors
    /// [`Error::Definition`], if `definition` is inconsistent or exceeds a limit.
    pub fn new(definition: Definition) -> Result<Self, Error> {
        Ok(Self {
            name: definition.name.clone(),
            notes: definition.notes.clone(),
            default_metric: definition.default_metric,
            block_system: None,
            kind: PuzzleKind::Defined(ValidatedDefinition::new(definition)?),
        })
    }

    /// The puzzle's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Remarks for the user on how the puzzle's file was read, such as the blocks that were skipped.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The metric in which the puzzle is counted unless another is requested: [`Metric::Listed`] for
    /// `lx-N`, and otherwise that of [`SpaceOptions::default`].
    pub fn default_metric(&self) -> Metric {
        self.default_metric
    }

    /// All the puzzle's orbits, whether or not they move.
    pub fn shape(&self) -> &Shape {
        match &self.kind {
            PuzzleKind::Cube(cube) => cube.shape(),
            PuzzleKind::Defined(definition) => &definition.shape,
        }
    }

    /// The puzzle's geometry, if it is a built-in cube.
    pub fn geometry(&self) -> Option<&Cube> {
        match &self.kind {
            PuzzleKind::Cube(cube) => Some(cube),
            PuzzleKind::Defined(_) => None,
        }
    }

    /// The name of `slot`, and of the piece that it has when solved.
    pub fn slot_name(&self, slot: usize) -> String {
        match self.geometry() {
            Some(cube) => cube.sticker_name(self.shape().stickers(slot).start),
            None => self.shape().slot_name(slot),
        }
    }

    /// Returns the frame of `options`, or else the puzzle's default frame.
    pub fn resolve_frame(&self, options: &SpaceOptions) -> Frame {
        options.frame.unwrap_or(match self.geometry() {
            Some(cube) if cube.layer_count().is_multiple_of(2) => Frame::Free,
            _ => Frame::Fixed,
        })
    }

    /// Parses `text` as a sequence of the puzzle's moves.
    ///
    /// # Errors
    /// [`Error::Syntax`], at the first character that cannot be parsed.
    pub fn sequence(&self, text: &str) -> Result<Sequence, Error> {
        let terms = notation::parse_sequence(text, self.move_parser())?;
        Ok(Sequence {
            permutation: self.evaluate_terms(&terms),
            terms,
        })
    }

    /// Returns the permutation of each move of `sequence`, with brackets expanded.
    ///
    /// Returns `None` if there are more than `max_move_count` moves.
    pub fn expand_sequence(
        &self,
        sequence: &Sequence,
        max_move_count: usize,
    ) -> Option<Vec<Permutation>> {
        let moves = notation::flatten_terms(&sequence.terms, max_move_count)?;
        Some(
            moves
                .chunks(1)
                .map(|term| self.evaluate_terms(term))
                .collect(),
        )
    }

    pub(crate) fn move_parser(&self) -> &dyn MoveParser {
        match &self.kind {
            PuzzleKind::Cube(cube) => cube,
            PuzzleKind::Defined(definition) => &definition.names,
        }
    }

    /// Returns the product of `terms`, which were parsed with [`Self::move_parser`].
    pub(crate) fn evaluate_terms(&self, terms: &[Term]) -> Permutation {
        let evaluate_move = |id: &MoveId| match (&self.kind, id) {
            (PuzzleKind::Cube(cube), MoveId::Block(face, layers)) => {
                cube.turn_layers(*face, layers.clone())
            }
            (PuzzleKind::Defined(definition), MoveId::Defined(index)) => {
                definition.permutations[*index].clone()
            }
            _ => unreachable!("a puzzle parses only its own moves"),
        };
        notation::evaluate_terms(terms, self.shape().sticker_count(), &evaluate_move)
    }
}
