//! Colour refinement (one-dimensional Weisfeiler-Leman) on stickers and generators, by hashing.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::generator::Generator;
use crate::group::{WorkLimit, WorkLimitExceeded};
use crate::permutation::Permutation;
use crate::space::model::Space;

/// An isomorphism-invariant hash of each vertex. Symmetries exchange only equal hashes.
#[derive(Clone)]
pub(super) struct Colouring {
    pub stickers: Vec<u64>,
    pub generators: Vec<u64>,
}

#[derive(Clone, Copy)]
pub(super) enum Vertex {
    Generator(usize),
    Sticker(usize),
}

impl Colouring {
    /// Returns the smallest non-singleton cell of generators; empty if all are distinguished.
    pub fn select_generator_cell(&self) -> Vec<Vertex> {
        let cell = find_smallest_cell(&self.generators, 0..self.generators.len());
        cell.into_iter().map(Vertex::Generator).collect()
    }

    /// Returns a hash of the multiset of colours.
    pub fn compute_invariant(&self) -> u64 {
        self.iter_colours().fold(0, u64::wrapping_add)
    }

    fn iter_colours(&self) -> impl Iterator<Item = u64> {
        self.stickers.iter().chain(&self.generators).copied()
    }

    fn count_cells(&self) -> usize {
        self.iter_colours().collect::<FxHashSet<_>>().len()
    }
}

/// The relations between stickers: generator edges, sharing a slot, and sharing a goal colour.
pub(super) struct StickerGraph<'a> {
    pub space: &'a Space,
    /// For each sticker, the indices of the generators that move it.
    pub incident_generators: Vec<Vec<usize>>,
    /// For each generator, each sticker that it moves, with that sticker's source.
    edges: Vec<Vec<(u32, u32)>>,
    /// The work of one refinement round.
    round_work: usize,
}

impl<'a> StickerGraph<'a> {
    pub fn new(space: &'a Space) -> Self {
        let list_edges = |permutation: &Permutation| {
            let pairs = (0..).zip(permutation.sources().iter().copied());
            pairs
                .filter(|(sticker, source)| sticker != source)
                .collect_vec()
        };
        let edges = space
            .generator_permutations()
            .into_iter()
            .map(list_edges)
            .collect_vec();
        let mut incident_generators = vec![Vec::new(); space.shape().sticker_count()];
        for (generator_index, generator_edges) in edges.iter().enumerate() {
            for &(sticker, _) in generator_edges {
                incident_generators[sticker as usize].push(generator_index);
            }
        }
        let round_work = 32 * (space.shape().sticker_count() + edges.len())
            + 6 * edges.iter().map(Vec::len).sum::<usize>();
        Self {
            space,
            incident_generators,
            edges,
            round_work,
        }
    }

    /// Colours vertices by orbit size, constraints, cycle type and cost, and refines the result.
    pub fn create_initial_colouring(
        &self,
        work_limit: &mut WorkLimit,
    ) -> Result<Colouring, WorkLimitExceeded> {
        let shape = self.space.shape();
        let mut excluded_counts = vec![0; shape.slot_count()];
        for constraint in &self.space.constraints {
            excluded_counts[constraint.slot] = constraint.colours.len();
        }
        let hash_sticker = |sticker| {
            let slot = shape.locate_sticker(sticker).0;
            hash_sequence([
                shape.slots(shape.orbit_of(slot)).len(),
                shape.stickers(slot).len(),
                excluded_counts[slot],
            ])
        };
        let hash_generator = |generator: &Generator| {
            let cycles = generator.permutation.cycles();
            let lengths = cycles.iter().map(Vec::len).sorted();
            hash_sequence(lengths.chain([generator.cost as usize]))
        };
        let colouring = Colouring {
            stickers: (0..shape.sticker_count()).map(hash_sticker).collect(),
            generators: self.space.generators.iter().map(hash_generator).collect(),
        };
        self.refine_colouring(colouring, work_limit)
    }

    /// Returns the cell to individualise in `colouring`, a node at `depth` reached by `last_vertex`.
    ///
    /// Refinement cannot distinguish a move from its other powers while the stickers on its cycles
    /// have equal colours, so one of those is individualised after the first generator.
    pub fn select_target_cell(
        &self,
        colouring: &Colouring,
        last_vertex: Vertex,
        depth: usize,
    ) -> Vec<Vertex> {
        let generator_cell = colouring.select_generator_cell();
        if let Vertex::Generator(index) = last_vertex
            && depth == 1
            && !generator_cell.is_empty()
        {
            let support = self.edges[index]
                .iter()
                .map(|&(sticker, _)| sticker as usize);
            let sticker_cell = find_smallest_cell(&colouring.stickers, support);
            if !sticker_cell.is_empty() {
                return sticker_cell.into_iter().map(Vertex::Sticker).collect();
            }
        }
        generator_cell
    }

    /// Returns the refinement of `colouring` in which `vertex` has a unique colour.
    pub fn individualise(
        &self,
        colouring: &Colouring,
        vertex: Vertex,
        work_limit: &mut WorkLimit,
    ) -> Result<Colouring, WorkLimitExceeded> {
        let mut colouring = colouring.clone();
        let colour = match vertex {
            Vertex::Generator(index) => {
                self.hash_product_cycles(index, &mut colouring.generators, work_limit)?;
                &mut colouring.generators[index]
            }
            Vertex::Sticker(sticker) => &mut colouring.stickers[sticker],
        };
        *colour = hash_pair(*colour, 1);
        self.refine_colouring(colouring, work_limit)
    }

    /// Mixes into `colours` the cycle lengths of each generator's product with `generator_index`.
    ///
    /// Refinement alone does not detect them.
    fn hash_product_cycles(
        &self,
        generator_index: usize,
        colours: &mut [u64],
        work_limit: &mut WorkLimit,
    ) -> Result<(), WorkLimitExceeded> {
        let generators = &self.space.generators;
        let edges = &self.edges[generator_index];
        work_limit.consume(8 * generators.len() * edges.len())?;
        let factor = &generators[generator_index].permutation;
        let mut last_visits = vec![usize::MAX; factor.sources().len()];
        for (index, (generator, colour)) in generators.iter().zip(colours).enumerate() {
            let mut cycle_hash = 0;
            for &(start, _) in edges {
                let mut sticker = start as usize;
                let mut length = 0;
                while std::mem::replace(&mut last_visits[sticker], index) != index {
                    sticker = factor.source(generator.permutation.source(sticker));
                    length += 1;
                }
                if length > 0 {
                    add_hash(&mut cycle_hash, hash_pair(0, length));
                }
            }
            *colour = hash_pair(*colour, cycle_hash);
        }
        Ok(())
    }

    /// Refines `colouring` until the number of cells stops increasing.
    fn refine_colouring(
        &self,
        mut colouring: Colouring,
        work_limit: &mut WorkLimit,
    ) -> Result<Colouring, WorkLimitExceeded> {
        let mut cell_count = colouring.count_cells();
        loop {
            work_limit.consume(self.round_work)?;
            colouring = self.refine_once(&colouring);
            let previous_count = std::mem::replace(&mut cell_count, colouring.count_cells());
            if cell_count <= previous_count {
                return Ok(colouring);
            }
        }
    }

    /// Hashes each vertex of `previous` together with its neighbours.
    fn refine_once(&self, previous: &Colouring) -> Colouring {
        let shape = self.space.shape();
        let goal_colours = self.space.goals[0].colours();
        let mut goal_colour_hashes = vec![0u64; self.space.reduction.next_colour.len()];
        for (&goal_colour, &hash) in goal_colours.iter().zip(&previous.stickers) {
            add_hash(&mut goal_colour_hashes[goal_colour as usize], hash);
        }
        let hash_static_neighbours = |sticker: usize| {
            let orientation_count = shape.stickers(shape.locate_sticker(sticker).0).len();
            let get_neighbour = |offset| previous.stickers[shape.rotate_sticker(sticker, offset)];
            // A sum, because a reflection exchanges the two neighbours.
            let neighbours = get_neighbour(1).wrapping_add(get_neighbour(orientation_count - 1));
            hash_pair(
                hash_pair(previous.stickers[sticker], neighbours),
                goal_colour_hashes[goal_colours[sticker] as usize],
            )
        };
        let mut refined = Colouring {
            stickers: (0..previous.stickers.len())
                .map(hash_static_neighbours)
                .collect(),
            generators: previous
                .generators
                .iter()
                .map(|&hash| hash_pair(hash, 0))
                .collect(),
        };
        for (edges, colour) in self.edges.iter().zip(&mut refined.generators) {
            let generator_hash = *colour;
            for &(target, source) in edges {
                let edge_hash = fold_multiply(
                    generator_hash ^ previous.stickers[target as usize],
                    previous.stickers[source as usize],
                );
                add_hash(colour, edge_hash);
                add_hash(&mut refined.stickers[target as usize], edge_hash);
                add_hash(
                    &mut refined.stickers[source as usize],
                    edge_hash.swap_bytes(),
                );
            }
        }
        refined
    }
}

/// Returns the smallest set of two or more `indices` with equal `colours`; empty if there is none.
fn find_smallest_cell(colours: &[u64], indices: impl Iterator<Item = usize>) -> Vec<usize> {
    let cells = indices.into_group_map_by(|&index| colours[index]);
    let smallest = cells
        .into_iter()
        .filter(|(_, cell)| cell.len() > 1)
        .min_by_key(|(colour, cell)| (cell.len(), *colour));
    smallest.map(|(_, cell)| cell).unwrap_or_default()
}

/// Adds `hash` to `multiset_hash`.
fn add_hash(multiset_hash: &mut u64, hash: u64) {
    *multiset_hash = multiset_hash.wrapping_add(hash);
}

fn hash_sequence(values: impl IntoIterator<Item = usize>) -> u64 {
    let values = values.into_iter();
    values.fold(0, |hash, value| hash_pair(hash, value as u64))
}

/// Combines `first` and `second`, both already hashes, faster than [`hash_pair`].
fn fold_multiply(first: u64, second: u64) -> u64 {
    let product = u128::from(first) * u128::from(second);
    (product ^ product >> 64) as u64
}

/// Hashes `first` and `second` portably, so that every machine finds the same symmetries in order.
fn hash_pair(first: u64, second: u64) -> u64 {
    xxhash_rust::xxh3::xxh3_64_with_seed(&second.to_le_bytes(), first)
}
