//! Maps the colour letters of a facelet string to faces, by its centres or else by its corners.

use itertools::Itertools;

use super::layout::PieceKind;
use super::model::Cube;
use crate::error::SyntaxErrorKind;
use crate::geometry::Face;

/// The colour letter of each face, in the order of [`Face::ALL`].
type ColourScheme = [char; 6];

/// White on top and green in front.
pub(super) const STANDARD_SCHEME: ColourScheme = ['w', 'r', 'g', 'y', 'o', 'b'];

/// For each face of [`Face::ALL`], its index in the net's reading order U L F R B D.
const NET_ORDER: [usize; 6] = [0, 3, 2, 5, 1, 4];

/// An error at one letter of a facelet string.
pub(super) struct LetterError {
    pub index: usize,
    pub kind: SyntaxErrorKind,
}

impl Cube {
    /// Converts `letters`, one lower-case colour for each facelet, to faces.
    ///
    /// The faces are in the order U R F D L B, unless only U L F R B D gives the cube's pieces.
    pub(super) fn convert_colour_letters(
        &self,
        letters: &[char],
    ) -> Result<Vec<Face>, LetterError> {
        let faces = letters.chunks(self.layer_count().pow(2)).collect_vec();
        let in_net_order = NET_ORDER.map(|index| faces[index]).concat();
        let conversions = [letters, &in_net_order]
            .map(|letters| self.list_conversions(letters))
            .into_iter()
            .flatten()
            .collect_vec();
        let has_valid_pieces = |conversion: &Result<Vec<Face>, LetterError>| {
            (conversion.as_ref()).is_ok_and(|colours| self.from_facelets(colours).is_ok())
        };
        let conversion = conversions.into_iter().find_or_first(has_valid_pieces);
        conversion.expect("each order has a candidate scheme")
    }

    /// Converts `letters` under each candidate colour scheme, the preferred one first.
    fn list_conversions(&self, letters: &[char]) -> Vec<Result<Vec<Face>, LetterError>> {
        let face_size = self.layer_count().pow(2);
        if self.layer_count() % 2 == 1 {
            let scheme = std::array::from_fn(|face| letters[face * face_size + face_size / 2]);
            return vec![apply_scheme(letters, scheme)];
        }
        let inferred = match self.infer_scheme_from_corners(letters) {
            Some(scheme) => apply_scheme(letters, scheme),
            None => Err(LetterError {
                index: 0,
                kind: SyntaxErrorKind::NoColourScheme,
            }),
        };
        let standard = apply_scheme(letters, STANDARD_SCHEME).ok();
        standard.map(Ok).into_iter().chain([inferred]).collect()
    }

    /// Infers the scheme in which the DBL corner of `letters` is solved.
    ///
    /// Two colours are opposite if no corner has both.
    fn infer_scheme_from_corners(&self, letters: &[char]) -> Option<ColourScheme> {
        let corners = (self.facelet_slots().into_iter().zip(letters))
            .filter(|&((slot, _), _)| self.slot_kind(slot) == PieceKind::Corners)
            .map(|((slot, side), &letter)| (slot, (self.slot_faces(slot)[side], letter)))
            .into_group_map();
        let are_adjacent = |a: char, b: char| {
            let has_both = |corner: &Vec<(Face, char)>| {
                [a, b]
                    .iter()
                    .all(|&letter| corner.iter().any(|&(_, other)| other == letter))
            };
            corners.values().any(has_both)
        };
        let reference_slot = self.find_slots(&[Face::D, Face::B, Face::L]).next()?;
        let mut scheme = [' '; 6];
        for &(face, letter) in &corners[&reference_slot] {
            let opposites = letters
                .iter()
                .unique()
                .filter(|&&other| !are_adjacent(letter, other));
            scheme[face as usize] = letter;
            scheme[face.opposite() as usize] = *opposites.exactly_one().ok()?;
        }
        Some(scheme)
    }
}

/// Converts each of `letters` to the face that has its colour in `scheme`.
fn apply_scheme(letters: &[char], scheme: ColourScheme) -> Result<Vec<Face>, LetterError> {
    let convert_letter = |(index, &letter): (usize, &char)| {
        let face_index = scheme.iter().position(|&colour| colour == letter);
        face_index
            .map(|face_index| Face::ALL[face_index])
            .ok_or(LetterError {
                index,
                kind: SyntaxErrorKind::ColourWithoutCentre(letter),
            })
    };
    letters.iter().enumerate().map(convert_letter).collect()
}
