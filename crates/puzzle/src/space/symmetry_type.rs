//! Names the stabiliser of a position by the isometries of the cube that it consists of.

use super::model::Space;
use crate::cube::name_symmetry_type;

impl Space {
    /// Names the type of `stabiliser`, a subgroup given by indices into [`Self::symmetries`].
    ///
    /// If each symmetry is one isometry of a cube, that is its conjugacy class among the 48, such as
    /// `C_2v_(a1)`. Otherwise it is the subgroup's order, as in `order_4`.
    pub fn name_symmetry_type(&self, stabiliser: &[usize]) -> String {
        let isometries = stabiliser.iter().map(|&index| self.find_isometry(index));
        match isometries.collect::<Option<Vec<_>>>() {
            Some(isometries) => name_symmetry_type(&isometries),
            None => format!("order_{}", stabiliser.len()),
        }
    }

    /// Returns the index of the cube's isometry that symmetry `symmetry_index` is, up to a rotation
    /// of a free frame.
    fn find_isometry(&self, symmetry_index: usize) -> Option<usize> {
        let mut symmetry = &self.symmetries[symmetry_index];
        if self.rotation_group.len() > 1 {
            // Rotations change no colour, and only one of the rotated copies fixes the goal.
            let goal = &self.goals[0];
            symmetry = self.symmetries.iter().find(|other| {
                other.colour_map == symmetry.colour_map && other.map_position(goal) == *goal
            })?;
        }
        let mut isometries = self.isometries.iter();
        let (index, _) =
            isometries.find(|(_, permutation)| *permutation == symmetry.sticker_permutation)?;
        Some(*index)
    }
}
