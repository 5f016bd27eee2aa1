//! A counter-based pseudo-random generator: SplitMix64 of 1, 2, 3 and so on.
//!
//! The bit numbering of version 1 checkpoints depends on this stream, so it cannot come from a
//! library whose streams may change. No count depends on it.

use crate::hash::splitmix64;

/// A stream that is identical in every run.
#[derive(Default)]
pub struct CounterRng {
    counter: u64,
}

impl CounterRng {
    /// Returns an index less than `len`, or 0 if `len` is 0.
    pub fn draw_index(&mut self, len: usize) -> usize {
        self.counter += 1;
        ((u128::from(splitmix64(self.counter)) * len as u128) >> 64) as usize
    }

    /// Returns one of `items`, which must not be empty.
    pub fn choose_item<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.draw_index(items.len())]
    }
}
