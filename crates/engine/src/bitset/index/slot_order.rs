//! A transversal of the symmetric group in closed form: the free slots of each row in their order.
//!
//! A Schreier tree gives the links arbitrary bit permutations. In slot order, a move that does not
//! reorder the free pieces leaves the bits in place, and the other moves share a few permutations.

use cubecensus_puzzle::Space;
use itertools::Itertools;

use crate::bitset::transversal_chain::TransversalChain;
use crate::symmetry::sym_coordinate::{ClassIndex, SymCoordinateTable};
use crate::symmetry::tables::SymmetryIndex;

/// The maximum number of slots, whose factorial is far within the range of `f64`.
const MAX_SLOTS: usize = 64;

/// Whether the group `chain` of `space` has every permutation of one orbit without orientations, so that
/// any order of a row's free slots is a transversal element.
pub fn has_slot_order(space: &Space, chain: &TransversalChain) -> bool {
    let goal_colours = space
        .goals()
        .iter()
        .map(|goal| goal.colours().iter().sorted().collect_vec());
    matches!(space.shape().orbits(), [orbit] if orbit.orientations == 1
        && (2..=MAX_SLOTS).contains(&orbit.pieces)
        && chain.order() > 0.9 * (1..=orbit.pieces).map(|factor| factor as f64).product::<f64>())
        && goal_colours.dedup().count() == 1
}

/// Orders the slots of each class of a row coordinate.
pub struct SlotOrder<'a> {
    classes: &'a SymCoordinateTable,
    /// The slots in reading order, which may start anywhere if `is_cyclic`.
    slots: Vec<usize>,
    is_cyclic: bool,
    /// For each symmetry and value of the coordinate, the rank of its image. Rare values come first.
    ranks: Vec<Vec<u8>>,
    /// For each rank, the number of slots of lower ranks.
    rank_starts: Vec<u8>,
    /// The indices, among the slots sorted by rank, of those that are free.
    free_indices: Vec<usize>,
}

impl<'a> SlotOrder<'a> {
    /// Returns the order for `classes`, a coordinate of `space` for which [`has_slot_order`] holds.
    pub fn new(space: &Space, classes: &'a SymCoordinateTable) -> Self {
        let slot_count = space.shape().slot_count();
        let projection = classes.projection();
        let colours = projection.representative_colours(0);
        let goal_colours = space.goals()[0].colours().iter();
        let slot_counts = goal_colours.counts_by(|&colour| projection.project_colour(colour));
        let block_sizes = space
            .colour_range(0)
            .counts_by(|colour| projection.project_colour(colour));
        let values = slot_counts
            .keys()
            .copied()
            .sorted_by_key(|value| (slot_counts[value], *value));
        let values = values.collect_vec();
        let mut rank_starts = Vec::new();
        let mut free_indices = Vec::new();
        let mut start = 0;
        for value in &values {
            rank_starts.push(start as u8);
            if block_sizes[value] > 1 {
                free_indices.extend(start..start + slot_counts[value]);
            }
            start += slot_counts[value];
        }
        let rank_images = |colour_map: &[u32]| {
            let rank_image = |&colour: &u32| {
                let image = projection.project_colour(colour_map[colour as usize]);
                values.iter().position(|&value| value == image).unwrap_or(0) as u8
            };
            colours.iter().map(rank_image).collect()
        };
        let symmetries = classes.symmetry_tables().symmetries().iter();

        // Where most moves are cyclic shifts, an order that starts at a piece makes them all trivial.
        let cycles = space
            .generators()
            .iter()
            .flat_map(|generator| generator.permutation.cycles());
        let mut shifts = cycles
            .filter(|cycle| cycle.len() == slot_count)
            .collect_vec();
        let is_cyclic = !shifts.is_empty() && 2 * shifts.len() >= space.generators().len();
        Self {
            classes,
            slots: match is_cyclic {
                true => shifts.swap_remove(0),
                false => (0..slot_count).collect(),
            },
            is_cyclic,
            ranks: symmetries
                .map(|symmetry| rank_images(&symmetry.colour_map))
                .collect(),
            rank_starts,
            free_indices,
        }
    }

    /// Writes the free slots of `class` to `free_slots`, in the order that they have in its preferred
    /// image, and returns the symmetry that gives that image.
    ///
    /// The preferred image has its rarest pieces earliest, which few moves change.
    pub fn order_free_slots(&self, class: ClassIndex, free_slots: &mut [u16]) -> SymmetryIndex {
        let slot_count = self.slots.len();
        let state = self.classes.representative(class);
        let symmetries = self.classes.symmetry_tables().symmetries();
        let mut best_offsets = [u8::MAX; MAX_SLOTS];
        let mut best_reading = (0, 0);
        let mut ranks = [0; MAX_SLOTS];
        let mut offsets = [0; MAX_SLOTS];
        let mut next_indices = [0; MAX_SLOTS];
        for (symmetry_index, symmetry) in symmetries.iter().enumerate() {
            for (rank, &slot) in ranks.iter_mut().zip(&self.slots) {
                let source = symmetry.sticker_permutation.source(slot);
                let value = self.classes.projection().value_at(state, source);
                *rank = self.ranks[symmetry_index][usize::from(value)];
            }
            let ranks = &ranks[..slot_count];
            let is_start = |&start: &usize| {
                if self.is_cyclic {
                    ranks[start] == 0
                } else {
                    start == 0
                }
            };
            for start in (0..slot_count).filter(is_start) {
                // A counting sort of the offsets from `start`, by rank.
                next_indices[..self.rank_starts.len()].copy_from_slice(&self.rank_starts);
                for (&rank, offset) in ranks[start..].iter().chain(&ranks[..start]).zip(0..) {
                    offsets[usize::from(next_indices[usize::from(rank)])] = offset;
                    next_indices[usize::from(rank)] += 1;
                }
                if offsets < best_offsets {
                    (best_offsets, best_reading) = (offsets, (symmetry_index, start));
                }
            }
        }
        let (symmetry_index, start) = best_reading;
        for (free_slot, &index) in free_slots.iter_mut().zip(&self.free_indices) {
            let slot = self.slots[(start + usize::from(best_offsets[index])) % slot_count];
            *free_slot = symmetries[symmetry_index].sticker_permutation.source(slot) as u16;
        }
        symmetry_index as SymmetryIndex
    }
}
