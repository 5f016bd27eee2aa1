//! The cost of the `cosets` engine with ranked keys.

use super::coefficients::{
    BIPARTITE_REGENERATION_FRACTION, BITMAP_COPY_NS_PER_BYTE, BUCKET_MISS_NS, CLASSES_PER_THREAD,
    DECODED_KEY_NS, FORK_JOIN_NS, PAGE_FAULT_NS_PER_BYTE, PARALLEL_COSET_EFFICIENCY, RANKED_COSET,
    RANKED_ENTRY_NS, RANKED_KEY_NS, RANKED_SUFFIX_NS, REPACKED_ENTRY_NS, SELF_INVERSE_CLASS_FACTOR,
    TABLE_SIZE_MARGIN,
};
use super::cosets::CosetCostModel;
use super::estimate::{CostEstimate, Machine, iter_depth_intervals};
use crate::cosets::{
    RANKED_ENTRY_BYTES, RANKED_EXTENT_BYTES, compute_min_ranked_bytes, estimate_pass_count,
};
use crate::growth::GrowthModel;

/// The memory that the keys of the larger cosets take, as a multiple of the mean.
const PREFERRED_COSET_FACTOR: f64 = 2.0;

impl CosetCostModel {
    /// Returns the cost on `machine` of counting positions with `growth` up to `depth`, from a
    /// ranked table up to `table_depth`; or `None` if the cosets have no perfect index.
    pub fn estimate_ranked_cost(
        &self,
        growth: &GrowthModel,
        table_depth: u32,
        depth: u32,
        machine: Machine,
    ) -> Option<CostEstimate> {
        let index = self.ranked_index.as_ref().filter(|_| table_depth < depth)?;
        let mut cost = CostEstimate::default();
        let unranked_bytes = self.add_table(&mut cost, growth, table_depth, depth, machine);
        let entry_count =
            growth.ball_size(table_depth) * self.estimate_keys_per_position(table_depth, 1.0);
        let count_buckets = |(level, row_count): (u32, u32)| {
            f64::from(row_count) * self.count_classes(self.table_growth.ball_size(level))
        };
        let bucket_count: f64 = iter_depth_intervals(0..=table_depth)
            .map(count_buckets)
            .sum();
        let ranked_bytes =
            entry_count * RANKED_ENTRY_BYTES as f64 + bucket_count * RANKED_EXTENT_BYTES as f64;
        let mut repacking_ns = (entry_count + bucket_count) * REPACKED_ENTRY_NS
            + ranked_bytes * PAGE_FAULT_NS_PER_BYTE;

        let table_bytes =
            unranked_bytes + ranked_bytes - self.estimate_level(growth, table_depth).1;
        let thread_count = machine.thread_count as f64;
        let min_buffer_bytes = compute_min_ranked_bytes(index) as f64;
        let free_bytes = (machine.memory_bytes - table_bytes).max(min_buffer_bytes);
        let regenerated = if self.is_bipartite {
            BIPARTITE_REGENERATION_FRACTION
        } else {
            1.0
        };
        let (mut generation_ns, mut key_count, mut buffer_bytes) = (0.0, 0.0, 0.0);
        for (level, row_count) in iter_depth_intervals(table_depth + 1..=depth) {
            let suffix_count = growth.word_count(level - table_depth);
            let coset_count = self.count_cosets(level).max(1.0);
            let miss_fraction = (-suffix_count / self.count_cosets(table_depth)).exp();
            let suffix_ns = RANKED_SUFFIX_NS + miss_fraction * BUCKET_MISS_NS;
            // Symmetric cosets are not reduced.
            let keys_per_position = self.estimate_keys_per_position(level, self.inversion_order);
            generation_ns = generation_ns * regenerated
                + self.price_enumeration(growth, table_depth, level)
                + self.count_cosets(table_depth) * suffix_count * suffix_ns
                + growth.level_size(table_depth)
                    * suffix_count
                    * keys_per_position
                    * RANKED_ENTRY_NS;
            key_count = key_count * regenerated
                + self.count_products(growth, table_depth, level) * keys_per_position;

            let (pass_count, copy_count) =
                estimate_pass_count(index, key_count / coset_count, free_bytes);
            let bitmap_bytes = (index.bitmap_bytes() << index.flip_bit_count()) as f64;
            let coset_ns = RANKED_COSET.evaluate(f64::from(1 << index.min_partition_bits()))
                + copy_count * bitmap_bytes * BITMAP_COPY_NS_PER_BYTE;
            let decoded_fraction = if self.counts_classes {
                (SELF_INVERSE_CLASS_FACTOR / coset_count.sqrt()).min(1.0)
            } else {
                0.0
            };
            let coset_bytes =
                PREFERRED_COSET_FACTOR * size_of::<u32>() as f64 * key_count / coset_count;
            buffer_bytes = (coset_bytes + thread_count * min_buffer_bytes).min(free_bytes);
            let level_ns = pass_count * generation_ns
                + key_count * (RANKED_KEY_NS + decoded_fraction * DECODED_KEY_NS)
                + coset_count * coset_ns
                + std::mem::take(&mut repacking_ns)
                + buffer_bytes * PAGE_FAULT_NS_PER_BYTE;
            let partition_count = f64::from(1 << index.flip_bit_count());
            let max_thread_count = (coset_count / CLASSES_PER_THREAD)
                .max(partition_count.min(PARALLEL_COSET_EFFICIENCY * thread_count));
            cost.add_phase(machine, row_count, FORK_JOIN_NS, level_ns, max_thread_count);
        }
        // While the table is repacked, both of its forms are in memory.
        cost.min_bytes = (unranked_bytes + ranked_bytes) * TABLE_SIZE_MARGIN + min_buffer_bytes;
        cost.preferred_bytes = (table_bytes + buffer_bytes).max(unranked_bytes + ranked_bytes);
        cost.work_unit_count = self.count_cosets(depth).max(1.0);
        Some(cost)
    }
}
