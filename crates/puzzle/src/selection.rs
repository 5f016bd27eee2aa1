//! Parses a list of selected pieces, such as `corners:orient,FR=FL=BR=BL`, into a relabelling.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::cube::{Cube, PieceKind};
use crate::error::{SyntaxError, SyntaxErrorKind};
use crate::geometry::Face;
use crate::piece::Piece;
use crate::puzzle::Puzzle;
use crate::shape::{ORBIT_PART_SEPARATOR, Orbit};

/// A piece that is not selected.
const BLANK_PIECE: Piece = Piece {
    label: 0,
    twist: 0,
    orientations: 1,
};

/// The label of all pieces of which only the orientation is selected.
const ORIENTATION_ONLY_LABEL: u32 = 1;

/// The first label of the pieces whose location is selected.
const FIRST_DISTINCT_LABEL: u32 = 2;

/// Maximum orbit names in an error message.
const MAX_LISTED_ORBITS: usize = 6;

/// What one item of the list selects of its pieces.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Attribute {
    LocationAndOrientation,
    Location,
    Orientation,
}

impl Puzzle {
    /// Relabels the `solved` pieces so that only those in `list` are distinguished.
    pub(crate) fn select_pieces(
        &self,
        solved: &[Piece],
        list: &str,
    ) -> Result<Vec<Piece>, SyntaxError> {
        let create_error = |slice: &str, kind| SyntaxError::at_slice(list, slice, kind);
        let labels = solved.iter().map(|piece| piece.label);
        let labels = labels.sorted().dedup().collect_vec();
        let rank_label =
            |label| FIRST_DISTINCT_LABEL + labels.partition_point(|&other| other < label) as u32;
        let mut pieces = vec![BLANK_PIECE; solved.len()];
        let items = list.trim_end().trim_end_matches(',').split(',');
        for (item, shared_label) in items.zip(FIRST_DISTINCT_LABEL + labels.len() as u32..) {
            let (names, attribute) = split_attribute(item).map_err(|suffix| {
                create_error(suffix, SyntaxErrorKind::Expected("\"place\" or \"orient\""))
            })?;
            let mut first_orbits = None;
            for name in names.split('=').map(str::trim) {
                let slots = self
                    .find_slots(name)
                    .map_err(|kind| create_error(name, kind))?;
                let orbits = slots.iter().map(|&slot| self.shape().orbit_of(slot));
                let orbits: BTreeSet<_> = orbits.collect();
                if first_orbits
                    .get_or_insert_with(|| orbits.clone())
                    .is_disjoint(&orbits)
                {
                    return Err(create_error(name, SyntaxErrorKind::MixedOrbits));
                }
                for slot in slots {
                    let piece = solved[slot];
                    let label = if names.contains('=') {
                        shared_label
                    } else {
                        rank_label(piece.label)
                    };
                    pieces[slot] = match attribute {
                        Attribute::LocationAndOrientation => Piece { label, ..piece },
                        Attribute::Location => Piece {
                            label,
                            ..BLANK_PIECE
                        },
                        Attribute::Orientation if piece.orientations == 1 => BLANK_PIECE,
                        Attribute::Orientation => Piece {
                            label: ORIENTATION_ONLY_LABEL,
                            ..piece
                        },
                    };
                }
            }
        }
        Ok(pieces)
    }

    /// Finds the slots of the piece kind, the orbit or the piece called `name`.
    fn find_slots(&self, name: &str) -> Result<Vec<usize>, SyntaxErrorKind> {
        let shape = self.shape();
        if let Some(cube) = self.geometry()
            && let Some(slots) = find_cube_slots(cube, &normalise_name(name))
        {
            return Ok(slots);
        }
        if let Some(orbit) = self.find_orbit(name) {
            return Ok(shape.slots(orbit).collect());
        }
        if let Some((orbit_name, number)) = name.rsplit_once('.')
            && let Some(orbit) = self.find_orbit(orbit_name)
        {
            let slots = shape.slots(orbit);
            return match number.parse::<usize>() {
                Ok(number) if (1..=slots.len()).contains(&number) => {
                    Ok(vec![slots.start + number - 1])
                }
                _ => Err(SyntaxErrorKind::PieceOutOfRange {
                    orbit: orbit_name.to_owned(),
                    piece_count: slots.len(),
                }),
            };
        }
        let orbit_names = shape.orbits().iter().map(|orbit| orbit.name.as_str());
        let ellipsis = (shape.orbits().len() > MAX_LISTED_ORBITS).then_some("...");
        Err(SyntaxErrorKind::UnknownPieces {
            orbit_names: orbit_names
                .take(MAX_LISTED_ORBITS)
                .chain(ellipsis)
                .join(", "),
            example: self.slot_name(0),
        })
    }

    /// Finds the index of the orbit called `name`, preferring an exact match.
    fn find_orbit(&self, name: &str) -> Option<usize> {
        let orbits = self.shape().orbits();
        let normalised = normalise_name(name);
        (orbits.iter().position(|orbit| orbit.name == name)).or_else(|| {
            orbits
                .iter()
                .position(|orbit| normalise_name(&orbit.name) == normalised)
        })
    }
}

impl Orbit {
    /// Returns the name of the puzzle's orbit, of which the moves may have made this one a part.
    pub fn base_name(&self) -> &str {
        self.name
            .split(ORBIT_PART_SEPARATOR)
            .next()
            .unwrap_or_default()
    }

    /// Returns whether `name`, as a user types it, is this orbit's name or its base name.
    pub fn has_name(&self, name: &str) -> bool {
        let names = [&self.name, self.base_name()].map(normalise_name);
        names.contains(&normalise_name(name.trim()))
    }
}

/// Splits `item` into its names and its attribute. The error is the unknown suffix.
fn split_attribute(item: &str) -> Result<(&str, Attribute), &str> {
    let Some((names, suffix)) = item.split_once(':') else {
        return Ok((item, Attribute::LocationAndOrientation));
    };
    match suffix.trim().to_ascii_lowercase().as_str() {
        "place" => Ok((names, Attribute::Location)),
        "orient" => Ok((names, Attribute::Orientation)),
        _ => Err(suffix.trim()),
    }
}

/// Returns `name` in lower case, with one spelling of "center".
fn normalise_name(name: &str) -> String {
    name.to_lowercase().replace("centre", "center")
}

/// Finds the slots of `cube` that the normalised `name` gives as a piece kind or as faces.
fn find_cube_slots(cube: &Cube, name: &str) -> Option<Vec<usize>> {
    let slots = 0..cube.shape().slot_count();
    let slots = match name {
        "edges" => slots
            .filter(|&slot| cube.slot_faces(slot).len() == 2)
            .collect_vec(),
        "centers" => slots
            .filter(|&slot| cube.slot_faces(slot).len() == 1)
            .collect(),
        "wings" => slots
            .filter(|&slot| matches!(cube.slot_kind(slot), PieceKind::Wings(_)))
            .collect(),
        "cross" | "first-layer" | "f2l" | "last-layer" if cube.layer_count() <= 3 => slots
            .filter(|&slot| is_in_named_set(name, cube.slot_faces(slot)))
            .collect(),
        _ => {
            let faces = name
                .chars()
                .map(|letter| Face::from_letter(letter.to_ascii_uppercase()));
            cube.find_slots(&faces.collect::<Option<Vec<_>>>()?)
                .collect()
        }
    };
    (!slots.is_empty()).then_some(slots)
}

/// Returns whether the piece on `faces` is in the set `name` of the layer-by-layer method.
fn is_in_named_set(name: &str, faces: &[Face]) -> bool {
    faces.len() > 1
        && match name {
            "cross" => faces.len() == 2 && faces.contains(&Face::D),
            "first-layer" => faces.contains(&Face::D),
            "f2l" => !faces.contains(&Face::U),
            _ => faces.contains(&Face::U),
        }
}
