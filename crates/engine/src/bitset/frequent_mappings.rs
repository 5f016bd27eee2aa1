//! The bit permutations that many links share, and a queue that applies each to a batch of rows.
//!
//! Sources that reach one target by the same permutation are merged first, and permuted once.

use cubecensus_simd::{SimdToken, dispatch};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::network::{PermutationNetwork, RowOperation, RowQueue};
use super::plane_gather::{BitMapping, GATHER_BATCH_SIZE, GatherBatch};
use super::words::{merge_rows, prefetch_words};

/// The maximum number of mappings, and their maximum bytes.
const MAX_MAPPING_COUNT: f64 = LinkKind::IDENTITY.0 as f64;
const MAX_MAPPING_BYTES: f64 = 4e6;
/// A permutation is frequent if at least one sampled link in this many has it.
const MAX_LINKS_PER_OCCURRENCE: usize = 1000;
/// A final batch of fewer operations goes through the network, which mixes permutations in a batch.
const MIN_BATCH_OPERATIONS: usize = GATHER_BATCH_SIZE / 4;
/// The number of source rows by which prefetches lead.
const PREFETCH_DISTANCE: usize = 3;

/// How a link permutes the bits of its source row: by the frequent mapping with this index, or as one
/// of the constants states.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct LinkKind(u8);

impl LinkKind {
    /// The bits stay in place.
    pub const IDENTITY: Self = Self(u8::MAX - 1);
    /// The permutation has no mapping, and goes through the network.
    pub const RARE: Self = Self(u8::MAX);
}

/// The frequent permutations of one network.
pub struct FrequentMappings {
    /// The kind of a link, by its control bits.
    kinds: FxHashMap<u64, LinkKind>,
    mappings: Vec<BitMapping>,
}

/// The pending operations of one mapping.
#[derive(Default)]
struct PendingOperations<'a> {
    /// Those with one target are adjacent.
    operations: Vec<RowOperation<'a>>,
    target_count: usize,
}

/// Collects the row operations of one task into batches.
pub struct MappingQueue<'a> {
    simd_token: SimdToken,
    mappings: &'a [BitMapping],
    pending: Vec<PendingOperations<'a>>,
    network_queue: RowQueue<'a>,
    batch: GatherBatch,
    merged_row: Vec<u64>,
}

impl FrequentMappings {
    /// Returns the maximum bytes of the mappings for rows of `word_count` words, and of the batches of
    /// `thread_count` threads.
    pub fn count_bytes(word_count: f64, thread_count: usize) -> f64 {
        (MAX_MAPPING_COUNT * BitMapping::count_bytes(word_count)).min(MAX_MAPPING_BYTES)
            + thread_count as f64 * GatherBatch::count_bytes(word_count)
    }

    /// Tabulates the permutations of `network` that are frequent in `samples`, the control bits of some
    /// links. Returns `None` if control bits do not fit a key.
    pub fn new(network: &PermutationNetwork, samples: &[&[u32]]) -> Option<Self> {
        if network.stage_count() > u64::BITS as usize {
            return None;
        }
        let word_count = network.bit_count().div_ceil(64);
        let max_count =
            (MAX_MAPPING_BYTES / BitMapping::count_bytes(word_count as f64)).min(MAX_MAPPING_COUNT);
        let occurrences = samples.iter().copied().counts().into_iter();
        let frequent = occurrences
            .filter(|&(_, count)| count * MAX_LINKS_PER_OCCURRENCE >= samples.len())
            .sorted_by_key(|&(control_bits, count)| (std::cmp::Reverse(count), control_bits));
        let mut kinds = FxHashMap::default();
        let mut mappings = Vec::new();
        for (control_bits, _) in frequent {
            let destinations = network.compute_destinations(control_bits);
            if destinations.is_sorted() {
                kinds.insert(pack_key(control_bits), LinkKind::IDENTITY);
            } else if mappings.len() < max_count as usize {
                let mut mapping = BitMapping::new(word_count, word_count);
                for (source_bit, &target_bit) in destinations.iter().enumerate() {
                    mapping.connect(source_bit, target_bit as usize);
                }
                kinds.insert(pack_key(control_bits), LinkKind(mappings.len() as u8));
                mappings.push(mapping);
            }
        }
        Some(Self { kinds, mappings })
    }

    /// Returns the kind of a link that has `control_bits`.
    #[inline]
    pub fn classify_link(&self, control_bits: &[u32]) -> LinkKind {
        self.kinds
            .get(&pack_key(control_bits))
            .copied()
            .unwrap_or(LinkKind::RARE)
    }
}

/// Returns `control_bits`, which are at most 64, as one word.
#[inline]
fn pack_key(control_bits: &[u32]) -> u64 {
    control_bits
        .iter()
        .fold(0, |key, &word| key << 32 | u64::from(word))
}

impl<'a> MappingQueue<'a> {
    /// Returns an empty queue for `network` and its `frequent` mappings, on the back end `simd_token`.
    pub fn new(
        simd_token: SimdToken,
        network: &'a PermutationNetwork,
        frequent: &'a FrequentMappings,
    ) -> Self {
        Self {
            simd_token,
            mappings: &frequent.mappings,
            pending: frequent
                .mappings
                .iter()
                .map(|_| PendingOperations::default())
                .collect(),
            network_queue: RowQueue::new(simd_token, network),
            batch: GatherBatch::default(),
            merged_row: vec![0; network.bit_count().div_ceil(64)],
        }
    }

    /// Appends `operation`, whose link is of `kind`, and applies any full batch to its targets in `rows`.
    #[inline]
    pub fn push(&mut self, kind: LinkKind, operation: RowOperation<'a>, rows: &mut [u64]) {
        let mapping_index = usize::from(kind.0);
        let Some(pending) = self.pending.get(mapping_index) else {
            return self.network_queue.push(operation, rows);
        };
        let last = pending.operations.last();
        if last.is_none_or(|last| last.target_offset != operation.target_offset) {
            if pending.target_count == GATHER_BATCH_SIZE {
                self.apply_batch(mapping_index, rows);
            }
            self.pending[mapping_index].target_count += 1;
        }
        self.pending[mapping_index].operations.push(operation);
    }

    /// Applies the remaining operations to their targets in `rows`.
    pub fn finish(mut self, rows: &mut [u64]) {
        for mapping_index in 0..self.mappings.len() {
            if self.pending[mapping_index].operations.len() >= MIN_BATCH_OPERATIONS {
                self.apply_batch(mapping_index, rows);
            }
            for &operation in &self.pending[mapping_index].operations {
                self.network_queue.push(operation, rows);
            }
        }
        self.network_queue.finish(rows);
    }

    /// Applies the pending operations of the mapping `mapping_index` to their targets in `rows`.
    fn apply_batch(&mut self, mapping_index: usize, rows: &mut [u64]) {
        dispatch!(self.simd_token, _simd => self.gather_batch(mapping_index, rows));
    }

    /// Implements [`Self::apply_batch`] with the instructions of the caller.
    #[inline(always)]
    fn gather_batch(&mut self, mapping_index: usize, rows: &mut [u64]) {
        let mapping = &self.mappings[mapping_index];
        let PendingOperations {
            operations,
            target_count,
        } = &mut self.pending[mapping_index];
        let iter_runs = || {
            operations
                .chunk_by(|a, b| a.target_offset == b.target_offset)
                .zip(0..=u8::MAX)
        };
        self.batch.prepare(mapping);
        let mut upcoming = operations.iter().skip(PREFETCH_DISTANCE);
        for (run, row_index) in iter_runs() {
            for operation in upcoming.by_ref().take(run.len()) {
                prefetch_words(operation.source);
            }
            match run {
                [only] => self.batch.write_source(row_index, 0, only.source),
                _ => {
                    let mut others = run[1..].iter().map(|operation| operation.source);
                    self.merged_row.fill(0);
                    merge_rows(&mut self.merged_row, run[0].source, &mut others);
                    self.batch.write_source(row_index, 0, &self.merged_row);
                }
            }
        }
        self.batch.apply_mapping(self.simd_token, mapping);
        let word_count = operations[0].source.len();
        let mut upcoming = iter_runs().skip(PREFETCH_DISTANCE);
        for (run, row_index) in iter_runs() {
            if let Some((next_run, _)) = upcoming.next() {
                prefetch_words(&rows[next_run[0].target_offset..][..word_count]);
            }
            let target = &mut rows[run[0].target_offset..][..word_count];
            for (word, new_word) in target.iter_mut().zip(self.batch.iter_target(row_index, 0)) {
                *word |= new_word;
            }
        }
        operations.clear();
        *target_count = 0;
    }
}
