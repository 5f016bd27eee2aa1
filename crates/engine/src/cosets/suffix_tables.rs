//! The read-only tables for suffix enumeration: the move-pruning automaton, with a pruning mask for
//! each state and symmetry, and the generators restricted to the in-coset coordinate.

use cubecensus_puzzle::Generator;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::error::Error;
use crate::frontier::FrontierTable;
use crate::kernels::{LastMoveMask, StickerPermutation};
use crate::move_pruning::{AutomatonLimits, AutomatonState, CanonicalSequenceAutomaton};
use crate::observer::Observer;
use crate::symmetry::tables::SymmetryIndex;

/// The factor by which the workers' copies of the states' multipliers count against the memory for
/// construction, since they outlive it and compete with the table's levels.
const RETAINED_MEMORY_WEIGHT: usize = 4;

/// The data of one generator.
pub(super) struct GeneratorData {
    pub cost: u32,
    pub inverse_move: usize,
    pub permutation: StickerPermutation,
    /// For each key field, the in-coset sticker that the inverse moves there.
    pub inverse_sources: Vec<u32>,
}

/// The tables that all threads share.
pub(super) struct SuffixTables {
    pub automaton: CanonicalSequenceAutomaton,
    pub generators: Vec<GeneratorData>,
    /// The cost of every generator, if all are equal.
    pub uniform_cost: Option<u32>,
    /// For each automaton state and key field, the source sticker under the state's word.
    pub state_sources: Vec<u16>,
    /// For each automaton state, the offset in `pruning_masks` of its mask under the identity.
    mask_offsets: Vec<u32>,
    pruning_masks: Vec<LastMoveMask>,
}

impl SuffixTables {
    /// Builds the tables for suffixes of up to `max_suffix_length` letters that end in `table`, in a
    /// count of `expected_seconds` on the current thread pool. Fails if `observer` cancels.
    pub fn new(
        table: &FrontierTable<'_>,
        max_suffix_length: u32,
        expected_seconds: f64,
        observer: &dyn Observer,
    ) -> Result<Self, Error> {
        let layout = table.layout();
        let field_count = layout.first_stickers().len();
        let copy_count = rayon::current_num_threads() + 1;
        let limits = AutomatonLimits {
            max_word_length: max_suffix_length,
            expected_seconds,
            memory_limit_bytes: table.free_bytes(),
            extra_bytes_per_state: RETAINED_MEMORY_WEIGHT
                * copy_count
                * field_count
                * size_of::<u16>(),
        };
        let automaton = CanonicalSequenceAutomaton::new(table.space(), limits, observer)?;

        let generators = list_generator_data(table);
        let mut state_sources = Vec::with_capacity(automaton.state_count() * field_count);
        state_sources.extend(
            layout
                .first_stickers()
                .iter()
                .map(|&sticker| sticker as u16),
        );
        for (parent, letter) in automaton.iter_parents() {
            let permutation = &generators[letter as usize].permutation;
            for field_index in 0..field_count {
                let sticker = state_sources[parent as usize * field_count + field_index];
                state_sources.push(permutation[usize::from(sticker)] as u16);
            }
        }

        let mut pruning_masks = Vec::new();
        let mut offset_by_mask = FxHashMap::default();
        let intern_masks = |state| {
            let redundant_letters = automaton.redundant_letters(state);
            let mask = layout
                .mask_groups()
                .build_pruning_mask(|letter| redundant_letters[letter]);
            *offset_by_mask.entry(mask).or_insert_with(|| {
                let offset = pruning_masks.len() as u32;
                pruning_masks.extend(table.conjugate_masks(mask));
                offset
            })
        };
        let mask_offsets = (0..automaton.state_count() as AutomatonState)
            .map(intern_masks)
            .collect();
        Ok(Self {
            uniform_cost: generators
                .iter()
                .map(|generator| generator.cost)
                .all_equal_value()
                .ok(),
            automaton,
            generators,
            state_sources,
            mask_offsets,
            pruning_masks,
        })
    }

    /// Returns the memory in use.
    pub fn memory_bytes(&self) -> usize {
        let permutations = self
            .generators
            .iter()
            .flat_map(|generator| [&generator.permutation[..], &generator.inverse_sources]);
        self.automaton.memory_bytes()
            + permutations.map(size_of_val).sum::<usize>()
            + size_of_val::<[u16]>(&self.state_sources)
            + size_of_val::<[LastMoveMask]>(&self.pruning_masks)
    }

    /// Returns the mask of the last moves that make an entry redundant before the suffix of `state`,
    /// as they appear in the entry's image under `symmetry`.
    #[inline]
    pub fn pruning_mask(&self, state: AutomatonState, symmetry: SymmetryIndex) -> LastMoveMask {
        self.pruning_masks[self.mask_offsets[state as usize] as usize + usize::from(symmetry)]
    }
}

/// Returns the data of each generator of the space of `table`.
fn list_generator_data(table: &FrontierTable<'_>) -> Vec<GeneratorData> {
    let layout = table.layout();
    let describe_generator = |(index, generator): (usize, &Generator)| GeneratorData {
        cost: generator.cost,
        inverse_move: table.symmetry_tables().inverse_move(index),
        permutation: layout.restrict_permutation(&generator.permutation),
        inverse_sources: layout.list_field_sources(&generator.permutation.inverse()),
    };
    let generators = table.space().generators().iter().enumerate();
    generators.map(describe_generator).collect()
}
