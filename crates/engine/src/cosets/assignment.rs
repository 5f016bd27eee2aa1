//! Round-robin assignment of one coset's suffixes to the threads that share it.

/// The minimum number of entries that a thread should multiply for each word that all threads enumerate.
const ENTRIES_PER_SHARED_WORD: usize = 200;
/// The maximum length of the words that all threads enumerate.
const MAX_SPLIT_LENGTH: usize = 16;

/// One thread's part of a coset. All threads enumerate the same short words, and each extends every
/// `worker_count`-th one.
#[derive(Clone, Copy)]
pub(super) struct WorkerAssignment {
    worker_index: u32,
    worker_count: u32,
    /// The length at which words are assigned. A shorter word is assigned if it ends in the table.
    split_length: usize,
    /// For each length, the worker of the last word. Only words of equal length have a fixed order.
    last_workers: [u32; MAX_SPLIT_LENGTH + 1],
}

impl WorkerAssignment {
    /// The assignment of all words to one thread.
    pub const SERIAL: Self = Self {
        worker_index: 0,
        worker_count: 1,
        split_length: 0,
        last_workers: [0; _],
    };

    /// Creates the assignment of thread `worker_index` out of `worker_count`, for words over
    /// `generator_count` generators that lead to `entry_count` entries without symmetry reduction.
    pub fn new(
        worker_index: usize,
        worker_count: usize,
        entry_count: usize,
        generator_count: usize,
    ) -> Self {
        let word_count = (entry_count / (worker_count * ENTRIES_PER_SHARED_WORD)).max(1);
        Self {
            worker_index: worker_index as u32,
            worker_count: worker_count as u32,
            split_length: (word_count.ilog(generator_count.max(2)) as usize)
                .clamp(1, MAX_SPLIT_LENGTH),
            last_workers: [0; _],
        }
    }

    /// Returns whether every word of `word_length` letters that this thread reaches is assigned to it.
    #[inline]
    pub fn owns_all_words(&self, word_length: usize) -> bool {
        word_length > self.split_length
    }

    /// Advances to the next word of `word_length` letters, and returns whether this thread processes
    /// it. `is_leaf` is true if the word ends in the table.
    #[inline]
    pub fn claim_next_word(&mut self, word_length: usize, is_leaf: bool) -> bool {
        if self.owns_all_words(word_length) || (word_length < self.split_length && !is_leaf) {
            return true;
        }
        let worker = &mut self.last_workers[word_length];
        *worker = if *worker + 1 == self.worker_count {
            0
        } else {
            *worker + 1
        };
        *worker == self.worker_index
    }
}
