//! KPuzzle patterns as positions: their source text, their pieces, and their permutation.

use std::path::Path;

use num_integer::Integer;

use super::matching::{MatchKey, UnmatchedSlot, derive_relabelling, is_coarsening, match_pieces};
use crate::cube::{Cube, REID_SLOTS};
use crate::error::Error;
use crate::files::{normalise_text, read_pattern, read_text_file};
use crate::geometry::Face;
use crate::notation;
use crate::options::{Centers, SpaceOptions};
use crate::permutation::Permutation;
use crate::piece::Piece;
use crate::puzzle::{Puzzle, PuzzleKind};
use crate::shape::Orbit;

/// The orbits of cubing.js's 3x3x3, with their slots in order. Its 2x2x2 has only the first.
///
/// It measures twists from the same stickers, and in the same direction, as [`Cube`].
const CUBE_ORBITS: [(&str, &[&str]); 3] = [
    ("CORNERS", REID_SLOTS.split_at(12).1),
    ("EDGES", REID_SLOTS.split_at(12).0),
    ("CENTERS", &["U", "L", "F", "R", "B", "D"]),
];

/// The JSON text of a pattern, and its name in errors.
pub(super) struct PatternSource {
    name: String,
    pub json: String,
}

impl Puzzle {
    /// Returns the piece in each slot of the solved puzzle under `options`, before any selection.
    ///
    /// A goal pattern that is no rearrangement of the puzzle's own pieces relabels them.
    pub(crate) fn solved_pieces(&self, options: &SpaceOptions) -> Result<Vec<Piece>, Error> {
        let default = self.list_default_pieces(options.centers);
        if let Some(colours) = &options.colors {
            return Ok(self.recolour_pieces(&default, colours)?);
        }
        for goal in &options.goals {
            self.check_single_goal(goal)?;
            if let Some(source) = self.load_pattern(goal)? {
                let pattern = self.parse_pattern(&source, &default)?;
                if let Some(pieces) = derive_relabelling(self.shape(), &default, &pattern) {
                    return Ok(pieces);
                }
            }
        }
        Ok(default)
    }

    /// Rejects the goal `text` if it is a comma-separated list of positions.
    pub(super) fn check_single_goal(&self, text: &str) -> Result<(), Error> {
        if !text.contains(',') || text.trim_start().starts_with('{') || is_file(text.trim()) {
            return Ok(());
        }
        let is_facelet_string =
            (self.geometry()).is_some_and(|cube| cube.parse_facelets(text) != Ok(None));
        let is_named_goal = |item: &str| is_goal_keyword(item) || has_json_extension(item);
        let is_list = match notation::parse_comma_separated(text, self.move_parser()) {
            Ok(sequences) => sequences.len() > 1,
            Err(_) => text.split(',').map(str::trim).any(is_named_goal),
        };
        if is_list && !is_facelet_string {
            let text = text.to_owned();
            return Err(Error::GoalList { text });
        }
        Ok(())
    }

    /// Returns the pattern in `text` or in the file that `text` names, if it is either.
    pub(super) fn load_pattern(&self, text: &str) -> Result<Option<PatternSource>, Error> {
        let text = text.trim_start_matches('\u{feff}').trim();
        let is_inline = text.starts_with('{');
        let is_candidate =
            is_inline || has_json_extension(text) || (!is_goal_keyword(text) && is_file(text));
        if !is_candidate || notation::parse_sequence(text, self.move_parser()).is_ok() {
            return Ok(None);
        }
        Ok(Some(PatternSource {
            name: if is_inline { "the pattern" } else { text }.to_owned(),
            json: if is_inline {
                text.to_owned()
            } else {
                read_text_file(text)?
            },
        }))
    }

    /// Returns a permutation that makes the pattern in `source` from the solved pieces of `options`.
    pub(super) fn convert_pattern(
        &self,
        source: &PatternSource,
        options: &SpaceOptions,
    ) -> Result<Permutation, Error> {
        let shape = self.shape();
        let default = self.list_default_pieces(options.centers);
        let solved = self.solved_pieces(options)?;
        let pattern = self.parse_pattern(source, &default)?;
        let match_solved = |solved: &[Piece]| {
            if let Ok(placements) =
                match_pieces(shape, solved, &pattern, MatchKey::LabelAndOrientations)
            {
                return Ok(placements);
            }
            // The pattern may give orientations that the space ignores, but not the reverse.
            let placements = match_pieces(shape, solved, &pattern, MatchKey::Label)?;
            let lacks_orientation = |&slot: &usize| {
                let required = solved[placements[slot].from].orientations;
                !pattern[slot].orientations.is_multiple_of(required)
            };
            match (0..pattern.len()).find(lacks_orientation) {
                Some(slot) => Err(UnmatchedSlot(slot)),
                None => Ok(placements),
            }
        };
        let placements = match match_solved(&solved) {
            Err(_) if is_coarsening(shape, &default, &solved) => match_solved(&default),
            result => result,
        };
        let placements = placements.map_err(|UnmatchedSlot(slot)| Error::PatternMismatch {
            slot: self.slot_name(slot),
        })?;
        Ok(shape
            .permutation(&placements)
            .expect("each piece is matched once"))
    }

    /// Returns the puzzle's own solved pieces, with a cube's `centers` distinguished.
    fn list_default_pieces(&self, centers: Centers) -> Vec<Piece> {
        match &self.kind {
            PuzzleKind::Cube(cube) => cube.solved_pieces(centers),
            PuzzleKind::Defined(definition) => definition.solved.clone(),
        }
    }

    /// Parses `source` into a piece for each slot, in the labels of the `default` pieces.
    fn parse_pattern(
        &self,
        source: &PatternSource,
        default: &[Piece],
    ) -> Result<Vec<Piece>, Error> {
        let json = normalise_text(&source.json);
        let pieces = match self.geometry() {
            Some(cube) if cube.layer_count() > 3 => {
                let layer_count = cube.layer_count();
                return Err(Error::PatternUnsupported { layer_count });
            }
            Some(cube) => {
                let (orbits, slots) = list_cube_orbits(cube);
                read_pattern(&json, &orbits, Some("CENTERS"))
                    .map(|pattern| renumber_pieces(&pattern, &slots, default))
            }
            None => {
                read_pattern(&json, self.shape().orbits(), None).map(|pattern| pattern.concat())
            }
        };
        pieces.map_err(|error| error.in_file(&source.name))
    }
}

/// Whether `text` is a goal that a space interprets itself.
fn is_goal_keyword(text: &str) -> bool {
    matches!(text, "solved" | "rotations")
}

/// Whether `text` ends in `.json`, in either case.
fn has_json_extension(text: &str) -> bool {
    let extension = Path::new(text).extension();
    extension.is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
}

/// Whether `text` is the path of a regular file.
fn is_file(text: &str) -> bool {
    Path::new(text).is_file()
}

/// Returns cubing.js's orbits for `cube`, and for each of them the slots of `cube` in that order.
fn list_cube_orbits(cube: &Cube) -> (Vec<Orbit>, Vec<Vec<usize>>) {
    let convert_orbit = |(name, slot_names): (&str, &[&str])| {
        let find_slot = |slot_name: &&str| {
            let faces: Vec<_> = slot_name.chars().filter_map(Face::from_letter).collect();
            cube.find_slots(&faces).next()
        };
        let slots: Vec<_> = slot_names.iter().map(find_slot).collect::<Option<_>>()?;
        let orbit = Orbit {
            name: name.to_owned(),
            pieces: slots.len(),
            orientations: cube.shape().stickers(slots[0]).len(),
        };
        Some((orbit, slots))
    };
    CUBE_ORBITS.into_iter().filter_map(convert_orbit).unzip()
}

/// Moves each orbit of `pattern` to its `slots`, and gives its pieces the labels of `default`.
fn renumber_pieces(pattern: &[Vec<Piece>], slots: &[Vec<usize>], default: &[Piece]) -> Vec<Piece> {
    let mut pieces = default.to_vec();
    for (orbit_pieces, slots) in pattern.iter().zip(slots) {
        for (piece, &slot) in orbit_pieces.iter().zip(slots) {
            pieces[slot] = Piece {
                label: match slots.get(piece.label as usize) {
                    Some(&solved_slot) => default[solved_slot].label,
                    None => piece.label.saturating_add(default.len() as u32),
                },
                twist: piece.twist,
                orientations: piece.orientations.gcd(&default[slot].orientations),
            };
        }
    }
    pieces
}
