//! Per-generator tables for applying a generator to a whole bucket.

use cubecensus_puzzle::Space;

use crate::kernels::{KeyLayout, LastMoveMask};
use crate::move_pruning::MovePairTable;
use crate::symmetry::tables::SymmetryTables;

/// The data of one generator.
pub(super) struct MoveData {
    pub cost: u32,
    /// For each key field, the in-coset sticker that the generator moves there.
    pub field_sources: Vec<u32>,
    /// For each symmetry of the stored parent, the last moves that make the generator redundant.
    pub pruning_masks: Vec<LastMoveMask>,
}

/// Tabulates every generator of `space` for keys in `layout`, under `symmetries`.
pub(super) fn tabulate_moves(
    space: &Space,
    symmetries: &SymmetryTables,
    layout: &KeyLayout,
) -> Vec<MoveData> {
    let generators = space.generators();
    let pairs = MovePairTable::new(space);
    let mask_groups = layout.mask_groups();
    let mut moves = Vec::new();
    for (generator_index, generator) in generators.iter().enumerate() {
        let pruning_mask = mask_groups
            .build_pruning_mask(|last_move| pairs.has_cheaper_word(last_move, generator_index));
        moves.push(MoveData {
            cost: generator.cost,
            field_sources: layout.list_field_sources(&generator.permutation),
            pruning_masks: mask_groups
                .conjugate_mask(symmetries, pruning_mask)
                .collect(),
        });
    }
    moves
}

/// Returns how many levels before a new one can hold a duplicate of its candidates in `space`.
///
/// That is the maximum cost of a generator plus the cost of inverting it: by its inverse in
/// `symmetries` if that is a generator, otherwise by its powers. `u32::MAX` means all levels.
pub(super) fn compute_duplicate_lookback(space: &Space, symmetries: &SymmetryTables) -> u32 {
    let generators = space.generators();
    let cycle_costs = generators.iter().enumerate().map(|(index, generator)| {
        match generators.get(symmetries.inverse_move(index)) {
            Some(inverse) => generator.cost.saturating_add(inverse.cost),
            // A power may lead through an illegal position.
            None if !space.constraints().is_empty() => u32::MAX,
            None => {
                u32::try_from(generator.permutation.order() * generator.cost).unwrap_or(u32::MAX)
            }
        }
    });
    cycle_costs.max().unwrap_or(0)
}
