//! Builder for a definition. It checks the limits on each addition, and records each move's line.

use rustc_hash::FxHashMap;

use crate::definition::{BlockSystem, Definition, MoveEffect, MoveRole, NamedMove};
use crate::error::{DefinitionError, Error};
use crate::limits::{MAX_GENERATORS, MAX_MOVE_STICKERS, MAX_NAME_BYTES, MAX_STICKERS};
use crate::puzzle::Puzzle;
use crate::shape::Orbit;

/// Maximum total length of a file's sequences, which bounds their memory.
const MAX_SEQUENCE_BYTES: usize = 1 << 18;

/// Maximum total length of a file's sequences times its stickers, which bounds their time.
const MAX_SEQUENCE_WORK: usize = 1 << 27;

/// Maximum characters of a token in an error message.
const MAX_QUOTED_CHARACTERS: usize = 40;

/// Which rules select a file's default generators.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ReaderVersion {
    /// The rules under which version 1 run directories were written.
    V1,
    Current,
}

/// An error in a file, with its line.
#[derive(Debug)]
pub(crate) struct ParseError {
    line: Option<usize>,
    cause: String,
}

impl ParseError {
    /// Creates an error with the message `cause` at the 1-based `line`.
    pub fn at_line(line: usize, cause: impl Into<String>) -> Self {
        Self {
            line: Some(line),
            cause: cause.into(),
        }
    }

    /// Creates an error with the message `cause` for the file as a whole.
    pub fn for_file(cause: impl Into<String>) -> Self {
        Self {
            line: None,
            cause: cause.into(),
        }
    }

    /// Returns this error with `suffix` appended to its message.
    pub fn with_suffix(mut self, suffix: &str) -> Self {
        self.cause += suffix;
        self
    }

    /// Converts this error to an [`Error::File`] in `file_name`.
    pub fn in_file(self, file_name: &str) -> Error {
        Error::File {
            file: file_name.to_owned(),
            line: self.line,
            cause: self.cause,
        }
    }
}

/// Escapes, truncates and quotes `token` for an error message.
pub(super) fn quote_token(token: &str) -> String {
    match token.char_indices().nth(MAX_QUOTED_CHARACTERS) {
        Some((end, _)) => format!("{:?}...", &token[..end]),
        None => format!("{token:?}"),
    }
}

/// Whether `name` is a rotation about a named axis, such as `Fv` or `D_BR_R_Fv`.
pub(super) fn is_axis_rotation(name: &str) -> bool {
    let is_axis =
        |axis: &str| !axis.is_empty() && axis.chars().all(|c| c.is_ascii_uppercase() || c == '_');
    name.strip_suffix('v').is_some_and(is_axis)
}

/// Whether twsearch treats `name` as a rotation: `x`, `y2`, `z'` or an axis rotation.
pub(super) fn is_twsearch_rotation(name: &str) -> bool {
    let family = name.strip_suffix(['2', '\'']).unwrap_or(name);
    matches!(family, "x" | "y" | "z") || is_axis_rotation(name)
}

/// Whether `name` is a rotation in cubing.js: twsearch's, or one such as `rv` or `Uv2`.
///
/// A lower-case axis is one letter, or face letters, so that `rev` and `inv` are moves.
pub(super) fn is_kpuzzle_rotation(name: &str) -> bool {
    let family = name
        .trim_end_matches('\'')
        .trim_end_matches(|c: char| c.is_ascii_digit());
    let is_lower_case_axis = |axis: &str| match axis.as_bytes() {
        [] => false,
        [letter] => letter.is_ascii_lowercase(),
        letters => letters.iter().all(|letter| b"udlrfb_".contains(letter)),
    };
    is_twsearch_rotation(name)
        || is_axis_rotation(family)
        || family.strip_suffix('v').is_some_and(is_lower_case_axis)
}

/// Finds the index of the first duplicate in `sources`, whose values are less than its length.
pub(super) fn find_duplicate(sources: &[usize]) -> Option<usize> {
    let mut is_seen = vec![false; sources.len()];
    sources
        .iter()
        .position(|&source| std::mem::replace(&mut is_seen[source], true))
}

/// The slots and orientations of one orbit.
#[derive(Clone, Copy, Debug)]
pub(super) struct OrbitLayout {
    pub first_slot: usize,
    pub piece_count: usize,
    pub orientation_count: usize,
}

/// A definition that is being read.
#[derive(Debug, Default)]
pub(super) struct DefinitionBuilder {
    pub definition: Definition,
    /// The pieces of the points, if the file is a list of permutations.
    pub block_system: Option<BlockSystem>,
    layouts: FxHashMap<String, OrbitLayout>,
    slot_count: usize,
    sticker_count: usize,
    sequence_bytes: usize,
    move_lines: Vec<usize>,
}

impl DefinitionBuilder {
    /// Finds the orbit called `name`.
    pub fn find_orbit(&self, name: &str) -> Option<OrbitLayout> {
        self.layouts.get(name).copied()
    }

    /// Iterates over the orbits' names and layouts, in order.
    pub fn iter_orbits(&self) -> impl Iterator<Item = (&str, OrbitLayout)> {
        let names = self
            .definition
            .orbits
            .iter()
            .map(|orbit| orbit.name.as_str());
        names.map(|name| (name, self.layouts[name]))
    }

    pub fn slot_count(&self) -> usize {
        self.slot_count
    }

    /// Adds `orbit`, which is declared at `line`, and returns its layout.
    pub fn add_orbit(&mut self, line: usize, orbit: Orbit) -> Result<OrbitLayout, ParseError> {
        let sticker_count = orbit.pieces.saturating_mul(orbit.orientations);
        let cause = if sticker_count == 0 {
            DefinitionError::EmptyOrbit(orbit.name).to_string()
        } else if sticker_count > MAX_STICKERS - self.sticker_count {
            DefinitionError::TooManyStickers.to_string()
        } else if self.move_lines.len() * (self.sticker_count + sticker_count) > MAX_MOVE_STICKERS {
            format!("moves times stickers may be at most {MAX_MOVE_STICKERS}")
        } else if self.layouts.contains_key(&orbit.name) {
            format!("there is already a set called {}", quote_token(&orbit.name))
        } else if !is_printable_name(&orbit.name) {
            format!("a set's name has 1 to {MAX_NAME_BYTES} bytes, and no control character")
        } else {
            let layout = OrbitLayout {
                first_slot: self.slot_count,
                piece_count: orbit.pieces,
                orientation_count: orbit.orientations,
            };
            self.slot_count += orbit.pieces;
            self.sticker_count += sticker_count;
            self.layouts.insert(orbit.name.clone(), layout);
            self.definition.orbits.push(orbit);
            return Ok(layout);
        };
        Err(ParseError::at_line(line, cause))
    }

    /// Adds the move at `line` with `name`, `role` and `effect`.
    pub fn add_move(
        &mut self,
        line: usize,
        name: &str,
        role: MoveRole,
        effect: MoveEffect,
    ) -> Result<(), ParseError> {
        let sticker_count = self.sticker_count.max(1);
        let max_count = MAX_GENERATORS.min(MAX_MOVE_STICKERS / sticker_count);
        let max_bytes = MAX_SEQUENCE_BYTES.min(MAX_SEQUENCE_WORK / sticker_count);
        if let MoveEffect::Sequence(text) = &effect {
            self.sequence_bytes += text.len();
        }
        let cause = if self.move_lines.len() == max_count {
            DefinitionError::TooManyMoves { max_count }.to_string()
        } else if self.sequence_bytes > max_bytes {
            format!(
                "the sequences of a puzzle of this size may take at most {max_bytes} bytes in all"
            )
        } else if !is_printable_name(name) {
            format!("a move's name has 1 to {MAX_NAME_BYTES} bytes, and no control character")
        } else {
            let name = name.to_owned();
            self.definition.moves.push(NamedMove { name, role, effect });
            self.move_lines.push(line);
            return Ok(());
        };
        Err(ParseError::at_line(line, cause))
    }

    /// Adds `note`, a remark for the user on how the file was read.
    pub fn add_note(&mut self, note: String) {
        self.definition.notes.push(note);
    }

    /// Builds the puzzle. It is called `default_name` unless the file gives a printable name.
    pub fn build(mut self, default_name: &str) -> Result<Puzzle, ParseError> {
        if self.definition.moves.is_empty() {
            return Err(ParseError::for_file("it defines no move"));
        }
        if !is_printable_name(&self.definition.name) {
            self.definition.name = default_name.to_owned();
        }
        let mut puzzle = Puzzle::new(self.definition).map_err(|error| match error {
            Error::Definition(DefinitionError::Move { index, .. }) => {
                ParseError::at_line(self.move_lines[index], error.to_string())
            }
            _ => ParseError::for_file(error.to_string()),
        })?;
        puzzle.block_system = self.block_system;
        Ok(puzzle)
    }
}

/// Whether `name` is non-empty, is within the limit and has no control character.
fn is_printable_name(name: &str) -> bool {
    (1..=MAX_NAME_BYTES).contains(&name.len()) && !name.contains(char::is_control)
}
