//! The N×N×N cube as a table of sticker coordinates, from which its permutations are computed.

use std::ops::RangeInclusive;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::layout::{PieceKind, Slot};
use crate::error::Error;
use crate::geometry::{Face, Isometry, Vector, dot_product};
use crate::limits::CUBE_SIZES;
use crate::options::Centers;
use crate::permutation::Permutation;
use crate::piece::Piece;
use crate::shape::Shape;

/// The coordinates of one sticker.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct StickerCoordinates {
    cell: Vector,
    direction: Vector,
}

/// The geometry of an N×N×N cube.
///
/// Its orbits are the corners, the middle edges, the wings, the moving centres and the fixed
/// centres, as far as it has them. Corners and middle edges follow Kociemba's numbering.
#[derive(Clone, Debug)]
pub struct Cube {
    layer_count: usize,
    piece_kinds: Vec<PieceKind>,
    shape: Shape,
    slots: Vec<Slot>,
    stickers: Vec<StickerCoordinates>,
    sticker_indices: FxHashMap<StickerCoordinates, u32>,
    /// For each face, the clockwise quarter rotation of the whole cube about it.
    quarter_rotations: Vec<Permutation>,
}

impl Cube {
    /// Builds the cube with `layer_count` layers.
    pub(crate) fn new(layer_count: usize) -> Result<Self, Error> {
        if !CUBE_SIZES.contains(&layer_count) {
            return Err(Error::CubeSize { layer_count });
        }
        let piece_kinds = PieceKind::list_all(layer_count);
        let orbits = piece_kinds.iter().map(|kind| kind.build_orbit(layer_count));
        let slots = (piece_kinds.iter())
            .flat_map(|kind| kind.build_slots(layer_count))
            .collect_vec();
        let mut stickers = Vec::new();
        for slot in &slots {
            stickers.extend(slot.directions.iter().map(|&direction| StickerCoordinates {
                cell: slot.cell,
                direction,
            }));
        }
        let mut cube = Self {
            layer_count,
            shape: Shape::new(orbits.collect()),
            piece_kinds,
            slots,
            sticker_indices: stickers.iter().copied().zip(0..).collect(),
            stickers,
            quarter_rotations: Vec::new(),
        };
        cube.quarter_rotations = Face::ALL
            .map(|face| cube.apply_isometry(Isometry::from_quarter_turn(face)))
            .into();
        Ok(cube)
    }

    /// The N of N×N×N.
    pub fn layer_count(&self) -> usize {
        self.layer_count
    }

    /// The kind of piece in each orbit.
    pub fn piece_kinds(&self) -> &[PieceKind] {
        &self.piece_kinds
    }

    /// The faces that `slot` lies on. Those of corners and middle edges are in sticker order.
    pub fn slot_faces(&self, slot: usize) -> &[Face] {
        &self.slots[slot].faces
    }

    /// Returns a clockwise quarter turn of `layers`, counted from `face`, which is layer 1.
    pub fn turn_layers(&self, face: Face, layers: RangeInclusive<usize>) -> Permutation {
        let rotation = &self.quarter_rotations[face as usize];
        let normal = face.normal();
        Permutation::from_fn(self.stickers.len(), |sticker| {
            let height = dot_product(self.stickers[sticker].cell, normal);
            let layer = (self.layer_count as i32 + 1 - height) as usize / 2;
            if layers.contains(&layer) {
                rotation.source(sticker)
            } else {
                sticker
            }
        })
    }

    /// Names `sticker` by its piece's faces, its own first. Wings and moving centres are numbered.
    pub fn sticker_name(&self, sticker: usize) -> String {
        let (slot, offset) = self.shape.locate_sticker(sticker);
        let faces = self.slot_faces(slot);
        match self.slot_kind(slot) {
            PieceKind::Wings(_) | PieceKind::Centres(..) => self.shape.slot_name(slot),
            _ => faces.iter().cycle().skip(offset).take(faces.len()).join(""),
        }
    }

    /// The 24 rotations of the whole cube, the identity first.
    pub fn rotations(&self) -> Vec<Permutation> {
        self.iter_rotations().collect()
    }

    /// The 24 rotations and 24 reflections, the identity first. They act on moves by conjugation.
    pub fn symmetries(&self) -> Vec<Permutation> {
        Isometry::iter_all()
            .map(|isometry| self.apply_isometry(isometry))
            .collect()
    }

    pub(crate) fn shape(&self) -> &Shape {
        &self.shape
    }

    pub(super) fn slots(&self) -> &[Slot] {
        &self.slots
    }

    /// The kind of piece in `slot`.
    pub(crate) fn slot_kind(&self, slot: usize) -> PieceKind {
        self.piece_kinds[self.shape.orbit_of(slot)]
    }

    /// Iterates over the slots that lie on exactly `faces`, in any order.
    pub(crate) fn find_slots(&self, faces: &[Face]) -> impl Iterator<Item = usize> {
        let sorted_faces = faces.iter().sorted().collect_vec();
        (self.slots.iter())
            .positions(move |slot| slot.faces.iter().sorted().eq(sorted_faces.iter().copied()))
    }

    /// Returns the piece in each slot of the solved cube, with `centers` distinguished.
    pub(crate) fn solved_pieces(&self, centers: Centers) -> Vec<Piece> {
        let build_piece = |(index, slot): (usize, &Slot)| {
            let label = match (&slot.faces[..], centers) {
                (&[face], Centers::Plain) => face as u32,
                _ => index as u32,
            };
            let is_oriented = slot.faces.len() > 1 || centers == Centers::Oriented;
            Piece {
                label,
                twist: 0,
                orientations: if is_oriented {
                    slot.directions.len()
                } else {
                    1
                },
            }
        };
        self.slots.iter().enumerate().map(build_piece).collect()
    }

    /// Iterates over [`Self::rotations`], computing each on demand.
    pub(super) fn iter_rotations(&self) -> impl Iterator<Item = Permutation> {
        Isometry::iter_all()
            .filter(|isometry| isometry.is_rotation())
            .map(|isometry| self.apply_isometry(isometry))
    }

    /// Returns the permutation of the stickers under `isometry`.
    pub(super) fn apply_isometry(&self, isometry: Isometry) -> Permutation {
        let find_destination = |sticker: usize| {
            let image = StickerCoordinates {
                cell: isometry.map_vector(self.stickers[sticker].cell),
                direction: isometry.map_vector(self.stickers[sticker].direction),
            };
            self.sticker_indices[&image] as usize
        };
        Permutation::from_fn(self.stickers.len(), find_destination).inverse()
    }
}
