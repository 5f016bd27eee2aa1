//! Converts between permutations of a puzzle's stickers and of the points that its user numbered.

use itertools::Itertools;

use crate::definition::StickerOrbit;
use crate::permutation::Permutation;
use crate::puzzle::Puzzle;

impl Puzzle {
    /// Returns `permutation` of the stickers as a permutation of the points of the puzzle's list of
    /// permutations. For any other puzzle, the points are the stickers.
    ///
    /// # Panics
    /// If `permutation` moves a sticker out of its orbit.
    pub fn permute_points(&self, permutation: &Permutation) -> Permutation {
        let Some(system) = &self.block_system else {
            return permutation.clone();
        };
        let mut sources = (0..system.block_roots.len()).collect_vec();
        for (
            orbit_index,
            StickerOrbit {
                stickers, copies, ..
            },
        ) in system.orbits.iter().enumerate()
        {
            let range = self.shape().orbit_stickers(orbit_index);
            for points in copies.iter().chain([stickers]) {
                for (&point, sticker) in points.iter().zip(range.clone()) {
                    sources[point] = points[permutation.source(sticker) - range.start];
                }
            }
        }
        Permutation::from_fn(sources.len(), |point| sources[point])
    }

    /// The inverse of [`Self::permute_points`]. Returns `None` unless `points` moves whole pieces within
    /// their orbits.
    pub fn permute_stickers(&self, points: &Permutation) -> Option<Permutation> {
        let mut permutation = points.clone();
        if let Some(system) = &self.block_system {
            let mut stickers = vec![u32::MAX; system.block_roots.len()];
            let sticker_points = system.orbits.iter().flat_map(|orbit| &orbit.stickers);
            for (&point, sticker) in sticker_points.clone().zip(0..) {
                stickers[point] = sticker;
            }
            let find_source = |&point: &usize| {
                stickers
                    .get(*points.sources().get(point)? as usize)
                    .copied()
            };
            permutation =
                Permutation::from_sources(sticker_points.map(find_source).collect::<Option<_>>()?)?;
        }
        let is_valid = permutation.sources().len() == self.shape().sticker_count()
            && self.shape().placements(&permutation).is_some()
            && self.permute_points(&permutation) == *points;
        is_valid.then_some(permutation)
    }
}
