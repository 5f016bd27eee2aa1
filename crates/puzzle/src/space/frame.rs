//! The rotation group of a free frame, and a counting test that it acts freely on positions.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::SpaceError;
use crate::group::{EnumeratedGroup, compute_orbits};
use crate::permutation::Permutation;
use crate::position::{Colour, Position};
use crate::shape::Shape;

/// Returns the subgroup of `rotations` that may relate two positions that `moves` reach from `goals`.
///
/// A colour stays within the sticker orbits in which the goals have it. A rotation that maps all of
/// those elsewhere, such as one that displaces a fixed centre, leaves the space.
pub(super) fn find_relevant_rotations(
    rotations: &[Permutation],
    moves: &[&Permutation],
    goals: &[Position],
) -> Vec<Permutation> {
    let sticker_count = goals[0].colours().len();
    let identity = Permutation::identity(sticker_count);
    if rotations.is_empty() {
        return vec![identity];
    }
    let roots = compute_orbits(sticker_count, moves);
    let mut orbits_by_colour: FxHashMap<Colour, FxHashSet<usize>> = FxHashMap::default();
    for goal in goals {
        for (&colour, &root) in goal.colours().iter().zip(&roots) {
            orbits_by_colour.entry(colour).or_default().insert(root);
        }
    }
    let mut group = EnumeratedGroup::new(identity, Permutation::then);
    for rotation in rotations {
        let orbit_pairs: FxHashSet<_> = (0..sticker_count)
            .map(|sticker| (roots[rotation.source(sticker)], roots[sticker]))
            .collect();
        let may_preserve = |orbits: &FxHashSet<usize>| {
            let mut pairs = orbits.iter().cartesian_product(orbits);
            pairs.any(|(&source, &target)| orbit_pairs.contains(&(source, target)))
        };
        if orbits_by_colour.values().all(may_preserve) {
            group.try_add_generator(rotation.clone(), rotations.len());
        }
    }
    group.into_elements()
}

/// Fails if a non-trivial element of `rotation_group` may fix a rearrangement of one of `goals`.
pub(super) fn check_acts_freely(
    shape: &Shape,
    rotation_group: &[Permutation],
    goals: &[Position],
) -> Result<(), SpaceError> {
    // If a rotation fixes a position, so does a power of it whose order is 2 or 3.
    let may_fix_position = |(rotation, order): (&Permutation, usize)| {
        rotation.power(order as i64).is_identity()
            && goals.iter().any(|goal| {
                (0..shape.orbits().len())
                    .all(|orbit| may_fix_orbit(shape, orbit, goal, rotation, order))
            })
    };
    let mut candidates = rotation_group[1..].iter().cartesian_product([2, 3]);
    if candidates.any(may_fix_position) {
        return Err(SpaceError::SymmetricUnderRotation);
    }
    Ok(())
}

/// Returns whether `rotation`, of prime `order`, may fix an arrangement of `orbit` in `goal`.
///
/// Each cycle of `rotation` would contain `order` equal colours, so the remainder of each colour's
/// count needs fixed points. The same holds for pieces and slots.
fn may_fix_orbit(
    shape: &Shape,
    orbit: usize,
    goal: &Position,
    rotation: &Permutation,
    order: usize,
) -> bool {
    let sum_remainders = |colours: &[Colour]| -> usize {
        let counts = colours.iter().counts();
        counts.values().map(|count| count % order).sum()
    };
    let stickers = shape.orbit_stickers(orbit);
    let slots = shape.slots(orbit);
    let get_piece_label = |slot| goal.colours()[shape.stickers(slot)].iter().copied().min();
    let piece_labels = slots.clone().filter_map(get_piece_label).collect_vec();
    let is_fixed_sticker = |&sticker: &usize| rotation.source(sticker) == sticker;
    let is_fixed_slot = |&slot: &usize| {
        let source = rotation.source(shape.stickers(slot).start);
        shape.locate_sticker(source).0 == slot
    };
    sum_remainders(&goal.colours()[stickers.clone()]) <= stickers.filter(is_fixed_sticker).count()
        && sum_remainders(&piece_labels) <= slots.filter(is_fixed_slot).count()
}
