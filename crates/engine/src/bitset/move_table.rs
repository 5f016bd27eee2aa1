//! The move table of the rows: for each target row and generator, a *link* of the source row and the
//! control bits that align it with the target.

use std::ops::Range;
use std::sync::Arc;

use cubecensus_puzzle::{Permutation, Space};
use rayon::prelude::*;

use super::backing_array::BackingArray;
use super::frequent_mappings::{FrequentMappings, LinkKind};
use super::index::{ControlBitSolver, NetworkSet, PositionIndex, count_control_words};
use super::layout::{BLOCK_ROWS, BitsetLayout, locate_blocks};
use super::network::PermutationNetwork;
use crate::error::Error;
use crate::hash::splitmix64;
use crate::observer::Observer;
use crate::symmetry::sym_coordinate::{ClassIndex, SymCoordinate};

/// The number of links from which the frequent permutations are found.
const SAMPLED_LINK_COUNT: usize = 1 << 13;

/// The properties of a row that a search needs.
#[derive(Clone, Copy)]
pub struct RowInfo {
    /// The number of states in the row's class: each bit represents this many positions.
    pub orbit_size: u16,
    /// The index of the row's permutation network.
    pub network_index: u16,
}

/// The source of one target row under one generator.
pub struct Link<'a> {
    /// The index of the source row.
    pub source_row: usize,
    /// A bit for each stage of the network.
    pub control_bits: &'a [u32],
}

/// The edges of the whole space, row by row.
pub struct RowMoveTable {
    /// The properties of each row.
    pub row_infos: Vec<RowInfo>,
    /// For each block of rows, a range that contains all their source rows.
    pub source_ranges: Vec<Range<usize>>,
    /// Present if the links are in slot order, and so share few permutations.
    pub frequent_mappings: Option<FrequentMappings>,
    /// With frequent mappings, the kind of each link.
    link_kinds: Vec<LinkKind>,
    network_set: Arc<NetworkSet>,
    /// For each row and generator, the source row and then the control bits.
    links: BackingArray<u32>,
    words_per_link: usize,
    generator_count: usize,
    symmetry_count: usize,
}

/// Why a block of rows has no links.
enum LinkFailure {
    /// The networks lack a move or a symmetry.
    IncompleteNetwork,
    Cancelled(Error),
}

impl RowMoveTable {
    /// Returns the number of `u32` words in the links of one row of `index`, an index of `space`.
    pub fn count_row_words(space: &Space, index: &PositionIndex) -> usize {
        // A space without generators still gets a word, so that its rows can be divided into chunks.
        (space.generators().len() * (1 + count_control_words(index))).max(1)
    }

    /// Fills `links` with the table for `space`, `index` and `layout`. Returns `None` if the networks
    /// lack a move or a symmetry.
    ///
    /// # Errors
    ///
    /// `observer` cancels the run.
    pub fn new(
        space: &Space,
        index: &PositionIndex,
        layout: BitsetLayout,
        mut links: BackingArray<u32>,
        observer: &dyn Observer,
    ) -> Result<Option<Self>, Error> {
        let row_words = Self::count_row_words(space, index);
        let mut source_ranges = vec![0..0; layout.block_count()];
        for band in layout.iter_bands() {
            let words = band.start * row_words..band.end * row_words;
            let blocks = links[words.clone()]
                .par_chunks_mut(BLOCK_ROWS * row_words)
                .zip(&mut source_ranges[locate_blocks(&band)])
                .zip(locate_blocks(&band));
            let result = blocks.try_for_each(|((block_links, source_range), block_index)| {
                observer.check_cancelled().map_err(LinkFailure::Cancelled)?;
                *source_range = link_block(space, index, block_index, block_links)
                    .ok_or(LinkFailure::IncompleteNetwork)?;
                Ok(())
            });
            match result {
                Ok(()) => links.evict_range(words),
                Err(LinkFailure::IncompleteNetwork) => return Ok(None),
                Err(LinkFailure::Cancelled(error)) => return Err(error),
            }
        }
        let describe_row = |class| RowInfo {
            orbit_size: index.classes().orbit_size(class) as u16,
            network_index: index.network_index(class) as u16,
        };
        Ok(Some(Self {
            row_infos: (0..layout.row_count as ClassIndex)
                .into_par_iter()
                .map(describe_row)
                .collect(),
            source_ranges,
            frequent_mappings: None,
            link_kinds: Vec::new(),
            network_set: Arc::clone(index.network_set()),
            links,
            words_per_link: 1 + count_control_words(index),
            generator_count: space.generators().len(),
            symmetry_count: index.classes().symmetry_tables().order(),
        }))
    }

    /// Finds the frequent permutations in a sample of the links, which have one network.
    pub fn tabulate_frequent_mappings(&mut self) {
        let row_count = self.row_infos.len();
        let sample_link = |seed| {
            let link_index = splitmix64(seed) as usize % (row_count * self.generator_count);
            self.select_generator(link_index / row_count)(link_index % row_count).control_bits
        };
        let sample_count = SAMPLED_LINK_COUNT.min(4 * row_count * self.generator_count);
        let samples: Vec<_> = (0..sample_count as u64).map(sample_link).collect();
        self.frequent_mappings = FrequentMappings::new(&self.networks()[0], &samples);
        if let Some(frequent) = &self.frequent_mappings {
            let links = self.links.par_chunks_exact(self.words_per_link);
            self.link_kinds = links
                .map(|link| frequent.classify_link(&link[1..]))
                .collect();
        }
    }

    /// Iterates over the links of the row `row_index` and their kinds, if there are frequent mappings.
    #[inline(always)]
    pub fn iter_links(&self, row_index: usize) -> impl Iterator<Item = (Link<'_>, LinkKind)> {
        let first_link = row_index * self.generator_count;
        let links: &[u32] = &self.links;
        let kinds = self.link_kinds[first_link..][..self.generator_count].iter();
        kinds.zip(first_link..).map(move |(&kind, link_index)| {
            let link = &links[link_index * self.words_per_link..][..self.words_per_link];
            (
                Link {
                    source_row: link[0] as usize,
                    control_bits: &link[1..],
                },
                kind,
            )
        })
    }

    /// The orbit size of a row without a symmetry.
    #[inline]
    pub fn symmetry_count(&self) -> usize {
        self.symmetry_count
    }

    /// The networks that the control bits refer to.
    #[inline]
    pub fn networks(&self) -> &[PermutationNetwork] {
        &self.network_set.networks
    }

    /// Returns a function from a target row to its link under the generator `generator_index`.
    #[inline]
    pub fn select_generator<'a>(&'a self, generator_index: usize) -> impl Fn(usize) -> Link<'a> {
        let link_words = self.words_per_link;
        let row_words = link_words * self.generator_count;
        let links = &self.links[generator_index * link_words..];
        move |row_index| {
            let link = &links[row_index * row_words..][..link_words];
            Link {
                source_row: link[0] as usize,
                control_bits: &link[1..],
            }
        }
    }

    /// Returns the number of positions that the rows represent, counting every rotation.
    pub fn count_positions(&self) -> u128 {
        let count_row = |info: &RowInfo| {
            let bit_count = self.networks()[usize::from(info.network_index)].bit_count();
            u128::from(info.orbit_size) * bit_count as u128
        };
        self.row_infos.iter().map(count_row).sum()
    }

    /// Evicts the pages of a table that is a file.
    pub fn evict_pages(&self) {
        self.links.evict_all();
    }
}

/// Writes to `links` the links of block `block_index` of `index`, an index of `space`.
///
/// Returns a range that contains the source rows, or `None` if a move or symmetry has no control bits.
fn link_block(
    space: &Space,
    index: &PositionIndex,
    block_index: usize,
    links: &mut [u32],
) -> Option<Range<usize>> {
    let classes = index.classes();
    let tables = classes.symmetry_tables();
    let identity = Permutation::identity(space.shape().sticker_count());
    let link_words = 1 + count_control_words(index);
    let mut solver = ControlBitSolver::new(index);
    let mut unused_bits = vec![0; link_words];
    let mut min_source = ClassIndex::MAX;
    let mut max_source = 0;
    let rows = links.chunks_exact_mut(RowMoveTable::count_row_words(space, index));
    for (row_links, class) in rows.zip((block_index * BLOCK_ROWS) as ClassIndex..) {
        solver.select_target(class);
        for (link, generator_index) in row_links
            .chunks_exact_mut(link_words)
            .zip(0..space.generators().len())
        {
            let inverse_index = tables.inverse_move(generator_index);
            let source = classes.edge(class, inverse_index);
            link[0] = source.class;
            solver.solve_control_bits(
                tables.moves()[inverse_index].sources(),
                source,
                &mut link[1..],
            )?;
            min_source = min_source.min(source.class);
            max_source = max_source.max(source.class);
        }
        // The row is complete only if it is also closed under the symmetries of its representative.
        for &symmetry in &classes.stabiliser(class)[1..] {
            let image = SymCoordinate { class, symmetry };
            solver.solve_control_bits(identity.sources(), image, &mut unused_bits)?;
        }
    }
    Some(min_source as usize..max_source as usize + 1)
}
