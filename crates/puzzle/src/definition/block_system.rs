//! The pieces that sticker permutations imply, and their labels under a colouring of the stickers.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::cyclic_sequence;
use crate::piece::Piece;

/// One orbit of stickers, divided into pieces.
#[derive(Clone, Debug)]
pub(crate) struct StickerOrbit {
    pub orientation_count: usize,
    /// The stickers, piece by piece, and in cyclic order within each piece.
    pub stickers: Vec<usize>,
    /// The stickers of each copy of this orbit, in the same order.
    pub copies: Vec<Vec<usize>>,
}

/// The moving stickers, as orbits of pieces.
#[derive(Clone, Debug)]
pub(crate) struct BlockSystem {
    pub orbits: Vec<StickerOrbit>,
    /// For each sticker, the representative of its block within its orbit.
    pub block_roots: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum StickerColour {
    /// The sticker is in the class with this index.
    Listed(usize),
    /// The sticker is in no class, but another sticker of its block is.
    Blank,
    /// No sticker of the block is in a class, so the colour is unique.
    Unique(usize),
}

/// Returns the solved piece in each slot of `system`. `classes` gives each sticker's colour class.
pub(crate) fn find_solved_pieces(system: &BlockSystem, classes: &[Option<usize>]) -> Vec<Piece> {
    let mut pieces = Vec::new();
    for orbit in &system.orbits {
        let mut labels = FxHashMap::default();
        let colours = number_colours(orbit, &system.block_roots, classes);
        for piece_colours in colours.chunks(orbit.orientation_count) {
            let twist = cyclic_sequence::find_min_rotation(piece_colours);
            let pattern = [&piece_colours[twist..], &piece_colours[..twist]].concat();
            let next_label = labels.len() as u32;
            pieces.push(Piece {
                label: *labels.entry(pattern).or_insert(next_label),
                twist,
                orientations: cyclic_sequence::find_period(piece_colours),
            });
        }
    }
    pieces
}

/// Numbers the stickers of `orbit`, equally where they and their copies have equal colours.
fn number_colours(
    orbit: &StickerOrbit,
    block_roots: &[usize],
    classes: &[Option<usize>],
) -> Vec<usize> {
    let iter_copies = |index: usize| {
        let orbits = orbit.copies.iter().chain([&orbit.stickers]);
        orbits.map(move |stickers| stickers[index])
    };
    let get_block = |index: usize| block_roots[orbit.stickers[index]];
    let indices = 0..orbit.stickers.len();
    let is_listed = |&index: &usize| iter_copies(index).any(|sticker| classes[sticker].is_some());
    let listed_blocks: FxHashSet<_> = indices.clone().filter(is_listed).map(get_block).collect();
    let mut numbers = FxHashMap::default();
    let number_sticker = |index: usize| {
        let unlisted = if listed_blocks.contains(&get_block(index)) {
            StickerColour::Blank
        } else {
            StickerColour::Unique(index)
        };
        let colours = iter_copies(index)
            .map(|sticker| classes[sticker].map_or(unlisted, StickerColour::Listed));
        let next_number = numbers.len();
        *numbers.entry(colours.collect_vec()).or_insert(next_number)
    };
    indices.map(number_sticker).collect()
}
