//! A transversal of the classes of the row coordinate, from a breadth-first Schreier forest.
//!
//! A class's *transversal element* is a product of moves and symmetries that takes its root's
//! representative to its own. Its inverse maps the class's row onto the root's row.

use bitvec::prelude::*;
use cubecensus_puzzle::Space;
use cubecensus_simd::prefetch;
use rayon::prelude::*;

use super::slot_order::SlotOrder;
use crate::bitset::backing_array::BackingArray;
use crate::error::Error;
use crate::observer::Observer;
use crate::symmetry::sym_coordinate::{ClassIndex, SymCoordinateTable};
use crate::symmetry::tables::SymmetryIndex;
use crate::system::memory_budget::{MemoryBudget, Reservation};

/// The number of classes that are expanded between two checks for cancellation.
const CANCELLATION_INTERVAL: usize = 4096;

/// The first class of a connected component. Only goals in different orbits give several.
pub struct Root {
    /// The stickers whose colours the root's representative leaves undetermined: the first sticker of
    /// each such slot, and then the other stickers of those slots.
    pub free_stickers: Vec<u16>,
    /// The number of those slots.
    pub free_slot_count: usize,
}

/// The transversal element of one class.
#[derive(Clone, Copy)]
pub struct TransversalElement<'a> {
    /// The product of its symmetries.
    pub symmetry: SymmetryIndex,
    /// The image of each of the root's free stickers, followed by padding.
    pub sticker_images: &'a [u16],
}

/// The transversal element of every class.
pub struct Transversal {
    roots: Vec<Root>,
    root_indices: Vec<u16>,
    /// For each class, a [`TransversalElement`] in `stride` items.
    records: BackingArray<u16>,
    stride: usize,
    _reservation: Reservation,
}

impl Transversal {
    /// Builds the transversal of `classes`, a coordinate of `space`, in memory from `budget`.
    ///
    /// # Errors
    ///
    /// The memory is not available, or `observer` cancels the run.
    pub fn new(
        space: &Space,
        classes: &SymCoordinateTable,
        budget: &MemoryBudget,
        observer: &dyn Observer,
    ) -> Result<Self, Error> {
        let tables = classes.symmetry_tables();
        let class_count = classes.class_count();
        let goal_classes = classes.classes_at_depth(0);
        let count_free_stickers = |class| Root::new(space, classes, class).free_stickers.len();
        let stride = 1 + goal_classes
            .clone()
            .map(count_free_stickers)
            .max()
            .unwrap_or(0);
        let reservation = budget.reserve((class_count * size_of::<u16>()) as u64)?;
        let _queue_reservation = budget.reserve((class_count * size_of::<ClassIndex>()) as u64)?;
        let mut record_array = BackingArray::allocate(class_count * stride, budget, observer)?;
        let records: &mut [u16] = &mut record_array;
        let mut roots = Vec::new();
        let mut root_indices = vec![0; class_count];
        let mut visited = bitvec![0; class_count];
        let mut queue = Vec::with_capacity(class_count);
        let mut queue_head = 0;
        for root_class in goal_classes {
            if visited.replace(root_class as usize, true) {
                continue;
            }
            let root = Root::new(space, classes, root_class);
            let free_count = root.free_stickers.len();
            records[root_class as usize * stride + 1..][..free_count]
                .copy_from_slice(&root.free_stickers);
            root_indices[root_class as usize] = roots.len() as u16;
            queue.push(root_class);
            while queue_head < queue.len() && queue.len() < class_count {
                if queue_head % CANCELLATION_INTERVAL == 0 {
                    observer.check_cancelled()?;
                }
                let parent = queue[queue_head] as usize * stride;
                for move_index in 0..tables.moves().len() {
                    let edge = classes.edge(queue[queue_head], move_index);
                    if visited[edge.class as usize] {
                        continue;
                    }
                    visited.set(edge.class as usize, true);
                    root_indices[edge.class as usize] = roots.len() as u16;
                    queue.push(edge.class);
                    // The sources of an inverse are the destinations of the permutation.
                    let move_images = tables.moves()[tables.inverse_move(move_index)].sources();
                    let inverse_symmetry =
                        &tables.symmetries()[usize::from(tables.inverse(edge.symmetry))];
                    let symmetry_images = inverse_symmetry.sticker_permutation.sources();
                    let child = edge.class as usize * stride;
                    records[child] = tables.then(records[parent], edge.symmetry);
                    for offset in 1..=free_count {
                        let sticker = move_images[usize::from(records[parent + offset])];
                        records[child + offset] = symmetry_images[sticker as usize] as u16;
                    }
                }
                queue_head += 1;
            }
            roots.push(root);
        }
        Ok(Self {
            roots,
            root_indices,
            records: record_array,
            stride,
            _reservation: reservation,
        })
    }

    /// Builds the transversal of `classes`, a coordinate of `space`, in [`SlotOrder`], in memory from
    /// `budget`.
    ///
    /// # Errors
    ///
    /// The memory is not available, or `observer` cancels the run.
    pub fn in_slot_order(
        space: &Space,
        classes: &SymCoordinateTable,
        budget: &MemoryBudget,
        observer: &dyn Observer,
    ) -> Result<Self, Error> {
        let tables = classes.symmetry_tables();
        let class_count = classes.class_count();
        let order = SlotOrder::new(space, classes);
        let mut root = Root::new(space, classes, 0);
        let root_symmetry = order.order_free_slots(0, &mut root.free_stickers);
        let stride = 1 + root.free_stickers.len();
        let reservation = budget.reserve((class_count * size_of::<u16>()) as u64)?;
        let mut records = BackingArray::allocate(class_count * stride, budget, observer)?;
        let chunks = records
            .par_chunks_mut(CANCELLATION_INTERVAL * stride)
            .enumerate();
        chunks.try_for_each(|(chunk_index, chunk)| {
            let first_class = (chunk_index * CANCELLATION_INTERVAL) as ClassIndex;
            for (record, class) in chunk.chunks_exact_mut(stride).zip(first_class..) {
                let symmetry = order.order_free_slots(class, &mut record[1..]);
                record[0] = tables.then(root_symmetry, tables.inverse(symmetry));
            }
            observer.check_cancelled()
        })?;
        Ok(Self {
            roots: vec![root],
            root_indices: vec![0; class_count],
            records,
            stride,
            _reservation: reservation,
        })
    }

    /// The root of each component.
    pub fn roots(&self) -> &[Root] {
        &self.roots
    }

    /// Returns the index of the root of `class`.
    #[inline]
    pub fn root_index(&self, class: ClassIndex) -> usize {
        self.root_indices[class as usize].into()
    }

    /// Returns the transversal element of `class`.
    #[inline]
    pub fn element(&self, class: ClassIndex) -> TransversalElement<'_> {
        let record = &self.records[class as usize * self.stride..][..self.stride];
        TransversalElement {
            symmetry: record[0],
            sticker_images: &record[1..],
        }
    }

    /// Prefetches the transversal element of `class`.
    #[inline]
    pub fn prefetch_element(&self, class: ClassIndex) {
        let start = class as usize * self.stride;
        prefetch(&self.records, start);
        prefetch(&self.records, start + self.stride / 2);
    }
}

impl Root {
    /// Finds the free stickers of `class` in `classes`, a coordinate of `space`.
    fn new(space: &Space, classes: &SymCoordinateTable, class: ClassIndex) -> Self {
        let shape = space.shape();
        let projection = classes.projection();
        let is_free = |&slot: &usize| {
            let value = projection.value_at(classes.representative(class), slot);
            let colours = space.colour_range(shape.orbit_of(slot));
            let mut matching = colours.filter(|&colour| projection.project_colour(colour) == value);
            matching.nth(1).is_some()
        };
        let slots: Vec<_> = (0..shape.slot_count()).filter(is_free).collect();
        let first_stickers = slots.iter().map(|&slot| shape.stickers(slot).start);
        let other_stickers = slots.iter().flat_map(|&slot| shape.stickers(slot).skip(1));
        Self {
            free_stickers: first_stickers
                .chain(other_stickers)
                .map(|sticker| sticker as u16)
                .collect(),
            free_slot_count: slots.len(),
        }
    }
}
