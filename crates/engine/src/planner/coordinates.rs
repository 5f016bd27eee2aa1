//! Enumeration of candidate coset coordinates, and an upper bound on their numbers of states.
//!
//! Version 1 checkpoints identify their coordinate only by a digest, so every candidate that is
//! listed here must stay listed.

use std::collections::BTreeSet;

use cubecensus_puzzle::{Colour, Generator, Space, Symmetry};
use itertools::Itertools;

use crate::projection::Projection;

/// The number of classes of orbits that are tried, the smallest first.
const ORBIT_CLASS_COUNT: usize = 2;
/// The approximate numbers of states of the coordinates that track a subset of the pieces.
const PARTIAL_STATE_COUNTS: [f64; 3] = [3e2, 2e4, 1e6];

/// Returns coordinates on which all symmetries of `space` act: the empty one, and whole orbits
/// with and without orientations.
pub fn list_symmetric_coordinates(space: &Space) -> Vec<Projection> {
    let mut coordinates = vec![Projection::new(space, |_, _| 0)];
    for orbits in find_orbit_classes(space) {
        let project = |label: &dyn Fn(Colour) -> Colour| {
            Projection::new(space, |orbit, colour| {
                if orbits.contains(&orbit) {
                    label(colour)
                } else {
                    0
                }
            })
        };
        coordinates.push(project(&|colour| colour));
        if orbits
            .iter()
            .any(|&orbit| space.shape().orbits()[orbit].orientations > 1)
        {
            coordinates.push(project(&|colour| Projection::piece_label(space, colour)));
        }
    }
    coordinates.into_iter().flatten().collect()
}

/// Returns coordinates that track a few pieces of `space`, for orbits too large to index whole.
pub fn list_partial_coordinates(space: &Space) -> Vec<Projection> {
    let trivial_group = space.symmetries()[..1].iter().collect();
    let mut piece_sets = BTreeSet::new();
    for subgroup in [find_first_generator_stabiliser(space), trivial_group] {
        for orbits in find_orbit_classes(space) {
            let Some(&orbit) = orbits.first() else {
                continue;
            };
            let blocks = find_piece_blocks(space, orbit, &subgroup);
            piece_sets.extend(PARTIAL_STATE_COUNTS.map(|max| select_pieces(space, &blocks, max)));
        }
    }
    piece_sets
        .iter()
        .filter_map(|pieces| track_pieces(space, pieces))
        .collect()
}

/// Returns the projection of `space` onto the locations of `pieces`.
fn track_pieces(space: &Space, pieces: &BTreeSet<Colour>) -> Option<Projection> {
    Projection::new(space, |_, colour| {
        let piece = Projection::piece_label(space, colour);
        if pieces.contains(&piece) {
            piece
        } else {
            Colour::MAX
        }
    })
}

/// Returns the orbits under `subgroup` of the pieces in `orbit` of `space`, the smallest first.
fn find_piece_blocks(space: &Space, orbit: usize, subgroup: &[&Symmetry]) -> Vec<BTreeSet<Colour>> {
    let label_piece = |colour| Projection::piece_label(space, colour);
    let find_block = |colour: Colour| -> BTreeSet<_> {
        let images = subgroup
            .iter()
            .map(|symmetry| symmetry.colour_map[colour as usize]);
        images.map(label_piece).collect()
    };
    let sticker_counts = space.goals()[0]
        .colours()
        .iter()
        .copied()
        .map(label_piece)
        .counts();
    let count_stickers = |block: &BTreeSet<Colour>| -> usize {
        block
            .iter()
            .filter_map(|piece| sticker_counts.get(piece))
            .sum()
    };
    let blocks = space.colour_range(orbit).map(find_block).unique();
    blocks.sorted_by_cached_key(count_stickers).collect()
}

/// Returns the union of the first `blocks`, at least one, whose locations in `space` have at most
/// `max_state_count` states.
fn select_pieces(
    space: &Space,
    blocks: &[BTreeSet<Colour>],
    max_state_count: f64,
) -> BTreeSet<Colour> {
    let mut pieces = BTreeSet::new();
    for block in blocks {
        let extended = &pieces | block;
        let state_count = track_pieces(space, &extended).map_or(f64::INFINITY, |coordinate| {
            bound_state_count(space, &coordinate)
        });
        if !pieces.is_empty() && state_count > max_state_count {
            break;
        }
        pieces = extended;
    }
    pieces
}

/// Returns an upper bound on the states of `projection` that are reachable from one goal of
/// `space`.
pub fn bound_state_count(space: &Space, projection: &Projection) -> f64 {
    let orbits = 0..space.shape().orbits().len();
    let bounds = orbits.map(|orbit| bound_orbit_state_count(space, projection, orbit));
    bounds.product::<f64>().min(1e300)
}

/// Returns the number of arrangements of `orbit` of `space` under `projection`, with a constant
/// total twist if every generator preserves it.
fn bound_orbit_state_count(space: &Space, projection: &Projection, orbit: usize) -> f64 {
    let shape = space.shape();
    let orientation_count = shape.orbits()[orbit].orientations;
    let list_piece_values = |slot| -> BTreeSet<_> {
        let first_colour = space.goals()[0].colours()[shape.stickers(slot).start];
        let colours = space
            .iter_piece_colours(first_colour)
            .take(orientation_count);
        colours
            .map(|colour| projection.project_colour(colour))
            .collect()
    };
    let multiplicities = shape.slots(orbit).map(list_piece_values).counts();
    let mut state_count = 1.0;
    let mut placed_count = 0.0;
    for (values, &multiplicity) in multiplicities.iter().sorted() {
        for copy in 1..=multiplicity {
            placed_count += 1.0;
            state_count *= placed_count / copy as f64 * values.len() as f64;
        }
    }
    let preserves_twist = |generator: &Generator| {
        let sources = shape
            .slots(orbit)
            .map(|slot| generator.permutation.source(shape.stickers(slot).start));
        let total_twist: usize = sources.map(|source| shape.locate_sticker(source).1).sum();
        total_twist.is_multiple_of(orientation_count)
    };
    let has_constant_twist = multiplicities
        .keys()
        .all(|values| values.len() == orientation_count)
        && space.generators().iter().all(preserves_twist);
    if has_constant_twist {
        state_count / orientation_count as f64
    } else {
        state_count
    }
}

/// Returns the smallest sets of orbits of `space` that the symmetries preserve.
fn find_orbit_classes(space: &Space) -> Vec<BTreeSet<usize>> {
    let shape = space.shape();
    let find_class = |orbit: usize| -> BTreeSet<_> {
        let sticker = shape.stickers(shape.slots(orbit).start).start;
        let images = space
            .symmetries()
            .iter()
            .map(|symmetry| symmetry.sticker_permutation.source(sticker));
        images
            .map(|image| shape.orbit_of(shape.locate_sticker(image).0))
            .collect()
    };
    let count_slots = |orbits: &BTreeSet<usize>| -> usize {
        orbits.iter().map(|&orbit| shape.slots(orbit).len()).sum()
    };
    (0..shape.orbits().len())
        .map(find_class)
        .unique()
        // Centres that only turn in place give too few cosets.
        .filter(|orbits| count_slots(orbits) > orbits.len())
        .sorted_by_key(count_slots)
        .take(ORBIT_CLASS_COUNT)
        .collect()
}

/// Returns the symmetries of `space` that map the first generator to itself or to its inverse.
fn find_first_generator_stabiliser(space: &Space) -> Vec<&Symmetry> {
    let stabilises = |symmetry: &&Symmetry| {
        space.generators().first().is_none_or(|first| {
            let image = first.permutation.conjugate(&symmetry.sticker_permutation);
            image == first.permutation || image.then(&first.permutation).is_identity()
        })
    };
    space.symmetries().iter().filter(stabilises).collect()
}
