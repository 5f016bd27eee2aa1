//! Matches the pieces of a pattern with solved pieces, by bucketing them on orbit and label.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::piece::Piece;
use crate::shape::{Placement, Shape};

/// Which attributes of two pieces must be equal for them to match.
#[derive(Clone, Copy)]
pub(super) enum MatchKey {
    Label,
    LabelAndOrientations,
}

/// The first slot of a pattern whose piece has no match.
pub(super) struct UnmatchedSlot(pub usize);

/// Returns placements that rearrange `solved` into `pattern`, comparing pieces of `shape` by `key`.
///
/// A piece that matches in its own slot stays there.
pub(super) fn match_pieces(
    shape: &Shape,
    solved: &[Piece],
    pattern: &[Piece],
    key: MatchKey,
) -> Result<Vec<Placement>, UnmatchedSlot> {
    let compute_key = |pieces: &[Piece], slot: usize| {
        let orientations = match key {
            MatchKey::Label => None,
            MatchKey::LabelAndOrientations => Some(pieces[slot].orientations),
        };
        (shape.orbit_of(slot), pieces[slot].label, orientations)
    };
    let is_unmoved = |slot: usize| compute_key(solved, slot) == compute_key(pattern, slot);
    let mut free_slots = (0..solved.len())
        .rev()
        .filter(|&slot| !is_unmoved(slot))
        .into_group_map_by(|&slot| compute_key(solved, slot));
    let place_piece = |slot: usize| {
        let from = if is_unmoved(slot) {
            slot
        } else {
            let candidates = free_slots.get_mut(&compute_key(pattern, slot));
            candidates.and_then(Vec::pop).ok_or(UnmatchedSlot(slot))?
        };
        let orientation_count = shape.stickers(slot).len();
        let twist =
            (pattern[slot].twist + orientation_count - solved[from].twist) % orientation_count;
        Ok(Placement { from, twist })
    };
    (0..solved.len()).map(place_piece).collect()
}

/// Returns the solved pieces of a space whose goal is `pattern`, if those are not `default`.
///
/// If only the numbers of orientations differ, the pieces keep their `default` slots in `shape`.
pub(super) fn derive_relabelling(
    shape: &Shape,
    default: &[Piece],
    pattern: &[Piece],
) -> Option<Vec<Piece>> {
    if match_pieces(shape, default, pattern, MatchKey::LabelAndOrientations).is_ok() {
        return None;
    }
    let Ok(placements) = match_pieces(shape, default, pattern, MatchKey::Label) else {
        return Some(pattern.to_vec());
    };
    let mut pieces = default.to_vec();
    for (placement, piece) in placements.iter().zip(pattern) {
        pieces[placement.from].orientations = piece.orientations;
    }
    Some(pieces)
}

/// Whether every rearrangement of `shape` that preserves `fine` also preserves `coarse`.
pub(super) fn is_coarsening(shape: &Shape, fine: &[Piece], coarse: &[Piece]) -> bool {
    let mut images = FxHashMap::default();
    (fine.iter().zip(coarse).enumerate()).all(|(slot, (fine, coarse))| {
        let twist = (coarse.twist + shape.stickers(slot).len() - fine.twist) % coarse.orientations;
        let image = Piece { twist, ..*coarse };
        let key = (shape.orbit_of(slot), fine.label, fine.orientations);
        fine.orientations.is_multiple_of(coarse.orientations)
            && *images.entry(key).or_insert(image) == image
    })
}
