//! Partitions of the colours that twists and symmetries preserve, generated from block systems.

use bitvec::prelude::*;
use cubecensus_puzzle::{Colour, Position, Space};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::projection::Projection;

/// The maximum number of block systems that are enumerated for one orbit of colours.
const MAX_BLOCK_SYSTEMS: usize = 48;

/// For each colour, the smallest colour of its block. A block lies within one orbit of pieces.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ColourPartition(Vec<Colour>);

impl ColourPartition {
    /// Returns the partition in which two colours of one orbit of `space` share a block if `key` is
    /// equal for them.
    pub fn from_key<K: Eq + std::hash::Hash>(space: &Space, key: impl Fn(usize) -> K) -> Self {
        let mut labels = Vec::new();
        let mut first_colours = FxHashMap::default();
        for orbit_index in 0..space.shape().orbits().len() {
            first_colours.clear();
            for colour in space.colour_range(orbit_index) {
                labels.push(*first_colours.entry(key(colour as usize)).or_insert(colour));
            }
        }
        Self(labels)
    }

    /// Returns the partition with the stored `labels`, or `None` if it is no coordinate of `space`.
    pub fn from_labels(space: &Space, labels: &[Colour]) -> Option<Self> {
        let colour_count = space.symmetries()[0].colour_map.len();
        (labels.len() == colour_count)
            .then(|| Self::from_key(space, |colour| labels[colour]))
            .filter(|partition| partition.create_projection(space).is_some())
    }

    /// The label of each colour.
    pub fn labels(&self) -> &[Colour] {
        &self.0
    }

    /// Returns the label on each sticker of `position`.
    pub fn label_position(&self, position: &Position) -> Vec<Colour> {
        let colours = position.colours().iter();
        colours.map(|&colour| self.0[colour as usize]).collect()
    }

    /// Returns the projection of `space` that distinguishes the blocks, unless an orbit has too many.
    pub fn create_projection(&self, space: &Space) -> Option<Projection> {
        Projection::new(space, |_, colour| self.0[colour as usize])
    }

    /// Returns the common refinement of this partition and `other`, both of the colours of `space`.
    pub fn refine_with(&self, other: &Self, space: &Space) -> Self {
        Self::from_key(space, |colour| (self.0[colour], other.0[colour]))
    }

    /// Returns up to `max_count` coarse partitions that the group `colour_maps` preserves.
    ///
    /// Each is a block system on one orbit of colours under `colour_maps` and the twists of `space`,
    /// with all other colours in one block.
    pub fn find_block_systems(
        space: &Space,
        colour_maps: &[&[Colour]],
        max_count: usize,
    ) -> Vec<Self> {
        let colour_count = colour_maps[0].len();
        let mut partitions = Vec::new();
        let mut visited = bitvec![0; colour_count];
        for first in 0..colour_count as Colour {
            if visited[first as usize] || partitions.len() >= max_count {
                continue;
            }
            let other_colours = space.iter_piece_colours(first).skip(1);
            let twist_count = 1 + other_colours.take_while(|&colour| colour != first).count();
            let iter_images = |colour: Colour| {
                let images = colour_maps.iter().map(move |map| map[colour as usize]);
                images.flat_map(|image| space.iter_piece_colours(image).take(twist_count))
            };
            let orbit = iter_images(first).unique().collect_vec();
            let mut systems = vec![(0..colour_count as Colour).collect_vec()];
            let mut system_index = 0;
            while system_index < systems.len() && systems.len() < MAX_BLOCK_SYSTEMS {
                for &other in &orbit {
                    if systems[system_index][other as usize] == other {
                        let pairs = iter_images(first).zip(iter_images(other));
                        let merged = merge_blocks(&systems[system_index], pairs);
                        if !systems.contains(&merged) {
                            systems.push(merged);
                        }
                    }
                }
                system_index += 1;
            }
            let mut is_in_orbit = bitvec![0; colour_count];
            for &colour in &orbit {
                is_in_orbit.set(colour as usize, true);
            }
            visited |= &is_in_orbit;
            partitions.extend(systems.iter().map(|blocks| {
                Self::from_key(space, |colour| {
                    is_in_orbit[colour].then_some(blocks[colour])
                })
            }));
        }
        partitions.into_iter().unique().take(max_count).collect()
    }
}

/// Returns the finest coarsening of `blocks` that joins each of `pairs`. Both label a block with its
/// smallest colour.
fn merge_blocks(blocks: &[Colour], pairs: impl Iterator<Item = (Colour, Colour)>) -> Vec<Colour> {
    // Union-find with path halving, in which a colour's parent is never larger than the colour.
    let mut parents = blocks.to_vec();
    for (first, second) in pairs {
        let roots = [first, second].map(|mut colour| {
            while parents[colour as usize] != colour {
                parents[colour as usize] = parents[parents[colour as usize] as usize];
                colour = parents[colour as usize];
            }
            colour
        });
        parents[roots[0].max(roots[1]) as usize] = roots[0].min(roots[1]);
    }
    for colour in 0..parents.len() {
        parents[colour] = parents[parents[colour] as usize];
    }
    parents
}
