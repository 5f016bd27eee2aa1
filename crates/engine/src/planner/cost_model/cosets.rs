//! The cost of the `levels` and `cosets` engines for one coset coordinate.
//!
//! The numbers of classes, buckets, suffixes and keys follow from two growth models: that of the
//! positions, and that of the coordinate's states.

use cubecensus_puzzle::{Generator, Space};

use super::coefficients::{
    AUTOMATON_WORD, BIPARTITE_REGENERATION_FRACTION, BUCKET, BUCKETS_PER_SUFFIX, CANDIDATE_NS,
    CANDIDATE_NS_PER_BYTE, CANONICALISATION_NS_PER_BYTE, CLASSES_PER_THREAD, CONTINUED_STEP_NS,
    COORDINATE_EDGE, DUPLICATE_NS, ENTRY_SCAN_NS, FIXED_POINT_TEST_FACTOR, FIXED_POINT_TEST_NS,
    FORK_JOIN_NS, KEY_NS, MAX_BUCKET_FACTOR, MAX_REQUIRED_BUFFER_BYTES, MAXIMA_INTERSECTION_COUNT,
    PAGE_FAULT_NS_PER_BYTE, PARALLEL_COSET_EFFICIENCY, PARTITION_LEVELS, PRODUCT_NS_PER_BYTE,
    PRUNED_STEP_NS, PartitionLevel, SINGLE_PASS_MEMORY_FACTOR, STATISTICS_KEY_NS,
    SYMMETRIC_CLASS_FACTOR, SYMMETRIC_COSET_BIAS, SYMMETRIC_DUPLICATE_FACTOR, TABLE_SIZE_MARGIN,
    UNCACHED_CANDIDATE_FACTOR,
};
use super::estimate::{CostEstimate, Machine, iter_depth_intervals};
use crate::cosets::{
    INITIAL_BUFFER_BYTES, MAX_CACHED_KEYS, RankedIndex, bytes_per_cached_key,
    bytes_per_partitioned_key, compute_min_buffer_bytes,
};
use crate::frontier::{MAX_BUCKET_ENTRIES, bytes_per_candidate};
use crate::growth::GrowthModel;
use crate::kernels::{KeyCanonicaliser, KeyLayout, MoveMaskGroups};
use crate::move_pruning::DEFAULT_AUTOMATON_WORK;
use crate::planner::coordinates::bound_state_count;
use crate::planner::sampling::{list_unit_generators, sample_projection};
use crate::projection::Projection;
use crate::request::{Request, Statistics};
use crate::statistics::estimate_bytes_per_key;
use crate::symmetry::sym_coordinate::SymCoordinateTable;

/// The suffix enumeration is priced only within this many levels of the table.
const MAX_PRICED_SUFFIX_LEVELS: usize = 8;
/// The suffix length beyond which [`SYMMETRIC_DUPLICATE_FACTOR`] no longer compounds.
const MAX_COMPOUNDED_SUFFIX_LENGTH: u32 = 8;
/// The bytes of the shuffle tables for each symmetry and sticker.
const BYTES_PER_SYMMETRY_STICKER: usize = 4;
/// The bytes of the move and suffix tables for each generator and sticker.
const BYTES_PER_GENERATOR_STICKER: usize = 6;

/// The properties of a space that are the same for every coordinate.
pub struct SpaceProfile<'a> {
    space: &'a Space,
    mask_groups: MoveMaskGroups,
    /// The edges of the sym-coordinate table, where they differ from the generators.
    unit_generators: Option<Vec<Generator>>,
    counts_classes: bool,
    statistics: Statistics,
    /// The bytes for each class with which a shard or a sample estimates the sizes of cosets.
    size_estimate_bytes: usize,
}

impl<'a> SpaceProfile<'a> {
    /// Profiles `space` for `request`.
    pub fn new(space: &'a Space, request: &Request) -> Self {
        let walk_count_bytes = size_of::<f64>() * (space.max_move_cost() as usize + 3);
        Self {
            space,
            mask_groups: MoveMaskGroups::new(space),
            unit_generators: list_unit_generators(space),
            counts_classes: request.classes,
            statistics: request.statistics,
            size_estimate_bytes: request.shard.map_or(0, |_| walk_count_bytes),
        }
    }
}

/// The operation counts of all cosets at one depth beyond the table.
#[derive(Clone, Copy, Default)]
struct DepthWork {
    bucket_count: f64,
    /// The time of the enumeration steps that reach no bucket.
    enumeration_ns: f64,
    /// The table entries that are read, including those that their masks prune.
    entry_count: f64,
    key_count: f64,
    duplicate_count: f64,
    /// The keys that are canonicalised under a coset's stabiliser.
    canonicalised_count: f64,
    large_coset_key_count: f64,
    /// The number of threads that one large coset can keep busy.
    max_thread_count: f64,
}

/// A coset coordinate, and the statistics of its cosets.
pub struct CosetCostModel {
    pub coordinate: Projection,
    /// The perfect index of each coset, if there is one.
    pub(super) ranked_index: Option<RankedIndex>,
    /// The growth of the coordinate's states under the generators.
    state_growth: GrowthModel,
    /// The growth of the sym-coordinate table, which also follows inverses and ignores costs.
    pub(super) table_growth: GrowthModel,
    pub(super) is_bipartite: bool,
    symmetry_count: f64,
    /// The number of classes that one counted coset represents: 2 if inversion applies.
    pub(super) inversion_order: f64,
    generator_count: usize,
    /// The number of generators and inverses.
    move_count: usize,
    min_move_cost: u32,
    /// The fraction of the redundant products that last-move masks prune.
    pruned_fraction: f64,
    sticker_count: f64,
    entry_bytes: f64,
    words_per_key: usize,
    /// The fraction of the generators that fix the coordinate of a goal.
    stationary_fraction: f64,
    /// The bytes of the tables that do not depend on the depth.
    fixed_bytes: f64,
    size_estimate_bytes: f64,
    pub(super) counts_classes: bool,
    statistics: Statistics,
}

impl CosetCostModel {
    /// Samples `coordinate` of the space in `profile` along about `step_limit` edges.
    ///
    /// Returns `None` if the in-coset coordinate does not fit the key layout.
    pub fn new(
        profile: &SpaceProfile<'_>,
        coordinate: Projection,
        step_limit: usize,
    ) -> Option<Self> {
        let space = profile.space;
        let generators = space.generators();
        let in_coset = KeyLayout::find_in_coset_projection(space, &coordinate)?;
        let (entry_bytes, words_per_key) =
            KeyLayout::entry_bytes_and_key_words(&profile.mask_groups, &in_coset);
        let size_bound = bound_state_count(space, &coordinate).min(space.size_with_rotations());
        let sample =
            |generators| sample_projection(space, &coordinate, generators, size_bound, step_limit);
        let state_sample = sample(generators);
        let unit_generators = profile.unit_generators.as_deref();
        let goal = &space.goals()[0];
        let goal_state = coordinate.project_position(space, goal);
        let is_stationary = |generator: &&Generator| {
            let successor = goal.apply_permutation(&generator.permutation);
            coordinate.project_position(space, &successor) == goal_state
        };
        let stationary_count = generators.iter().filter(is_stationary).count();
        let symmetry_count = coordinate.find_symmetries(space).len();
        let move_count = unit_generators.unwrap_or(generators).len();
        let bytes_per_sticker = BYTES_PER_SYMMETRY_STICKER * symmetry_count
            + BYTES_PER_GENERATOR_STICKER * generators.len();
        let fixed_bytes = bytes_per_sticker * space.shape().sticker_count()
            + SymCoordinateTable::estimate_fixed_bytes(
                space,
                &coordinate,
                symmetry_count,
                move_count,
            );
        Some(Self {
            fixed_bytes: fixed_bytes as f64,
            size_estimate_bytes: profile.size_estimate_bytes as f64,
            table_growth: unit_generators
                .map_or_else(|| state_sample.growth.clone(), |moves| sample(moves).growth),
            state_growth: state_sample.growth,
            is_bipartite: state_sample.is_bipartite,
            symmetry_count: symmetry_count as f64,
            inversion_order: if coordinate.tabulate_inversion(space).is_some() {
                2.0
            } else {
                1.0
            },
            generator_count: generators.len(),
            move_count,
            min_move_cost: generators
                .iter()
                .map(|generator| generator.cost)
                .min()
                .unwrap_or(1),
            pruned_fraction: profile.mask_groups.coverage().powi(2),
            sticker_count: space.shape().sticker_count() as f64,
            entry_bytes: entry_bytes as f64,
            words_per_key,
            stationary_fraction: stationary_count as f64 / generators.len().max(1) as f64,
            counts_classes: profile.counts_classes,
            statistics: profile.statistics,
            ranked_index: RankedIndex::new(space, &coordinate),
            coordinate,
        })
    }

    /// Returns the cost on `machine` of counting positions with `growth` up to `depth`, from a
    /// table up to `table_depth`.
    pub fn estimate_cost(
        &self,
        growth: &GrowthModel,
        table_depth: u32,
        depth: u32,
        machine: Machine,
    ) -> CostEstimate {
        let mut cost = CostEstimate::default();
        let table_bytes = self.add_table(&mut cost, growth, table_depth, depth, machine);
        let thread_count = machine.thread_count as f64;
        let key_bytes = bytes_per_partitioned_key(self.words_per_key, machine.thread_count);
        let free_bytes = (machine.memory_bytes - table_bytes).max(1e5 * thread_count);
        let mut buffer_bytes = 0.0;
        // The table's own positions are canonicalised with the rest of a symmetric coset.
        let stored_key_count =
            growth.ball_size(table_depth) * self.estimate_symmetric_excess(table_depth);
        let mut work = DepthWork {
            key_count: stored_key_count,
            canonicalised_count: stored_key_count,
            ..DepthWork::default()
        };
        for (level, row_count) in iter_depth_intervals(table_depth.saturating_add(1)..=depth) {
            work = self.count_operations(growth, table_depth, level, work);
            let coset_bytes = work.large_coset_key_count * key_bytes;
            // A few passes over a few cosets take less time than the page faults for all their
            // keys.
            let voluntary_pass_count = (coset_bytes / INITIAL_BUFFER_BYTES as f64 / thread_count)
                .min(3.0 * work.large_coset_key_count / work.key_count);
            let pass_count = (coset_bytes / free_bytes)
                .ceil()
                .max(voluntary_pass_count)
                .max(1.0);
            let preferred_bytes = (coset_bytes * MAX_BUCKET_FACTOR * thread_count)
                .min(work.key_count * key_bytes / 2.0);
            let added_bytes = (preferred_bytes.min(free_bytes) - buffer_bytes).max(0.0);
            buffer_bytes += added_bytes;
            let level_ns =
                self.price_work(work, level, pass_count) + PAGE_FAULT_NS_PER_BYTE * added_bytes;
            let max_thread_count = (self.count_cosets(level) / CLASSES_PER_THREAD).max(
                work.max_thread_count
                    .min(PARALLEL_COSET_EFFICIENCY * thread_count),
            );
            cost.add_phase(machine, row_count, FORK_JOIN_NS, level_ns, max_thread_count);
        }

        let cached_key_count = work.key_count.min(MAX_CACHED_KEYS as f64);
        let cached_bytes =
            thread_count * cached_key_count * bytes_per_cached_key(self.words_per_key) as f64;
        // With less than a part of their cache-sized buffers, the threads are far slower.
        let required_cache_bytes =
            (cached_bytes / 4.0).min(MAX_REQUIRED_BUFFER_BYTES * thread_count);
        let min_buffer_bytes = if table_depth < depth {
            compute_min_buffer_bytes(self.words_per_key) as f64
        } else {
            0.0
        };
        cost.min_bytes =
            table_bytes * TABLE_SIZE_MARGIN + required_cache_bytes.max(min_buffer_bytes);
        cost.preferred_bytes = table_bytes + cached_bytes + buffer_bytes;
        cost.work_unit_count = self.count_cosets(depth).max(1.0);
        if self.statistics.needs_positions() {
            self.add_statistics(&mut cost, growth, table_depth, depth, machine);
        }
        cost
    }

    /// Adds to `cost` the time on `machine` and the memory of the statistics up to `depth`, from a
    /// table up to `table_depth` of positions with `growth`.
    fn add_statistics(
        &self,
        cost: &mut CostEstimate,
        growth: &GrowthModel,
        table_depth: u32,
        depth: u32,
        machine: Machine,
    ) {
        let class_count = self.count_classes(self.state_growth.ball_size(depth));
        // Reading every coset up to a depth, without the saving of inversion.
        let price_reading = |last_depth: u32| -> f64 {
            let price_level = |(level, row_count): (u32, u32)| {
                let key_count =
                    growth.level_size(level) * self.estimate_keys_per_position(level, 1.0);
                let bucket_count = self.count_active_classes(level.min(table_depth))
                    * growth.word_count(level.saturating_sub(table_depth));
                let key_ns = STATISTICS_KEY_NS + PRODUCT_NS_PER_BYTE * self.entry_bytes;
                let enumeration_ns = self.inversion_order
                    * self.price_enumeration(growth, table_depth.min(level), level);
                f64::from(row_count)
                    * (key_count * key_ns
                        + bucket_count * BUCKET.evaluate(self.entry_bytes)
                        + enumeration_ns)
            };
            iter_depth_intervals(0..=last_depth).map(price_level).sum()
        };
        let previous_depth = depth.saturating_sub(1);
        let mut statistics_ns = 0.0;
        if self.statistics.reducing {
            statistics_ns += (self.generator_count + 1) as f64 * price_reading(previous_depth);
        }
        if self.statistics.maxima {
            // Near the diameter, most positions pass most generators.
            let is_complete = depth >= growth.diameter();
            statistics_ns += match (is_complete, self.is_bipartite) {
                (true, _) => self.generator_count as f64 * price_reading(depth),
                (false, true) => MAXIMA_INTERSECTION_COUNT * price_reading(previous_depth),
                (false, false) => MAXIMA_INTERSECTION_COUNT * price_reading(depth),
            };
        }
        if self.statistics.needs_stabilisers() {
            let symmetric_fraction = (SYMMETRIC_COSET_BIAS / class_count.sqrt()).min(1.0);
            statistics_ns += symmetric_fraction * price_reading(depth);
        }
        let max_thread_count = class_count / CLASSES_PER_THREAD;
        cost.add_phase(machine, 1, FORK_JOIN_NS, statistics_ns, max_thread_count);
        if self.statistics.needs_neighbours() {
            let key_count = growth.ball_size(depth) * self.estimate_keys_per_position(depth, 1.0);
            let coset_key_count = (key_count / class_count * MAX_BUCKET_FACTOR).min(key_count);
            let index_bytes = (machine.thread_count as f64).min(class_count)
                * coset_key_count
                * estimate_bytes_per_key(self.words_per_key) as f64;
            cost.min_bytes += index_bytes;
            cost.preferred_bytes += index_bytes;
        }
    }

    /// Adds to `cost` the time on `machine` of everything up to the level at `table_depth`, in a
    /// count up to `depth` of positions with `growth`. Returns the bytes of the tables.
    pub(super) fn add_table(
        &self,
        cost: &mut CostEstimate,
        growth: &GrowthModel,
        table_depth: u32,
        depth: u32,
        machine: Machine,
    ) -> f64 {
        let mut table_bytes = self.add_preparation(cost, growth, table_depth, depth, machine);
        for (level, row_count) in iter_depth_intervals(0..=table_depth.min(depth)) {
            let (level_ns, level_bytes) = self.estimate_level(growth, level);
            let max_thread_count = self.count_active_classes(level) / CLASSES_PER_THREAD;
            cost.add_phase(machine, row_count, FORK_JOIN_NS, level_ns, max_thread_count);
            table_bytes += f64::from(row_count) * level_bytes;
        }
        table_bytes
    }

    /// Returns the number of classes that `state_count` states form.
    pub(super) fn count_classes(&self, state_count: f64) -> f64 {
        (state_count / self.symmetry_count + SYMMETRIC_CLASS_FACTOR * state_count.sqrt())
            .min(state_count)
    }

    /// Returns the number of classes that can have positions at `depth`.
    fn count_active_classes(&self, depth: u32) -> f64 {
        let parity_count = if self.is_bipartite { 2.0 } else { 1.0 };
        (self.count_classes(self.state_growth.ball_size(depth)) / parity_count).max(1.0)
    }

    /// Returns the number of cosets that are counted at `depth`.
    pub(super) fn count_cosets(&self, depth: u32) -> f64 {
        self.count_active_classes(depth) / self.inversion_order
    }

    /// Returns the fraction of the positions at `depth` whose words never leave a goal's coset.
    fn estimate_stationary_fraction(&self, depth: u32) -> f64 {
        self.stationary_fraction.powf(depth.into())
    }

    /// Returns the keys for each position at `depth` without canonicalisation, where one coset
    /// represents `inversion_order` classes.
    ///
    /// Short words favour symmetric cosets, which represent few others.
    pub(super) fn estimate_keys_per_position(&self, depth: u32, inversion_order: f64) -> f64 {
        let state_count = self.state_growth.ball_size(depth);
        let class_count = self.count_classes(state_count);
        let bias = 1.0 + SYMMETRIC_COSET_BIAS / class_count.sqrt();
        let stationary = self.estimate_stationary_fraction(depth) * f64::from(depth) / 2.0;
        (class_count / state_count * bias / inversion_order + stationary).min(1.0)
    }

    /// Returns the keys for each position at `depth` that symmetric cosets add.
    fn estimate_symmetric_excess(&self, depth: u32) -> f64 {
        let ideal = 1.0 / (self.symmetry_count * self.inversion_order);
        (self.estimate_keys_per_position(depth, self.inversion_order) - ideal).max(0.0)
    }

    /// Returns the order of the largest group under which keys are canonicalised.
    fn max_reduction_order(&self) -> f64 {
        self.symmetry_count
            .min(KeyCanonicaliser::MAX_GROUP_ORDER as f64)
    }

    /// Returns the fraction of `suffix_count` suffixes that a fully symmetric coset enumerates.
    fn estimate_enumerated_fraction(&self, suffix_count: f64) -> f64 {
        let symmetric_count = 0.25 * suffix_count.sqrt() + 0.5;
        (1.0 / self.max_reduction_order() + symmetric_count / suffix_count).min(1.0)
    }

    /// Returns the nanoseconds of the fixed-point tests of one key at `depth`.
    fn price_fixed_point_tests(&self, depth: u32) -> f64 {
        if !self.counts_classes {
            return 0.0;
        }
        let test_count = (FIXED_POINT_TEST_FACTOR / self.count_active_classes(depth).sqrt())
            .min(self.symmetry_count * self.inversion_order - 1.0);
        FIXED_POINT_TEST_NS * test_count
    }

    /// Adds to `cost` the time on `machine` of the sym-coordinate table up to `depth` and of the
    /// automaton for the suffixes after `table_depth`, given `growth`. Returns their bytes.
    fn add_preparation(
        &self,
        cost: &mut CostEstimate,
        growth: &GrowthModel,
        table_depth: u32,
        depth: u32,
        machine: Machine,
    ) -> f64 {
        let slot_count = self.coordinate.slots().len();
        let class_count =
            self.count_classes(self.table_growth.ball_size(depth / self.min_move_cost));
        let edge_ns =
            COORDINATE_EDGE.evaluate(slot_count as f64 * (self.symmetry_count / 16.0).ceil());
        let class_bytes =
            class_count * SymCoordinateTable::bytes_per_class(slot_count, self.move_count) as f64;
        let table_ns =
            class_count * self.move_count as f64 * edge_ns + PAGE_FAULT_NS_PER_BYTE * class_bytes;
        let word_count = (growth.word_count(depth.saturating_sub(table_depth).saturating_add(1)))
            .min(DEFAULT_AUTOMATON_WORK as f64 / self.sticker_count);
        let serial_ns = FORK_JOIN_NS
            + word_count * AUTOMATON_WORD.evaluate(self.sticker_count)
            + PAGE_FAULT_NS_PER_BYTE * self.fixed_bytes;
        cost.add_phase(machine, 1, serial_ns, table_ns, f64::MAX);
        class_bytes + class_count * self.size_estimate_bytes + self.fixed_bytes
    }

    /// Returns the nanoseconds and the bytes of the table's level at `depth`, given `growth`.
    pub(super) fn estimate_level(&self, growth: &GrowthModel, depth: u32) -> (f64, f64) {
        let entries_per_position = self.estimate_keys_per_position(depth, 1.0);
        let bucket_count = self.count_active_classes(depth);
        let generator_count = self.generator_count as f64;
        let entry_count = growth.level_size(depth) * entries_per_position;
        let parent_count = growth.level_size(depth.saturating_sub(1)) * entries_per_position;
        // Without inverses, a duplicate can lie in any earlier level.
        let lookback_count = if self.move_count > self.generator_count {
            growth.ball_size(depth.saturating_sub(1)) * entries_per_position
        } else {
            0.0
        };
        let candidate_count =
            entry_count.max(parent_count * generator_count / 2.0) + lookback_count;
        let max_bucket_size = (entry_count / bucket_count * MAX_BUCKET_FACTOR)
            .min(entry_count)
            .max(growth.level_size(depth) * self.estimate_stationary_fraction(depth));
        let is_cached = max_bucket_size <= MAX_CACHED_KEYS as f64 / 2.0;
        let cache_factor = if is_cached {
            1.0
        } else {
            UNCACHED_CANDIDATE_FACTOR
        };
        let candidate_ns = CANDIDATE_NS * cache_factor + CANDIDATE_NS_PER_BYTE * self.entry_bytes;
        let index_bytes = 8.0 * self.count_classes(self.table_growth.ball_size(depth));
        let bytes = entry_count * self.entry_bytes + index_bytes;
        let scratch_bytes = max_bucket_size * bytes_per_candidate(self.words_per_key) as f64;
        let level_ns = bucket_count * generator_count * BUCKET.evaluate(self.entry_bytes) / 2.0
            + candidate_count * candidate_ns
            + entry_count * self.price_fixed_point_tests(depth)
            + PAGE_FAULT_NS_PER_BYTE * (bytes + scratch_bytes);
        if max_bucket_size < MAX_BUCKET_ENTRIES as f64 {
            (
                level_ns,
                bytes.max(scratch_bytes * SINGLE_PASS_MEMORY_FACTOR),
            )
        } else {
            (level_ns, f64::INFINITY)
        }
    }

    /// Returns the nanoseconds of the enumeration steps from `depth` back to `table_depth` that
    /// reach no bucket, given `growth`. They dominate where the table is small.
    pub(super) fn price_enumeration(
        &self,
        growth: &GrowthModel,
        table_depth: u32,
        depth: u32,
    ) -> f64 {
        let price_level = |level: u32| {
            let continued_count = self.count_active_classes(level);
            let pruned_count = self.count_active_classes(level + 1) - continued_count;
            let continued_ns = if level > table_depth {
                CONTINUED_STEP_NS
            } else {
                0.0
            };
            growth.word_count(depth - level)
                * (PRUNED_STEP_NS * pruned_count + continued_ns * continued_count)
        };
        let fraction = if self.coordinate.slots().is_empty() {
            self.estimate_enumerated_fraction(growth.word_count(depth - table_depth))
        } else {
            1.0 / self.inversion_order
        };
        let levels = (table_depth..depth).take(MAX_PRICED_SUFFIX_LEVELS);
        fraction * levels.map(price_level).sum::<f64>()
    }

    /// Returns the number of products at `depth` that pass the masks of a table up to
    /// `table_depth`, without symmetry, given `growth`.
    pub(super) fn count_products(&self, growth: &GrowthModel, table_depth: u32, depth: u32) -> f64 {
        let needed_suffix_count = growth.word_count(depth) / growth.word_count(table_depth);
        growth.level_size(table_depth).max(1.0)
            * (self.pruned_fraction * needed_suffix_count
                + (1.0 - self.pruned_fraction) * growth.word_count(depth - table_depth))
    }

    /// Returns the operations that count `depth` from a table up to `table_depth`, given `growth`
    /// and the `previous` depth's operations.
    fn count_operations(
        &self,
        growth: &GrowthModel,
        table_depth: u32,
        depth: u32,
        previous: DepthWork,
    ) -> DepthWork {
        // Each depth generates the smaller depths again, to determine which positions are new.
        let regenerated = if self.is_bipartite {
            BIPARTITE_REGENERATION_FRACTION
        } else {
            1.0
        };
        let suffix_cost = depth - table_depth;
        let suffix_count = growth.word_count(suffix_cost);
        let enumerated_fraction = self.estimate_enumerated_fraction(suffix_count);
        let product_count = self.count_products(growth, table_depth, depth);
        let buckets_per_suffix = if self.coordinate.slots().is_empty() {
            enumerated_fraction
        } else {
            self.count_cosets(table_depth)
        };
        let symmetric_excess = self.estimate_symmetric_excess(depth);
        let duplication =
            SYMMETRIC_DUPLICATE_FACTOR.powf(suffix_cost.min(MAX_COMPOUNDED_SUFFIX_LENGTH).into());
        let canonicalised_count =
            product_count * symmetric_excess * (enumerated_fraction * duplication).min(1.0);
        let plain_count =
            product_count * (1.0 - symmetric_excess) / (self.symmetry_count * self.inversion_order);
        let key_count = previous.key_count * regenerated + plain_count + canonicalised_count;
        let goal_coset_key_count =
            product_count * self.estimate_stationary_fraction(depth) * enumerated_fraction / 3.0;
        DepthWork {
            bucket_count: previous.bucket_count * regenerated
                + buckets_per_suffix * suffix_count * BUCKETS_PER_SUFFIX,
            enumeration_ns: previous.enumeration_ns * regenerated
                + self.price_enumeration(growth, table_depth, depth),
            entry_count: growth.level_size(table_depth) * suffix_count
                / (self.symmetry_count * self.inversion_order),
            key_count,
            duplicate_count: key_count * (1.0 - growth.level_size(depth) / product_count).max(0.0),
            canonicalised_count: previous.canonicalised_count * regenerated + canonicalised_count,
            large_coset_key_count: (key_count / self.count_cosets(depth).max(1.0))
                .max(goal_coset_key_count),
            max_thread_count: suffix_count * enumerated_fraction / 2.0,
        }
    }

    /// Returns the nanoseconds of `work` at `depth`, if each coset takes `pass_count` passes.
    fn price_work(&self, work: DepthWork, depth: u32, pass_count: f64) -> f64 {
        let canonicalisation_ns = work.canonicalised_count
            * CANONICALISATION_NS_PER_BYTE
            * (self.max_reduction_order() - 1.0);
        let generation_ns = work.enumeration_ns
            + work.entry_count * ENTRY_SCAN_NS
            + work.bucket_count * BUCKET.evaluate(self.entry_bytes)
            + (work.key_count * PRODUCT_NS_PER_BYTE + canonicalisation_ns) * self.entry_bytes;
        // Coset sizes vary widely, so each level of partitioning sets in gradually.
        let price_level = |level: &PartitionLevel| {
            let threshold = level.min_cache_multiple * MAX_CACHED_KEYS as f64;
            level.ns_per_word * work.large_coset_key_count
                / (work.large_coset_key_count + threshold)
        };
        let partition_ns =
            PARTITION_LEVELS.iter().map(price_level).sum::<f64>() * self.words_per_key as f64;
        pass_count * generation_ns
            + work.duplicate_count * DUPLICATE_NS
            + work.key_count * (KEY_NS + partition_ns + self.price_fixed_point_tests(depth))
    }
}
