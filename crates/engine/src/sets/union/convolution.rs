//! Counts all arrangements of the *private* pieces, which only one component distinguishes, by
//! subset convolution.
//!
//! Once the other pieces are placed, a component's depth depends only on its private pieces, and
//! components interact only by competing for slots. So the arrangements in which every component
//! has at least some depth are a sum of products, over disjoint sets of slots.

use std::ops::Range;

use cubecensus_puzzle::{Permutation, Space};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::pieces::find_relevant_slots;
use super::tables::UnionTable;
use super::variants::Variants;
use crate::sets::component_codecs::ComponentView;

/// The maximum size of the variants of all components.
const MAX_VARIANT_BYTES: u64 = 64 << 20;
/// The maximum number of pairs of slot sets in one step.
const MAX_PAIR_COUNT: usize = 1 << 20;
/// The time of one term, for all depths.
const TERM_SECONDS: f64 = 15e-9;

/// A set of free slots, with a bit for each.
type SlotSet = u64;

/// The slots of the first goal, by the number of components that distinguish their pieces.
pub struct PieceRoles {
    /// Those of several components.
    pub shared_slots: Vec<usize>,
    /// For each component, those of no other.
    private_slots: Vec<Vec<usize>>,
    /// The slots that are not shared, in the orbits that have private pieces.
    free_slots: Vec<usize>,
}

impl PieceRoles {
    /// Classifies the pieces of `space`.
    pub fn new(space: &Space) -> Self {
        let mut private_slots = (space.goal_components().chunks(1))
            .map(|component| find_relevant_slots(space, component))
            .collect_vec();
        let shared_slots = private_slots.iter().flatten().copied().duplicates();
        let shared_slots = shared_slots.sorted().collect_vec();
        for slots in &mut private_slots {
            slots.retain(|slot| shared_slots.binary_search(slot).is_err());
        }
        let shape = space.shape();
        let orbits = private_slots.iter().flatten().map(|&s| shape.orbit_of(s));
        let free_slots = (orbits.unique().flat_map(|orbit| shape.slots(orbit)))
            .filter(|slot| shared_slots.binary_search(slot).is_err())
            .collect();
        Self {
            shared_slots,
            private_slots,
            free_slots,
        }
    }

    /// Returns the shared and the private slots, in ascending order.
    pub fn list_relevant_slots(&self) -> Vec<usize> {
        let slots = self
            .private_slots
            .iter()
            .flatten()
            .chain(&self.shared_slots);
        slots.copied().sorted().collect()
    }

    /// Returns the number of ways to place and twist the pieces of `slots` of `space` in distinct
    /// free slots, if it fits 64 bits.
    fn count_arrangements(&self, space: &Space, slots: &[usize]) -> Option<u64> {
        let shape = space.shape();
        (slots.iter().enumerate()).try_fold(1u64, |product, (index, &slot)| {
            let is_in_orbit = |&&other: &&usize| shape.orbit_of(other) == shape.orbit_of(slot);
            let slot_count = self.free_slots.iter().filter(is_in_orbit).count()
                - slots[..index].iter().filter(is_in_orbit).count();
            product.checked_mul((slot_count * shape.stickers(slot).len()) as u64)
        })
    }

    /// Returns the free slots of `space` that are in the orbit of one of `slots`.
    fn find_reachable_slots(&self, space: &Space, slots: &[usize]) -> SlotSet {
        let shape = space.shape();
        let is_reachable = |&free_slot: &usize| {
            (slots.iter()).any(|&slot| shape.orbit_of(slot) == shape.orbit_of(free_slot))
        };
        let indices = self.free_slots.iter().positions(is_reachable);
        indices.map(|index| 1 << index).sum()
    }

    /// Returns the variants of `space` for `view`, which is that of component `component_index`,
    /// and the slots that the private pieces of each occupy.
    fn list_variants(
        &self,
        space: &Space,
        component_index: usize,
        view: &ComponentView,
    ) -> (Variants, Vec<SlotSet>) {
        let (shape, goal) = (space.shape(), space.goals()[0].colours());
        let private_slots = &self.private_slots[component_index];
        // Each free slot starts with a piece of its orbit that the component ignores, if any.
        let mut background = goal.to_vec();
        for &slot in private_slots {
            let is_ignored = |other: &&usize| {
                shape.orbit_of(**other) == shape.orbit_of(slot) && !private_slots.contains(other)
            };
            if let Some(&ignored_slot) = self.free_slots.iter().find(is_ignored) {
                background[shape.stickers(slot)]
                    .copy_from_slice(&goal[shape.stickers(ignored_slot)]);
            }
        }
        let mut variants = Variants::new(view, shape.sticker_count());
        let mut slot_sets = Vec::new();
        let mut stack = vec![(&private_slots[..], 0, background)];
        while let Some((remaining_slots, occupied, colours)) = stack.pop() {
            let Some((&slot, later_slots)) = remaining_slots.split_first() else {
                variants.push(view, &colours);
                slot_sets.push(occupied);
                continue;
            };
            let available = self.find_reachable_slots(space, &[slot]) & !occupied;
            let indices = (0..self.free_slots.len()).filter(|index| available >> index & 1 == 1);
            for (index, twist) in indices.cartesian_product(0..shape.stickers(slot).len()) {
                let mut colours = colours.clone();
                let piece = &mut colours[shape.stickers(self.free_slots[index])];
                piece.copy_from_slice(&goal[shape.stickers(slot)]);
                piece.rotate_left(twist);
                stack.push((later_slots, occupied | 1 << index, colours));
            }
        }
        (variants, slot_sets)
    }
}

/// The step that adds the private pieces of one component.
///
/// A *row* of the scratch buffer belongs to one set of slots. For each depth, it has the number of
/// arrangements on those slots that have at least that depth.
struct Step {
    variants: Variants,
    /// The rows of this component alone, and the row of each variant.
    factor_rows: Range<usize>,
    variant_rows: Vec<u32>,
    /// Each product, as a row of the earlier components, a factor row, and the row of their union.
    terms: Vec<[u32; 3]>,
}

/// The subset convolution of all components.
pub struct Convolution {
    /// The number of arrangements of all private pieces.
    pub arrangement_count: u64,
    steps: Vec<Step>,
    /// The first row is that of no component, and the last that of all.
    row_count: usize,
}

impl Convolution {
    /// Tabulates the convolution of `space`, whose components have `views` and whose pieces have
    /// `roles`. Returns `None` if there is no private piece, or a table would be too large.
    pub fn new(space: &Space, views: &[ComponentView], roles: &PieceRoles) -> Option<Self> {
        let arrangement_count = roles.count_arrangements(space, &roles.private_slots.concat())?;
        let variant_count = (roles.private_slots.iter())
            .map(|slots| roles.count_arrangements(space, slots))
            .fold_options(0, u64::saturating_add)?;
        if !(1..=SlotSet::BITS as usize).contains(&roles.free_slots.len())
            || variant_count > MAX_VARIANT_BYTES / space.shape().sticker_count() as u64
        {
            return None;
        }
        let mut rows = RowAllocator { row_count: 1 };
        let mut earlier_rows = FxHashMap::from_iter([(0, 0)]);
        let mut steps = Vec::new();
        for (index, view) in views.iter().enumerate() {
            let (variants, slot_sets) = roles.list_variants(space, index, view);
            let first_factor_row = rows.row_count;
            let mut factor_rows = FxHashMap::default();
            let variant_rows = (slot_sets.into_iter())
                .map(|slots| rows.intern_slots(&mut factor_rows, slots))
                .collect();
            if earlier_rows.len() * factor_rows.len() > MAX_PAIR_COUNT {
                return None;
            }
            // Sets that differ only in slots that no later piece can take share a row.
            let later_slots = roles.private_slots[index + 1..].concat();
            let contested = roles.find_reachable_slots(space, &later_slots);
            let mut union_rows = FxHashMap::default();
            let terms = (earlier_rows.iter().cartesian_product(&factor_rows))
                .filter(|((earlier, _), (own, _))| *earlier & *own == 0)
                .map(|((earlier, &earlier_row), (own, &factor_row))| {
                    let union_row = rows.intern_slots(&mut union_rows, (earlier | own) & contested);
                    [earlier_row, factor_row, union_row]
                })
                .collect();
            steps.push(Step {
                variants,
                factor_rows: first_factor_row..first_factor_row + factor_rows.len(),
                variant_rows,
                terms,
            });
            earlier_rows = union_rows;
        }
        Some(Self {
            arrangement_count,
            steps,
            row_count: rows.row_count,
        })
    }

    /// Returns the approximate memory of the tables.
    pub fn memory_bytes(&self) -> usize {
        let count_bytes = |step: &Step| {
            step.variants.memory_bytes()
                + size_of_val(&step.variant_rows[..])
                + size_of_val(&step.terms[..])
        };
        self.steps.iter().map(count_bytes).sum()
    }

    /// Returns an estimate of the time of [`Self::count_by_depth`].
    pub fn estimate_seconds(&self) -> f64 {
        (self.steps.iter())
            .map(|step| step.variants.estimate_seconds() + step.terms.len() as f64 * TERM_SECONDS)
            .sum()
    }

    /// Writes to `counts` the number of arrangements at each depth of `tables`, after
    /// `permutation`. Overwrites `scratch`.
    ///
    /// No sum overflows, since none exceeds `arrangement_count`.
    pub fn count_by_depth(
        &self,
        tables: &[UnionTable<'_>],
        permutation: &Permutation,
        scratch: &mut Vec<u64>,
        counts: &mut [u64],
    ) {
        // The last element of a row is for the depths beyond the tables.
        let row_len = counts.len() + 1;
        scratch.clear();
        scratch.resize(self.row_count * row_len, 0);
        scratch[..row_len].fill(1);
        for step in &self.steps {
            let depths = step.variants.look_up_depths(tables, permutation);
            for (depth, &row) in depths.zip(&step.variant_rows) {
                scratch[row as usize * row_len + depth.map_or(counts.len(), |d| d as usize)] += 1;
            }
            let (inputs, outputs) = scratch.split_at_mut(step.factor_rows.end * row_len);
            for row in inputs[step.factor_rows.start * row_len..].chunks_exact_mut(row_len) {
                (1..row_len)
                    .rev()
                    .for_each(|depth| row[depth - 1] += row[depth]);
            }
            for &[earlier_row, factor_row, union_row] in &step.terms {
                let get_row = |row: u32| &inputs[row as usize * row_len..][..row_len];
                let output = &mut outputs[(union_row as usize - step.factor_rows.end) * row_len..];
                let factors = get_row(earlier_row).iter().zip(get_row(factor_row));
                for (sum, (earlier_count, own_count)) in output.iter_mut().zip(factors) {
                    *sum += earlier_count * own_count;
                }
            }
        }
        let totals = &scratch[(self.row_count - 1) * row_len..];
        for (count, [at_least, beyond]) in counts.iter_mut().zip(totals.array_windows()) {
            *count = at_least - beyond;
        }
    }
}

/// Numbers the rows of the scratch buffer consecutively.
struct RowAllocator {
    row_count: usize,
}

impl RowAllocator {
    /// Returns the row of `slots` in `rows`, which gains a new one if necessary.
    fn intern_slots(&mut self, rows: &mut FxHashMap<SlotSet, u32>, slots: SlotSet) -> u32 {
        *rows.entry(slots).or_insert_with(|| {
            self.row_count += 1;
            self.row_count as u32 - 1
        })
    }
}
