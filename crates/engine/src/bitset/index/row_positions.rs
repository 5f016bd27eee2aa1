//! The positions of a root's row, enumerated as an orbit of the root's stabiliser and stored in a
//! hash table.
//!
//! A position is stored as a *colour vector*: the colours on the root's free stickers.

use bitvec::prelude::*;
use cubecensus_puzzle::Permutation;
use hashbrown::HashTable;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::transversal::Root;
use crate::error::Error;
use crate::hash::{GOLDEN_RATIO, splitmix64};
use crate::symmetry::tables::{SymmetryIndex, SymmetryTables};

/// The number of positions that are expanded between two progress checks.
const PROGRESS_INTERVAL: usize = 16;
/// The number of random positions from which each base point is chosen.
const BASE_CANDIDATE_COUNT: u64 = 32;

/// An element of the stabiliser of a root's representative, as it acts on colour vectors.
pub struct StabiliserElement {
    /// For each free sticker, the index of the free sticker that it is filled from.
    pub sources: Vec<u16>,
    /// The symmetry that maps the colours.
    pub symmetry: SymmetryIndex,
}

/// The numbered colour vectors of a root.
///
/// The stabiliser permutes *points*: the bits of the row, followed by the distinct colour maps of the
/// symmetries.
pub struct RowPositions {
    vectors: Vec<u16>,
    vector_len: usize,
    /// The first `key_len` colours of a vector, one for each slot, determine the others.
    key_len: usize,
    bit_indices: HashTable<u32>,
    /// For each symmetry, the point of its colour map.
    colour_map_points: Vec<u32>,
    /// For each colour map, one symmetry that has it.
    colour_map_symmetries: Vec<SymmetryIndex>,
}

/// For each generating element, the image of each bit.
pub type BitImages = Vec<Vec<u32>>;

impl RowPositions {
    /// Enumerates the orbits of `goals`, colour vectors of `root`, under `elements` with the
    /// symmetries of `tables`, numbered in the order of discovery.
    ///
    /// `check_progress` is called periodically with the number of positions so far.
    ///
    /// # Errors
    ///
    /// `check_progress` fails.
    pub fn enumerate_orbits(
        root: &Root,
        goals: &[Vec<u16>],
        elements: &[StabiliserElement],
        tables: &SymmetryTables,
        mut check_progress: impl FnMut(usize) -> Result<(), Error>,
    ) -> Result<(Self, BitImages), Error> {
        let key_len = root.free_slot_count;
        let mut positions = Self {
            vectors: Vec::new(),
            vector_len: root.free_stickers.len(),
            key_len,
            bit_indices: HashTable::new(),
            colour_map_points: Vec::new(),
            colour_map_symmetries: Vec::new(),
        };
        for goal in goals {
            if positions.find_bit(&goal[..key_len]).is_none() {
                positions.insert_vector(goal);
            }
        }
        let mut bit_images = vec![Vec::new(); elements.len()];
        let mut image = vec![0; positions.vector_len];
        let mut bit = 0;
        while bit < positions.len() {
            if bit % PROGRESS_INTERVAL == 0 {
                check_progress(positions.len())?;
            }
            for (images, element) in bit_images.iter_mut().zip(elements) {
                let colour_map = &tables.symmetries()[usize::from(element.symmetry)].colour_map;
                let (key, rest) = image.split_at_mut(key_len);
                permute_vector(
                    positions.vector(bit as u32),
                    &element.sources,
                    colour_map,
                    key,
                );
                images.push(match positions.find_bit(key) {
                    Some(image_bit) => image_bit,
                    None => {
                        let sources = &element.sources[key_len..];
                        permute_vector(positions.vector(bit as u32), sources, colour_map, rest);
                        positions.insert_vector(&image)
                    }
                });
            }
            bit += 1;
        }
        check_progress(positions.len())?;
        positions.number_colour_maps(tables);
        Ok((positions, bit_images))
    }

    /// Renumbers the positions in lexicographic order, and updates `bit_images` accordingly.
    pub fn sort_lexicographically(&mut self, bit_images: &mut BitImages) {
        let old_bits = (0..self.len() as u32).sorted_unstable_by_key(|&bit| self.vector(bit));
        let old_bits = Permutation::from_sources(old_bits.collect()).expect("sorting permutes");
        let new_bits = old_bits.inverse();
        // The vectors can be most of the memory, so they are permuted in place.
        let vector_len = self.vector_len;
        for cycle in old_bits.cycles() {
            let first = cycle[0] * vector_len..(cycle[0] + 1) * vector_len;
            for &bit in &cycle[1..] {
                let (low, high) = self.vectors.split_at_mut(bit * vector_len);
                low[first.clone()].swap_with_slice(&mut high[..vector_len]);
            }
        }
        let renumber = |old_bit: u32| new_bits.sources()[old_bit as usize];
        for bit in &mut self.bit_indices {
            *bit = renumber(*bit);
        }
        for images in bit_images {
            let old_bits = old_bits.sources().iter();
            *images = old_bits
                .map(|&old_bit| renumber(images[old_bit as usize]))
                .collect();
        }
    }

    /// Returns the permutation of the points for an element that has the bit `images` and `symmetry`
    /// of `tables`. The source of a point is its image under the element.
    pub fn create_point_permutation(
        &self,
        mut images: Vec<u32>,
        symmetry: SymmetryIndex,
        tables: &SymmetryTables,
    ) -> Permutation {
        let representatives = self.colour_map_symmetries.iter();
        images.extend(
            representatives.map(|&first| self.colour_map_point(tables.then(first, symmetry))),
        );
        Permutation::from_sources(images).expect("the stabiliser permutes the points")
    }

    /// The number of positions.
    pub fn len(&self) -> usize {
        self.bit_indices.len()
    }

    /// Returns the colour vector of `bit`.
    #[inline]
    pub fn vector(&self, bit: u32) -> &[u16] {
        &self.vectors[bit as usize * self.vector_len..][..self.vector_len]
    }

    /// Returns the bit whose vector starts with `key`, which has a colour for each free slot.
    #[inline]
    pub fn find_bit(&self, key: &[u16]) -> Option<u32> {
        let is_match = |&bit: &u32| self.vector(bit).iter().zip(key).all(|(a, b)| a == b);
        self.bit_indices.find(hash_key(key), is_match).copied()
    }

    /// Returns the image of the first base point under an element with `symmetry`.
    #[inline]
    pub fn colour_map_point(&self, symmetry: SymmetryIndex) -> u32 {
        self.colour_map_points[usize::from(symmetry)]
    }

    /// Returns a base: the identity's colour map, and then vectors that together distinguish every
    /// pair of free stickers that any vector distinguishes.
    pub fn find_base(&self) -> Vec<u32> {
        let candidates = (0..BASE_CANDIDATE_COUNT)
            .map(|seed| (splitmix64(seed) % self.len() as u64) as u32)
            .collect_vec();
        let mut base = vec![self.colour_map_point(0)];
        // The sets of free stickers on which each vector of the base is constant.
        let mut cells = vec![(0..self.vector_len).collect_vec()];
        let mut colours = Vec::new();
        loop {
            cells.retain(|cell| cell.len() > 1);
            let splits_a_cell = |&bit: &u32| {
                let vector = self.vector(bit);
                cells
                    .iter()
                    .any(|cell| !cell.iter().map(|&index| vector[index]).all_equal())
            };
            let count_equal_pairs = |&bit: &u32| {
                let vector = self.vector(bit);
                let mut pair_count = 0;
                for cell in &cells {
                    colours.clear();
                    colours.extend(cell.iter().map(|&index| vector[index]));
                    colours.sort_unstable();
                    let runs = colours.chunk_by(|a, b| a == b);
                    pair_count += runs
                        .map(|run| run.len() * (run.len() - 1) / 2)
                        .sum::<usize>();
                }
                pair_count
            };
            // Ties go to the last candidate, as in the numbering of version 1 checkpoints.
            let best = candidates
                .iter()
                .copied()
                .rev()
                .min_by_key(count_equal_pairs);
            let find_any = || (0..self.len() as u32).find(splits_a_cell);
            let Some(bit) = best.filter(splits_a_cell).or_else(find_any) else {
                return base;
            };
            let vector = self.vector(bit);
            let split_cell = |cell: Vec<usize>| {
                cell.into_iter()
                    .into_group_map_by(|&index| vector[index])
                    .into_values()
            };
            cells = cells.into_iter().flat_map(split_cell).collect();
            base.push(bit);
        }
    }

    /// Assigns a point to each distinct action of the symmetries of `tables` on the colours in use.
    fn number_colour_maps(&mut self, tables: &SymmetryTables) {
        let mut is_used = bitvec![0; tables.symmetries()[0].colour_map.len()];
        for &colour in &self.vectors {
            is_used.set(usize::from(colour), true);
        }
        let mut points = FxHashMap::default();
        for (symmetry, symmetry_index) in tables.symmetries().iter().zip(0..) {
            // Symmetries with equal keys have equal keys after a product with a stabiliser element.
            let images = symmetry.colour_map.iter();
            let key = images.map(|&image| is_used[image as usize].then_some(image));
            let point = points.entry(key.collect_vec()).or_insert_with(|| {
                self.colour_map_symmetries.push(symmetry_index);
                (self.bit_indices.len() + self.colour_map_symmetries.len() - 1) as u32
            });
            self.colour_map_points.push(*point);
        }
    }

    /// Appends `vector`, which must be new, and returns its bit.
    fn insert_vector(&mut self, vector: &[u16]) -> u32 {
        let bit = self.len() as u32;
        self.vectors.extend(vector);
        let hash_bit =
            |&bit: &u32| hash_key(&self.vectors[bit as usize * self.vector_len..][..self.key_len]);
        self.bit_indices
            .insert_unique(hash_bit(&bit), bit, hash_bit);
        bit
    }
}

/// Returns the hash of `key`, the leading colours of a vector.
#[inline]
fn hash_key(key: &[u16]) -> u64 {
    let mixed = key.iter().fold(0, |mixed: u64, &colour| {
        mixed.rotate_left(5) ^ u64::from(colour)
    });
    (mixed ^ mixed >> 32)
        .wrapping_mul(GOLDEN_RATIO)
        .rotate_left(26)
}

/// Fills `image` with the colours of `vector` at `sources`, mapped by `colour_map`.
#[inline]
pub fn permute_vector(vector: &[u16], sources: &[u16], colour_map: &[u32], image: &mut [u16]) {
    for (colour, &source) in image.iter_mut().zip(sources) {
        *colour = colour_map[usize::from(vector[usize::from(source)])] as u16;
    }
}
