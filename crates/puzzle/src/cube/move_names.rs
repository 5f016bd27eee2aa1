//! Parser for the names of a cube's moves: SiGN, the WCA's, and those of the Cube-Lovers list.

use std::ops::RangeInclusive;

use super::model::Cube;
use crate::error::SyntaxErrorKind;
use crate::geometry::Face;
use crate::notation::{Atom, MoveId, MoveParser, Term};

/// Returns a quarter turn of `layers`, counted from `face`, under its SiGN name.
pub(super) fn create_block(face: Face, layers: RangeInclusive<usize>) -> Term {
    let name = match (*layers.start(), *layers.end()) {
        (1, 1) => format!("{face}"),
        (1, 2) => format!("{face}w"),
        (1, last) => format!("{last}{face}w"),
        (first, last) if first == last => format!("{first}{face}"),
        (first, last) => format!("{first}-{last}{face}w"),
    };
    Term::from_atom(create_named_block(name, face, layers))
}

/// Returns a quarter turn of `layers`, counted from `face`, under `name`.
fn create_named_block(name: String, face: Face, layers: RangeInclusive<usize>) -> Atom {
    Atom::Move {
        name,
        id: MoveId::Block(face, layers),
        is_prefix: false,
    }
}

impl MoveParser for Cube {
    fn parse_move(&self, text: &str) -> Result<(Atom, usize), SyntaxErrorKind> {
        let (first_layer, remaining) = split_number(text);
        let (last_layer, remaining) = match remaining.strip_prefix('-') {
            Some(remaining) if first_layer.is_some() => split_number(remaining),
            _ => (None, remaining),
        };
        let mut characters = remaining.chars();
        let letter = characters
            .next()
            .ok_or(SyntaxErrorKind::Expected("a face after the layer number"))?;
        let length = text.len() - characters.as_str().len();
        let face_letter = match letter {
            'T' => 'U',
            _ => letter.to_ascii_uppercase(),
        };
        let Some(face) = Face::from_letter(face_letter) else {
            let atom = self.parse_slice_or_rotation(letter)?;
            return match first_layer {
                None => Ok((atom, length)),
                Some(_) => Err(SyntaxErrorKind::UnexpectedLayerNumber(letter)),
            };
        };
        let suffix = characters.next().filter(|&c| {
            letter.is_uppercase() && (c == 'w' || (first_layer.is_none() && "vsa".contains(c)))
        });
        let is_wide = letter.is_lowercase() || suffix == Some('w');
        let layers = match (first_layer, last_layer) {
            (Some(first), Some(last)) => first..=last,
            (Some(depth), None) if is_wide => 1..=depth,
            (Some(layer), None) => layer..=layer,
            _ if suffix == Some('v') => 1..=self.layer_count(),
            _ => 1..=1 + usize::from(is_wide),
        };
        if *layers.start() == 0 || layers.is_empty() || *layers.end() > self.layer_count() {
            return Err(SyntaxErrorKind::LayerOutOfRange(self.layer_count()));
        }
        let pair_with_opposite = |exponent| {
            let opposite = create_block(face.opposite(), 1..=1).power(exponent);
            Atom::Group(vec![create_block(face, 1..=1), opposite])
        };
        let atom = match suffix {
            Some('s') => pair_with_opposite(-1),
            Some('a') => pair_with_opposite(1),
            _ => create_block(face, layers).atom,
        };
        Ok((atom, length + usize::from(suffix.is_some())))
    }

    fn allows_leading_digits(&self) -> bool {
        self.layer_count() > 3
    }
}

impl Cube {
    /// Returns the slice move or the rotation that `letter` names.
    fn parse_slice_or_rotation(&self, letter: char) -> Result<Atom, SyntaxErrorKind> {
        let layer_count = self.layer_count();
        let lower_case = letter.to_ascii_lowercase();
        let face = match lower_case {
            'm' => Face::L,
            'e' => Face::D,
            'x' => Face::R,
            'y' => Face::U,
            's' | 'z' => Face::F,
            _ => return Err(SyntaxErrorKind::UnknownCubeMove(letter)),
        };
        let middle_layer = layer_count.div_ceil(2);
        match letter {
            'M' | 'E' | 'S' | 'm' | 'e' | 's' if layer_count == 2 => {
                Err(SyntaxErrorKind::NoInnerLayer)
            }
            'M' | 'E' | 'S' if layer_count.is_multiple_of(2) => {
                Err(SyntaxErrorKind::NoMiddleLayer {
                    slice: lower_case,
                    face: face.letter(),
                })
            }
            'M' | 'E' | 'S' => Ok(create_named_block(
                letter.into(),
                face,
                middle_layer..=middle_layer,
            )),
            'm' | 'e' | 's' => Ok(create_named_block(letter.into(), face, 2..=layer_count - 1)),
            _ => Ok(create_named_block(lower_case.into(), face, 1..=layer_count)),
        }
    }
}

/// Splits `text` into its leading number, if any, and the rest. The number saturates.
fn split_number(text: &str) -> (Option<usize>, &str) {
    let remaining = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let digits = &text[..text.len() - remaining.len()];
    let number = (!digits.is_empty()).then(|| digits.parse().unwrap_or(usize::MAX));
    (number, remaining)
}
