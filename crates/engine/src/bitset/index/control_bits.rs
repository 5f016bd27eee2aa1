//! Computes the control bits of a move table entry, by sifting the base images of its Schreier
//! generator through the permutation network.

use super::position_index::PositionIndex;
use super::row_positions::permute_vector;
use crate::symmetry::sym_coordinate::{ClassIndex, SymCoordinate};

/// One thread's scratch buffers, for one target row at a time.
pub struct ControlBitSolver<'a> {
    index: &'a PositionIndex<'a>,
    class: ClassIndex,
    /// For each free sticker of the class, its index among the root's free stickers.
    root_sticker_indices: Vec<u16>,
    sources: Vec<u16>,
    key: Vec<u16>,
    base_images: Vec<u32>,
}

impl<'a> ControlBitSolver<'a> {
    /// Returns a solver for the rows of `index`.
    pub fn new(index: &'a PositionIndex<'a>) -> Self {
        Self {
            index,
            class: 0,
            root_sticker_indices: vec![0; index.space.shape().sticker_count()],
            sources: Vec::new(),
            key: Vec::new(),
            base_images: Vec::new(),
        }
    }

    /// Makes the row of `class` the target, and prefetches the data for the next class.
    pub fn select_target(&mut self, class: ClassIndex) {
        let classes = &self.index.classes;
        let transversal = &self.index.transversal;
        if class as usize + 1 < classes.class_count() {
            for move_index in 0..classes.symmetry_tables().moves().len() {
                transversal.prefetch_element(classes.edge(class + 1, move_index).class);
            }
        }
        let root_index = transversal.root_index(class);
        let root = &transversal.roots()[root_index];
        let sticker_images = transversal.element(class).sticker_images;
        for (&sticker, index) in sticker_images
            .iter()
            .zip(0..root.free_stickers.len() as u16)
        {
            self.root_sticker_indices[usize::from(sticker)] = index;
        }
        self.class = class;
        self.sources.resize(root.free_slot_count, 0);
        self.key.resize(root.free_slot_count, 0);
        self.base_images
            .resize(self.index.root_rows[root_index].base.len(), 0);
    }

    /// Writes to `control_bits` the stages that gather the row of `image` into the target row.
    ///
    /// `image` is the state to which the permutation with `move_sources` takes the target's
    /// representative. Returns `None` if the rows were enumerated from too few samples.
    #[inline]
    pub fn solve_control_bits(
        &mut self,
        move_sources: &[u32],
        image: SymCoordinate,
        control_bits: &mut [u32],
    ) -> Option<()> {
        let transversal = &self.index.transversal;
        let tables = self.index.classes.symmetry_tables();
        let root_index = transversal.root_index(self.class);
        let image_element = transversal.element(image.class);
        let symmetry_sources = tables.symmetries()[usize::from(image.symmetry)]
            .sticker_permutation
            .sources();
        for (source, &sticker) in self.sources.iter_mut().zip(image_element.sticker_images) {
            let origin = move_sources[symmetry_sources[usize::from(sticker)] as usize];
            *source = self.root_sticker_indices[origin as usize];
        }
        let forward_symmetry =
            tables.then(transversal.element(self.class).symmetry, image.symmetry);
        let symmetry = tables.then(forward_symmetry, tables.inverse(image_element.symmetry));
        let colour_map = &tables.symmetries()[usize::from(symmetry)].colour_map;
        let row = &self.index.root_rows[root_index];
        self.base_images[0] = row.positions.colour_map_point(symmetry);
        for (base_image, &bit) in self.base_images.iter_mut().zip(&row.base).skip(1) {
            permute_vector(
                row.positions.vector(bit),
                &self.sources,
                colour_map,
                &mut self.key,
            );
            *base_image = row.positions.find_bit(&self.key)?;
        }
        self.index.network_set.networks[root_index].sift(&mut self.base_images, control_bits)
    }
}

/// Returns the number of `u32` words that hold the control bits of any row of `index`.
pub fn count_control_words(index: &PositionIndex) -> usize {
    index.network_set.max_stage_count().div_ceil(32)
}
