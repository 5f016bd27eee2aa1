//! Conversion between table entries and whole positions, by linear search in a bucket.

use cubecensus_puzzle::Position;

use super::table::FrontierTable;
use crate::kernels::KeyColumns;
use crate::symmetry::sym_coordinate::{ClassIndex, SymCoordinate};

impl FrontierTable<'_> {
    /// Returns the position whose coset coordinate is the representative of `class`, and whose
    /// in-coset coordinate is the key at `key_index` of `keys`.
    pub(crate) fn unpack_position(
        &self,
        class: ClassIndex,
        keys: &KeyColumns,
        key_index: usize,
    ) -> Position {
        let coset = self.sym_coordinates().projection();
        let representative = self.sym_coordinates().representative(class);
        let in_coset = self.layout().projection();
        self.space().build_position(|slot| {
            let (projection, value) = match in_coset.index_of(slot) {
                Some(field) => (in_coset, self.layout().read_slot(keys, key_index, field)),
                None => (coset, coset.value_at(representative, slot)),
            };
            let orbit = self.space().shape().orbit_of(slot);
            projection.representative_colours(orbit)[usize::from(value)]
        })
    }

    /// Returns the sym-coordinate of `position`, or `None` if its class is beyond the table's depth.
    pub(crate) fn find_sym_coordinate(&self, position: &Position) -> Option<SymCoordinate> {
        let coordinates = self.sym_coordinates();
        let state = coordinates
            .projection()
            .project_position(self.space(), position);
        coordinates.locate_states(&state, 1)[0]
    }

    /// Returns the bucket index of the entry for `position`, whose sym-coordinate is `coordinate`,
    /// or `None` if it does not lie at `depth`.
    pub(crate) fn find_entry(
        &self,
        depth: u32,
        coordinate: SymCoordinate,
        position: &Position,
    ) -> Option<usize> {
        let bucket = self.bucket(depth, coordinate.class);
        if bucket.is_empty() {
            return None;
        }
        let symmetries = self.sym_coordinates().symmetry_tables().symmetries();
        let image = symmetries[usize::from(coordinate.symmetry)].map_position(position);
        let state = self
            .layout()
            .projection()
            .project_position(self.space(), &image);
        bucket.find_entry(self.layout(), &state)
    }
}
