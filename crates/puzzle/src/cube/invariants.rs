//! The invariants of a cube's group: twist sums and orbit parities, which decide membership.
//!
//! Those of the N×N×N are due to Bonzio, Loi and Peruzzi (2018) and to Salkinder (2021).

use std::fmt;
use std::ops::Range;

use super::layout::PieceKind;
use super::model::Cube;
use crate::options::Centers;
use crate::permutation::Permutation;
use crate::shape::Placement;

/// A condition that every reachable position meets. Together a cube's invariants are sufficient.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Invariant {
    /// The fixed centres lie as on some rotation of the solved cube.
    FixedCentres,
    /// The corners' twists sum to 0 mod 3.
    CornerTwist,
    /// The middle edges' flips sum to 0 mod 2.
    EdgeFlip,
    /// The middle edges have the corners' sign.
    EdgeParity,
    /// No wing is flipped in place.
    WingFlip,
    /// Each orbit of diagonal centres has the corners' sign.
    DiagonalParity,
    /// Each orbit of oblique centres has the sign of the corners and two orbits of wings together.
    ObliqueParity,
    /// Each orbit of cross centres has the sign of the corners and one orbit of wings together.
    CrossParity,
    /// The fixed centres' quarter twists have the corners' parity.
    CentreTwist,
}

impl fmt::Display for Invariant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::FixedCentres => "the fixed centres keep their places relative to each other",
            Self::CornerTwist => "the corner twists sum to 0 mod 3",
            Self::EdgeFlip => "the edge flips sum to 0 mod 2",
            Self::EdgeParity => "the corner and edge permutations have the same parity",
            Self::WingFlip => "no wing is flipped in place",
            Self::DiagonalParity => "each orbit of diagonal centres has the sign of the corners",
            Self::ObliqueParity => {
                "each orbit of oblique centres has the sign of the corners times those of the \
                 wings in its two layers"
            }
            Self::CrossParity => {
                "each orbit of cross centres has the sign of the corners times that of the wings \
                 in its layer"
            }
            Self::CentreTwist => {
                "the quarter twists of the fixed centres sum to the parity of the corners"
            }
        })
    }
}

impl Cube {
    /// Lists the invariants that are observable with `centers`. "Edges" are the middle edges.
    pub fn list_invariants(&self, centers: Centers) -> Vec<Invariant> {
        let layer_count = self.layer_count();
        let is_odd = layer_count % 2 == 1;
        let is_labelled = centers != Centers::Plain;
        let candidates = [
            (Invariant::FixedCentres, is_odd),
            (Invariant::CornerTwist, true),
            (Invariant::EdgeFlip, is_odd),
            (Invariant::EdgeParity, is_odd),
            (Invariant::WingFlip, layer_count >= 4),
            (Invariant::DiagonalParity, is_labelled && layer_count >= 4),
            (Invariant::ObliqueParity, is_labelled && layer_count >= 6),
            (
                Invariant::CrossParity,
                is_labelled && is_odd && layer_count >= 5,
            ),
            (
                Invariant::CentreTwist,
                is_odd && centers == Centers::Oriented,
            ),
        ];
        (candidates.into_iter())
            .filter_map(|(invariant, applies)| applies.then_some(invariant))
            .collect()
    }

    /// Lists the invariants, observable with `centers`, that `permutation` breaks in every rotation.
    ///
    /// Returns `None` unless `permutation` permutes this cube's pieces.
    pub fn broken_laws(
        &self,
        permutation: &Permutation,
        centers: Centers,
    ) -> Option<Vec<Invariant>> {
        let placements = self.shape().placements(permutation)?;
        let rotation = self.find_centre_rotation(permutation);
        let rotated = rotation.as_ref().map(|rotation| permutation.then(rotation));
        let assembly = Assembly {
            cube: self,
            permutation: rotated.as_ref().unwrap_or(permutation),
            placements: match &rotated {
                Some(rotated) => self.shape().placements(rotated)?,
                None => placements,
            },
            has_valid_centres: rotation.is_some(),
        };
        let mut invariants = self.list_invariants(centers);
        invariants.retain(|&invariant| !assembly.satisfies_invariant(invariant));
        Some(invariants)
    }

    /// Finds the rotation that restores the fixed centres after `permutation`, if there is one.
    ///
    /// On an even cube that is the identity.
    pub fn find_centre_rotation(&self, permutation: &Permutation) -> Option<Permutation> {
        let centre_slots = self.find_kind_slots(PieceKind::FixedCentres);
        let restores_centres = |rotation: &Permutation| {
            centre_slots.clone().all(|slot| {
                let stickers = self.shape().stickers(slot);
                let source = permutation.sources().get(rotation.source(stickers.start));
                source.is_some_and(|&source| stickers.contains(&(source as usize)))
            })
        };
        self.iter_rotations().find(restores_centres)
    }

    /// Returns `permutation` with each colour renamed after the face that its fixed centre is on.
    ///
    /// Returns `None` if the fixed centres lie as on no rotation of the solved cube.
    pub fn normalise_by_centres(&self, permutation: &Permutation) -> Option<Permutation> {
        Some(self.find_centre_rotation(permutation)?.then(permutation))
    }

    /// Returns the slots of the orbit of `kind`; an empty range if the cube has no such orbit.
    fn find_kind_slots(&self, kind: PieceKind) -> Range<usize> {
        self.find_orbit(kind)
            .map_or(0..0, |orbit| self.shape().slots(orbit))
    }

    /// Finds the index of the orbit of `kind`.
    fn find_orbit(&self, kind: PieceKind) -> Option<usize> {
        self.piece_kinds().iter().position(|&other| other == kind)
    }
}

/// The piece in each slot of a cube, after the rotation that restores its fixed centres.
struct Assembly<'a> {
    cube: &'a Cube,
    permutation: &'a Permutation,
    placements: Vec<Placement>,
    has_valid_centres: bool,
}

impl Assembly<'_> {
    /// Whether `invariant` holds.
    fn satisfies_invariant(&self, invariant: Invariant) -> bool {
        let has_odd_corners = self.is_odd(PieceKind::Corners);
        match invariant {
            Invariant::FixedCentres => self.has_valid_centres,
            Invariant::CornerTwist => self.sum_twists(PieceKind::Corners).is_multiple_of(3),
            Invariant::EdgeFlip => self.sum_twists(PieceKind::MiddleEdges).is_multiple_of(2),
            Invariant::EdgeParity => self.is_odd(PieceKind::MiddleEdges) == has_odd_corners,
            // A wing has one orientation, so only facelets can represent a flipped one.
            Invariant::WingFlip => true,
            Invariant::CentreTwist => {
                self.sum_twists(PieceKind::FixedCentres).is_multiple_of(2) != has_odd_corners
            }
            // One rule serves all three: the central layer has no wings, and equal layers cancel.
            Invariant::DiagonalParity | Invariant::ObliqueParity | Invariant::CrossParity => {
                self.cube.piece_kinds().iter().all(|&kind| {
                    let PieceKind::Centres(row, column) = kind else {
                        return true;
                    };
                    let has_odd_wings =
                        self.is_odd(PieceKind::Wings(row)) ^ self.is_odd(PieceKind::Wings(column));
                    invariant != self.select_centre_invariant(row, column)
                        || self.is_odd(kind) == has_odd_corners ^ has_odd_wings
                })
            }
        }
    }

    /// Returns the parity invariant of the centres in layers `row` and `column`.
    fn select_centre_invariant(&self, row: usize, column: usize) -> Invariant {
        if column == row {
            Invariant::DiagonalParity
        } else if column > self.cube.layer_count() / 2 {
            Invariant::CrossParity
        } else {
            Invariant::ObliqueParity
        }
    }

    /// Returns the sum of the twists of the pieces of `kind`.
    fn sum_twists(&self, kind: PieceKind) -> usize {
        let placements = &self.placements[self.cube.find_kind_slots(kind)];
        placements.iter().map(|placement| placement.twist).sum()
    }

    /// Whether the pieces of `kind` are in an odd permutation.
    fn is_odd(&self, kind: PieceKind) -> bool {
        let orbit = self.cube.find_orbit(kind);
        orbit.is_some_and(|orbit| self.cube.shape().is_odd_on_orbit(orbit, self.permutation))
    }
}
