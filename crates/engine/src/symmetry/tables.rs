//! The Cayley table of a symmetry group, and the table of its conjugation action on the moves.

use cubecensus_puzzle::{Permutation, Space, Symmetry};
use rustc_hash::FxHashMap;

use super::move_set::MoveSet;

/// The index of a symmetry in [`SymmetryTables`]. The identity has index 0.
pub type SymmetryIndex = u16;

/// A group of symmetries of a space, and its action on the moves of the space's [`MoveSet`].
pub struct SymmetryTables {
    symmetries: Vec<Symmetry>,
    move_set: MoveSet,
    /// Row `first`, column `second`: the symmetry `first` followed by `second`.
    products: Vec<SymmetryIndex>,
    inverses: Vec<SymmetryIndex>,
    /// Row `symmetry`, column `move_index`: the image of the move under the symmetry.
    move_conjugates: Vec<u32>,
}

impl SymmetryTables {
    /// Tabulates `symmetries`, a subgroup of the symmetries of `space` with the identity first.
    pub fn new(space: &Space, symmetries: Vec<Symmetry>) -> Self {
        let move_set = MoveSet::new(space);
        let order = symmetries.len();
        let (right_products, move_conjugates) =
            tabulate_actions(&symmetries, move_set.permutations());
        let find_inverse = |products: &Vec<SymmetryIndex>| {
            let index = products.iter().position(|&product| product == 0);
            index.expect("every element of a group has an inverse") as SymmetryIndex
        };
        Self {
            inverses: right_products.iter().map(find_inverse).collect(),
            products: (0..order * order)
                .map(|index| right_products[index % order][index / order])
                .collect(),
            move_conjugates: move_conjugates.concat(),
            symmetries,
            move_set,
        }
    }

    /// Returns the memory of the tables for `order` symmetries of `space` and `move_count` moves.
    pub(super) fn estimate_bytes(space: &Space, order: usize, move_count: usize) -> usize {
        // A symmetry has a sticker permutation and a colour map.
        let permutation_bytes =
            (2 * order + move_count) * space.shape().sticker_count() * size_of::<u32>();
        permutation_bytes
            + order * (order * size_of::<SymmetryIndex>() + move_count * size_of::<u32>())
    }

    /// Returns the number of symmetries.
    #[inline]
    pub fn order(&self) -> usize {
        self.symmetries.len()
    }

    /// Returns the symmetries, by index.
    pub fn symmetries(&self) -> &[Symmetry] {
        &self.symmetries
    }

    /// Returns the generators, followed by those of their inverses that are not generators.
    #[inline]
    pub fn moves(&self) -> &[Permutation] {
        self.move_set.permutations()
    }

    /// Returns the index of the inverse of move `move_index`.
    #[inline]
    pub fn inverse_move(&self, move_index: usize) -> usize {
        self.move_set.inverse(move_index)
    }

    /// Returns the symmetry `first` followed by `second`.
    #[inline]
    pub fn then(&self, first: SymmetryIndex, second: SymmetryIndex) -> SymmetryIndex {
        self.products[usize::from(first) * self.order() + usize::from(second)]
    }

    /// Returns the rows of `symmetry`: [`Self::then`] for each second symmetry, and
    /// [`Self::conjugate_move`] for each move.
    #[inline]
    pub(super) fn table_rows(&self, symmetry: SymmetryIndex) -> (&[SymmetryIndex], &[u32]) {
        let row_index = usize::from(symmetry);
        let order = self.order();
        let move_count = self.moves().len();
        (
            &self.products[row_index * order..][..order],
            &self.move_conjugates[row_index * move_count..][..move_count],
        )
    }

    /// Returns the inverse of `symmetry`.
    #[inline]
    pub fn inverse(&self, symmetry: SymmetryIndex) -> SymmetryIndex {
        self.inverses[usize::from(symmetry)]
    }

    /// Returns the inverse of `conjugator`, followed by `symmetry`, followed by `conjugator`.
    pub fn conjugate_symmetry(
        &self,
        symmetry: SymmetryIndex,
        conjugator: SymmetryIndex,
    ) -> SymmetryIndex {
        self.then(self.then(self.inverse(conjugator), symmetry), conjugator)
    }

    /// Returns the index of the image of move `move_index` under `symmetry`.
    #[inline]
    pub fn conjugate_move(&self, move_index: usize, symmetry: SymmetryIndex) -> usize {
        self.move_conjugates[usize::from(symmetry) * self.moves().len() + move_index] as usize
    }
}

/// Returns two rows for each of `symmetries`: every symmetry followed by it, and the image of each
/// of `moves` under it.
///
/// Only the rows of a generating set are computed from permutations. The others are compositions of
/// known rows.
fn tabulate_actions(
    symmetries: &[Symmetry],
    moves: &[Permutation],
) -> (Vec<Vec<SymmetryIndex>>, Vec<Vec<u32>>) {
    let symmetry_indices: FxHashMap<_, SymmetryIndex> = symmetries.iter().zip(0..).collect();
    let move_indices: FxHashMap<_, u32> = moves.iter().zip(0..).collect();
    let mut right_products = vec![Vec::new(); symmetries.len()];
    let mut move_images = vec![Vec::new(); symmetries.len()];
    right_products[0] = (0..symmetries.len() as SymmetryIndex).collect();
    move_images[0] = (0..moves.len() as u32).collect();
    let mut tabulated = vec![0];
    let mut generators = Vec::new();
    while let Some(new_index) = right_products.iter().position(Vec::is_empty) {
        let new_symmetry = &symmetries[new_index];
        right_products[new_index] = symmetries
            .iter()
            .map(|first| symmetry_indices[&first.then(new_symmetry)])
            .collect();
        move_images[new_index] = moves
            .iter()
            .map(|permutation| permutation.conjugate(&new_symmetry.sticker_permutation))
            .map(|image| move_indices[&image])
            .collect();
        tabulated.push(new_index);
        generators.push(new_index);
        let mut visited_count = 0;
        while let Some(&first) = tabulated.get(visited_count) {
            visited_count += 1;
            for &second in &generators {
                let product = usize::from(right_products[second][first]);
                if right_products[product].is_empty() {
                    right_products[product] = right_products[first]
                        .iter()
                        .map(|&symmetry| right_products[second][usize::from(symmetry)])
                        .collect();
                    move_images[product] = move_images[first]
                        .iter()
                        .map(|&move_index| move_images[second][move_index as usize])
                        .collect();
                    tabulated.push(product);
                }
            }
        }
    }
    (right_products, move_images)
}
