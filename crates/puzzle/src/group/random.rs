//! Pseudo-random group elements, by the product replacement algorithm on a pool of generators.

use crate::permutation::Permutation;

/// A pool of elements that generates one group before and after every step.
#[derive(Clone, Debug)]
pub struct ProductReplacement {
    pool: Vec<Permutation>,
}

impl ProductReplacement {
    /// Starts from `pool`, which must not be empty.
    pub fn from_pool(pool: Vec<Permutation>) -> Self {
        Self { pool }
    }

    /// The current pool.
    pub fn pool(&self) -> &[Permutation] {
        &self.pool
    }

    /// Multiplies one element of the pool by another, and returns the product.
    ///
    /// `draw_index(n)` must return a random index below `n`. Stored bitset indices depend on the
    /// order of the draws and of the factors.
    pub fn next_element(&mut self, mut draw_index: impl FnMut(usize) -> usize) -> &Permutation {
        let target_index = draw_index(self.pool.len());
        let factor_index = draw_index(self.pool.len());
        if target_index != factor_index {
            self.pool[target_index] = self.pool[factor_index].then(&self.pool[target_index]);
        }
        &self.pool[target_index]
    }
}
