//! The coefficients of the cost model. `scripts/sweep.py` reports how well they predict.
//!
//! Times are nanoseconds of one thread on an AMD Zen 5 with AVX-512. [`get_backend_factor`] scales
//! them for other back ends, and a micro-benchmark for other processors.

use cubecensus_simd::Backend;

/// The cost of an operation that is linear in one size.
#[derive(Clone, Copy)]
pub struct LinearCost {
    fixed_ns: f64,
    per_unit_ns: f64,
}

impl LinearCost {
    const fn new(fixed_ns: f64, per_unit_ns: f64) -> Self {
        Self {
            fixed_ns,
            per_unit_ns,
        }
    }

    /// Returns the nanoseconds of one operation on `size` units.
    pub fn evaluate(self, size: f64) -> f64 {
        self.fixed_ns + self.per_unit_ns * size
    }
}

/// Returns the time that a processor takes with `backend`, as a multiple of the coefficients.
pub fn get_backend_factor(backend: Backend) -> f64 {
    match backend {
        Backend::Avx512 => 1.0,
        Backend::Avx2 => 1.5,
        Backend::Neon => 2.0,
        Backend::Portable => 3.5,
    }
}

// All engines.

/// One step of the micro-benchmark. It is fitted on a 2 GHz Skylake Xeon, where a step takes
/// 19.7 ns and counts take 2.3 times what the other coefficients predict.
pub const PROBE_STEP_NS: f64 = 8.6;
/// The page fault of one byte. On a virtual machine it is from 0.06, if just freed, to 2.2.
pub const PAGE_FAULT_NS_PER_BYTE: f64 = 1.6;
/// Starting and joining the threads for one row.
pub const FORK_JOIN_NS: f64 = 60_000.0;

// The sym-coordinate table and the canonical-sequence automaton.

/// Following an edge of the sym-coordinate table; the unit is a slot under 16 symmetries.
pub const COORDINATE_EDGE: LinearCost = LinearCost::new(25.0, 0.8);
/// Testing whether a word is a normal form; the unit is a sticker.
pub const AUTOMATON_WORD: LinearCost = LinearCost::new(60.0, 3.0);

// The frontier table.

/// Finding and queueing a bucket; the unit is a byte of an entry.
pub const BUCKET: LinearCost = LinearCost::new(16.0, 1.2);
/// Merging a candidate for a table entry, in a bucket that fits the cache.
pub const CANDIDATE_NS: f64 = 5.0;
/// The factor by which [`CANDIDATE_NS`] grows in a bucket that does not fit the cache.
pub const UNCACHED_CANDIDATE_FACTOR: f64 = 3.0;
/// Multiplying and storing one byte of a candidate.
pub const CANDIDATE_NS_PER_BYTE: f64 = 0.45;
/// The size of the largest bucket, as a multiple of the mean.
pub const MAX_BUCKET_FACTOR: f64 = 4.0;
/// The free memory, as a multiple of a bucket's candidates, with which they are merged in one pass.
pub const SINGLE_PASS_MEMORY_FACTOR: f64 = 16.0;
/// The number of classes for each thread from which threads are evenly loaded.
pub const CLASSES_PER_THREAD: f64 = 4.0;
/// The factor by which a table may exceed its estimated size.
pub const TABLE_SIZE_MARGIN: f64 = 1.1;
/// The coefficient of the square root of the state count in the class count. Symmetric states
/// form smaller classes.
pub const SYMMETRIC_CLASS_FACTOR: f64 = 0.7;
/// The excess of positions in symmetric cosets, times the square root of the class count.
pub const SYMMETRIC_COSET_BIAS: f64 = 20.0;

// The coset engine.

/// A step of the suffix enumeration that is pruned.
pub const PRUNED_STEP_NS: f64 = 2.5;
/// A step of the suffix enumeration that is continued.
pub const CONTINUED_STEP_NS: f64 = 25.0;
/// The buckets that are queued for each suffix that is needed.
pub const BUCKETS_PER_SUFFIX: f64 = 1.2;
/// Reading a table entry and testing its last-move mask.
pub const ENTRY_SCAN_NS: f64 = 0.8;
/// The maximum memory for each thread's buffers that a plan requires, however wide the keys are.
pub const MAX_REQUIRED_BUFFER_BYTES: f64 = 4e6;
/// Computing one byte of a key.
pub const PRODUCT_NS_PER_BYTE: f64 = 0.09;
/// Testing a key in the duplicate detector.
pub const KEY_NS: f64 = 1.5;
/// Comparing a duplicate key with its first occurrence.
pub const DUPLICATE_NS: f64 = 3.0;
/// The fraction of the earlier depths' keys that is generated again in a bipartite graph.
pub const BIPARTITE_REGENERATION_FRACTION: f64 = 0.1;
/// Comparing one byte of a key with its image under one symmetry.
pub const CANONICALISATION_NS_PER_BYTE: f64 = 0.007;
/// The factor by which each move of a suffix multiplies the duplicates in a symmetric coset.
pub const SYMMETRIC_DUPLICATE_FACTOR: f64 = 1.15;
/// Testing whether one symmetry fixes a key.
pub const FIXED_POINT_TEST_NS: f64 = 0.5;
/// The mean number of symmetries that a key is tested against, times the square root of the class
/// count.
pub const FIXED_POINT_TEST_FACTOR: f64 = 200.0;
/// The parallel efficiency of all threads on one coset.
pub const PARALLEL_COSET_EFFICIENCY: f64 = 0.9;

/// One level of radix partitioning.
pub struct PartitionLevel {
    /// The size of a coset, as a multiple of the cache, from which the level is needed.
    pub min_cache_multiple: f64,
    /// The time for each word of a key.
    pub ns_per_word: f64,
}

/// The levels of partitioning. The first counts double, since most keys lie in cosets that are far
/// larger than the mean.
pub const PARTITION_LEVELS: [PartitionLevel; 3] = [
    PartitionLevel {
        min_cache_multiple: 1.0,
        ns_per_word: 2.2,
    },
    PartitionLevel {
        min_cache_multiple: 128.0,
        ns_per_word: 1.2,
    },
    PartitionLevel {
        min_cache_multiple: 32_768.0,
        ns_per_word: 1.2,
    },
];

// The coset engine with ranked keys.

/// Repacking an entry of the frontier table.
pub const REPACKED_ENTRY_NS: f64 = 4.0;
/// Starting and finishing a coset; the unit is a partition of a small one.
pub const RANKED_COSET: LinearCost = LinearCost::new(2000.0, 300.0);
/// Recording and sorting a suffix, and multiplying the partly empty last vector of its bucket.
pub const RANKED_SUFFIX_NS: f64 = 22.0;
/// Fetching a bucket from memory, if the table has more buckets than a coset has suffixes.
pub const BUCKET_MISS_NS: f64 = 25.0;
/// Multiplying and ranking an entry.
pub const RANKED_ENTRY_NS: f64 = 0.35;
/// Partitioning a key, and testing it in a bitmap or a hash table.
pub const RANKED_KEY_NS: f64 = 2.7;
/// Loading and saving one byte of a coset's bitmap.
pub const BITMAP_COPY_NS_PER_BYTE: f64 = 0.08;
/// Unranking a key and testing its symmetries.
pub const DECODED_KEY_NS: f64 = 30.0;
/// The fraction of the cosets whose keys are unranked, times the square root of their number.
pub const SELF_INVERSE_CLASS_FACTOR: f64 = 30.0;

// The bitset engine.

/// Starting a search; the unit is a pair of symmetries.
pub const BITSET_START: LinearCost = LinearCost::new(5e5, 5.0);
/// Computing a row's transversal element; the unit is a free sticker.
pub const ROW_TRANSVERSAL: LinearCost = LinearCost::new(100.0, 3.0);
/// Finding the class of a row coordinate, apart from its slots and ties.
pub const ROW_LOOKUP_NS: f64 = 35.0;
/// One slot of that lookup; the unit is a symmetry.
pub const ROW_LOOKUP_SLOT: LinearCost = LinearCost::new(2.5, 1.0 / 32.0);
/// Breaking ties in that lookup, for each pair of symmetries.
pub const ROW_LOOKUP_TIE_NS: f64 = 1.0 / 500.0;
/// Computing the control bits of a link; the unit is a free sticker at one base point.
pub const LINK_SIFT: LinearCost = LinearCost::new(30.0, 3.0);
/// Testing whether a link's source row is dirty.
pub const LINK_TEST_NS: f64 = 2.0;
/// The fraction of [`PAGE_FAULT_NS_PER_BYTE`] for an array that is faulted in sequentially.
pub const PREFAULT_FRACTION: f64 = 0.625;
/// One bit of one sampled permutation of a row; the unit is a stage of the network.
pub const NETWORK_SAMPLE_BIT: LinearCost = LinearCost::new(30.0, 2.0);
/// One bit of one trial permutation for one stage.
pub const STAGE_TRIAL_NS_PER_BIT: f64 = 15.0;
/// The fraction of the search time that is spent on trials for a shorter network.
pub const STAGE_TRIAL_TIME_FRACTION: f64 = 0.08;
/// Fetching a source row; the unit is a byte of a bitset, up to [`MAX_FETCH_BITSET_BYTES`].
pub const ROW_FETCH: LinearCost = LinearCost::new(10.0, 1e-7);
/// The size of a bitset from which every fetch misses the cache.
pub const MAX_FETCH_BITSET_BYTES: f64 = 2e8;
/// Permuting 64 bits of a row; the unit is a stage that stays in the L1 cache.
pub const ROW_WORD: LinearCost = LinearCost::new(1.0, 0.07);
/// The bits of a row that add one stage's time in L1 misses, up to [`MAX_L1_MISS_FACTOR`].
pub const L1_ROW_BITS: f64 = 16_000.0;
pub const MAX_L1_MISS_FACTOR: f64 = 2.0;
/// The bits of a row that add one stage's time in L2 misses.
pub const L2_ROW_BITS: f64 = 200_000.0;
/// The time of a level, with its counting and copying, as a multiple of its row operations.
pub const BITSET_LEVEL_FACTOR: f64 = 1.5;
/// The further factor for bitsets in files, with a unit for each band of rows.
pub const BITSET_FILE_FACTOR: LinearCost = LinearCost::new(2.0, 0.3);
/// Listing one position that a symmetry maps to its inverse.
pub const ANTISYMMETRIC_POSITION_NS: f64 = 600.0;
/// The branching factor for each generator that is assumed without a measurement.
pub const BRANCHING_PER_GENERATOR: f64 = 0.6;
/// The minimum of that assumed branching factor.
pub const MIN_ASSUMED_BRANCHING_FACTOR: f64 = 1.4;
/// Planning a search, for each sticker and each point of the longest orbit: its transversals.
pub const BITSET_PLANNING_NS: f64 = 45.0;
/// A lower bound on a search; the unit is the class count to the power [`BITSET_BOUND_EXPONENT`].
pub const BITSET_LOWER_BOUND: LinearCost = LinearCost::new(1e6, 0.5);
pub const BITSET_BOUND_EXPONENT: f64 = 0.95;

// The hash-table searches.

/// Following an edge in `bfs` while the set fits the cache; the unit is a byte of a state.
pub const BFS_EDGE: LinearCost = LinearCost::new(18.0, 0.4);
/// The cache misses of an edge in `bfs` once the set is far larger than the cache.
pub const BFS_CACHE_MISS_NS: f64 = 35.0;
/// The size of the set at which half of [`BFS_CACHE_MISS_NS`] applies.
pub const BFS_CACHE_BYTES: f64 = 30e6;
/// Inserting a state in `bfs`, which one thread does; page faults are counted separately.
pub const BFS_INSERTION_NS: f64 = 30.0;
/// Recording and reporting a row of `bfs`.
pub const BFS_ROW_NS: f64 = 300.0;
/// The number of parents from which a level of `bfs` is expanded in parallel.
pub const BFS_PARALLEL_LEVEL_SIZE: f64 = 4096.0;
/// Testing whether a position represents its class in `bfs`; the unit is a doubling of the
/// number of symmetries.
pub const BFS_CLASS_TEST: LinearCost = LinearCost::new(10.0, 25.0);
/// One operation on a position in `reference`; the unit is a sticker.
pub const REFERENCE_OPERATION: LinearCost = LinearCost::new(200.0, 4.0);
/// The operations for each position in `reference`, without classes.
pub const REFERENCE_OPERATIONS_PER_POSITION: f64 = 3.0;
/// The further operations for each position and symmetry in `reference`, with classes.
pub const REFERENCE_OPERATIONS_PER_SYMMETRY: f64 = 0.25;

/// Indexing or finding one key of a coset for its statistics.
pub const STATISTICS_KEY_NS: f64 = 2.5;
/// The adjacent cosets that are read before a typical coset has no candidate for a local maximum.
pub const MAXIMA_INTERSECTION_COUNT: f64 = 3.0;
/// A level of the bitset engine that counts neighbours, as a multiple of one that does not.
pub const BITSET_NEIGHBOUR_FACTOR: f64 = 2.0;
