//! Infers pieces from sticker permutations, by searching for equivariant maps between orbits.
//!
//! Two stickers belong to one *block* if their point stabilisers are equal. Then exactly one map
//! takes the first to the second and commutes with all moves. A map of an orbit onto itself twists
//! every piece in its slot. A map onto another orbit shows that orbit to be a copy, such as the
//! second stickers of a big cube's wings, which adds only colours. Blocks are a union-find forest.

use std::hash::BuildHasher;

use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::builder::{DefinitionBuilder, ParseError};
use crate::definition::{BlockSystem, StickerOrbit};
use crate::group::compute_orbits;
use crate::permutation::Permutation;
use crate::shape::{Orbit, Placement};

/// Maximum number of times that the search applies a move to a sticker.
const MAX_SEARCH_STEPS: usize = 1 << 27;

impl BlockSystem {
    /// Finds the pieces of the `sticker_count` stickers that `moves` permute.
    pub(super) fn new(moves: &[Permutation], sticker_count: usize) -> Result<Self, ParseError> {
        let sticker_orbits = list_orbits(moves, sticker_count);
        let mut search = BlockSearch::new(moves, &sticker_orbits, sticker_count);
        let mut orbits = Vec::new();
        for orbit in sticker_orbits.iter().filter(|orbit| orbit.len() > 1) {
            if !search.is_assigned[orbit[0]] {
                orbits.push(search.divide_orbit(orbit)?);
            }
        }
        let block_roots = (0..sticker_count)
            .map(|sticker| search.find_root(sticker))
            .collect();
        Ok(Self {
            orbits,
            block_roots,
        })
    }

    /// Returns a builder that has the orbits, which are declared at `line`.
    pub(super) fn create_builder(&self, line: usize) -> Result<DefinitionBuilder, ParseError> {
        let mut builder = DefinitionBuilder::default();
        for (index, sticker_orbit) in self.orbits.iter().enumerate() {
            let orbit = Orbit {
                name: format!("set{}", index + 1),
                pieces: sticker_orbit.stickers.len() / sticker_orbit.orientation_count,
                orientations: sticker_orbit.orientation_count,
            };
            builder.add_orbit(line, orbit)?;
        }
        Ok(builder)
    }

    /// Returns, for each of `moves`, how it fills the slots.
    pub(super) fn iter_placements<'a>(
        &'a self,
        moves: &'a [Permutation],
    ) -> impl Iterator<Item = Vec<Placement>> + 'a {
        let iter_pieces = || {
            self.orbits
                .iter()
                .flat_map(|orbit| orbit.stickers.chunks(orbit.orientation_count))
        };
        // The placement that results when a sticker becomes the first of a slot.
        let mut placements = vec![Placement { from: 0, twist: 0 }; self.block_roots.len()];
        for (from, piece) in iter_pieces().enumerate() {
            for (offset, &sticker) in piece.iter().enumerate() {
                let twist = (piece.len() - offset) % piece.len();
                placements[sticker] = Placement { from, twist };
            }
        }
        moves.iter().map(move |permutation| {
            iter_pieces()
                .map(|piece| placements[permutation.source(piece[0])])
                .collect()
        })
    }
}

/// Returns the orbits of `sticker_count` stickers under `moves`, each in increasing order.
fn list_orbits(moves: &[Permutation], sticker_count: usize) -> Vec<Vec<usize>> {
    let roots = compute_orbits(sticker_count, &moves.iter().collect_vec());
    let orbits_by_root = (0..sticker_count).into_group_map_by(|&sticker| roots[sticker]);
    orbits_by_root.into_values().sorted_unstable().collect()
}

struct BlockSearch<'a> {
    moves: &'a [Permutation],
    /// A hash of each sticker's orbit size and cycle lengths, which is constant on a block.
    invariants: Vec<u64>,
    stickers_by_invariant: FxHashMap<u64, Vec<usize>>,
    /// Union-find forest of the blocks within each orbit.
    parents: Vec<usize>,
    /// Whether each sticker belongs to a finished orbit or to a copy.
    is_assigned: Vec<bool>,
    /// The partial map of the last trial, and its domain.
    images: Vec<Option<usize>>,
    mapped_stickers: Vec<usize>,
    step_count: usize,
}

impl<'a> BlockSearch<'a> {
    fn new(moves: &'a [Permutation], orbits: &[Vec<usize>], sticker_count: usize) -> Self {
        let mut invariants = vec![0; sticker_count];
        let mut hash_set_size = |tag: usize, stickers: &[usize]| {
            for &sticker in stickers {
                invariants[sticker] =
                    FxBuildHasher.hash_one((invariants[sticker], tag, stickers.len()));
            }
        };
        for orbit in orbits {
            hash_set_size(usize::MAX, orbit);
        }
        for (move_index, permutation) in moves.iter().enumerate() {
            for cycle in permutation.cycles() {
                hash_set_size(move_index, &cycle);
            }
        }
        let mut stickers_by_invariant = FxHashMap::<_, Vec<_>>::default();
        for (sticker, &invariant) in invariants.iter().enumerate() {
            stickers_by_invariant
                .entry(invariant)
                .or_default()
                .push(sticker);
        }
        Self {
            moves,
            invariants,
            stickers_by_invariant,
            parents: (0..sticker_count).collect(),
            is_assigned: vec![false; sticker_count],
            images: vec![None; sticker_count],
            mapped_stickers: Vec::new(),
            step_count: 0,
        }
    }

    /// Returns the representative of the block of `sticker`, with path halving.
    fn find_root(&mut self, mut sticker: usize) -> usize {
        while self.parents[sticker] != sticker {
            self.parents[sticker] = self.parents[self.parents[sticker]];
            sticker = self.parents[sticker];
        }
        sticker
    }

    fn consume_steps(&mut self, step_count: usize) -> Result<(), ParseError> {
        self.step_count += step_count;
        if self.step_count > MAX_SEARCH_STEPS {
            return Err(ParseError::for_file(format!(
                "inferring the pieces takes more than {MAX_SEARCH_STEPS} steps; write the puzzle \
                 as a .tws file, which declares them"
            )));
        }
        Ok(())
    }

    /// Returns the images of `orbit` under the equivariant bijection from `root` to `image`.
    fn find_equivariant_map(
        &mut self,
        orbit: &[usize],
        root: usize,
        image: usize,
    ) -> Result<Option<Vec<usize>>, ParseError> {
        for sticker in self.mapped_stickers.drain(..) {
            self.images[sticker] = None;
        }
        self.images[root] = Some(image);
        self.mapped_stickers.push(root);
        let mut stack = vec![(root, image)];
        while let Some((sticker, image)) = stack.pop() {
            self.consume_steps(self.moves.len())?;
            for permutation in self.moves {
                let next = permutation.source(sticker);
                let next_image = permutation.source(image);
                match self.images[next] {
                    Some(known) if known != next_image => return Ok(None),
                    Some(_) => {}
                    None => {
                        self.images[next] = Some(next_image);
                        self.mapped_stickers.push(next);
                        stack.push((next, next_image));
                    }
                }
            }
        }
        let images = orbit.iter().filter_map(|&sticker| self.images[sticker]);
        let images = images.collect_vec();
        Ok(images.iter().all_unique().then_some(images))
    }

    /// Divides `orbit` into the cycles of the highest-order twist found, and collects its copies.
    fn divide_orbit(&mut self, orbit: &[usize]) -> Result<StickerOrbit, ParseError> {
        let get_candidates =
            |sticker: usize| &self.stickers_by_invariant[&self.invariants[sticker]];
        let root = orbit
            .iter()
            .copied()
            .min_by_key(|&sticker| get_candidates(sticker).len())
            .expect("an orbit is not empty");
        let candidates = get_candidates(root).clone();
        self.consume_steps(candidates.len())?;
        let mut twist = Permutation::identity(orbit.len());
        let mut copies = Vec::new();
        for candidate in candidates {
            if self.is_assigned[candidate] || self.find_root(candidate) == self.find_root(root) {
                continue;
            }
            let Some(images) = self.find_equivariant_map(orbit, root, candidate)? else {
                continue;
            };
            let indices = images.iter().map(|image| orbit.binary_search(image).ok());
            let Some(indices) = indices.collect::<Option<Vec<_>>>() else {
                self.mark_assigned(&images);
                copies.push(images);
                continue;
            };
            for (&sticker, &image) in orbit.iter().zip(&images) {
                let sticker_root = self.find_root(sticker);
                self.parents[sticker_root] = self.find_root(image);
            }
            let new_twist = Permutation::from_fn(orbit.len(), |index| indices[index]);
            twist = [twist.then(&new_twist), new_twist, twist]
                .into_iter()
                .max_by_key(compute_twist_order)
                .expect("the array is not empty");
        }
        self.mark_assigned(orbit);
        let order = if twist.is_identity() {
            (0..orbit.len()).collect()
        } else {
            twist.inverse().cycles().concat()
        };
        let reorder = |stickers: &[usize]| order.iter().map(|&index| stickers[index]).collect();
        Ok(StickerOrbit {
            orientation_count: compute_twist_order(&twist),
            stickers: reorder(orbit),
            copies: copies.iter().map(|copy| reorder(copy)).collect(),
        })
    }

    fn mark_assigned(&mut self, stickers: &[usize]) {
        for &sticker in stickers {
            self.is_assigned[sticker] = true;
        }
    }
}

/// Returns the cycle length of `twist`. Its cycles are equally long, since the moves are transitive.
fn compute_twist_order(twist: &Permutation) -> usize {
    let get_next = |&index: &usize| Some(twist.source(index)).filter(|&next| next != 0);
    std::iter::successors(Some(0), get_next).count()
}
