//! A bit-packed list of words of equal cost.
//!
//! An entry is a goal index followed by generator indices, each in the minimum number of bits. It
//! needs no length field, because it ends where the costs of its generators add up to the depth.

use bitvec::prelude::*;
use cubecensus_puzzle::Space;
use serde::{Deserialize, Serialize};

/// A position of the last non-empty row.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Antipode {
    /// The index in [`Space::goals`] of the goal that `word` starts from.
    pub goal_index: usize,
    /// A shortest word from any goal to the position, as indices in [`Space::generators`].
    pub word: Vec<usize>,
}

/// Distinct positions at one depth. Every word was replayed before it was stored.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Antipodes {
    depth: u32,
    count: usize,
    goal_count: usize,
    generator_costs: Vec<u32>,
    bit_count: usize,
    packed: Vec<u64>,
}

impl Antipodes {
    /// Returns an empty list for positions of `space` at `depth`.
    pub(super) fn new(space: &Space, depth: u32) -> Self {
        let generators = space.generators().iter();
        Self {
            depth,
            goal_count: space.goals().len(),
            generator_costs: generators.map(|generator| generator.cost).collect(),
            ..Self::default()
        }
    }

    /// Returns an upper bound on the bytes that `count` positions of `space` at `depth` take.
    pub(crate) fn estimate_bytes(space: &Space, depth: u32, count: f64) -> f64 {
        let costs = space.generators().iter().map(|generator| generator.cost);
        let max_word_length = f64::from(depth / costs.min().unwrap_or(1));
        let entry_bits = count_field_bits(space.goals().len()) as f64
            + max_word_length * count_field_bits(space.generators().len()) as f64;
        // The vector's capacity is up to twice its length.
        2.0 * count * entry_bits / 8.0
    }

    /// The distance of every position from the goals.
    pub fn depth(&self) -> u32 {
        self.depth
    }

    /// The number of positions.
    pub fn len(&self) -> usize {
        self.count
    }

    /// Whether the list has no positions.
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// Unpacks the positions one at a time.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Antipode> {
        let mut unread = self.packed.view_bits::<Lsb0>();
        let mut read_field = move |value_count: usize| {
            let (field, rest) = unread.split_at(count_field_bits(value_count));
            unread = rest;
            field.load_le::<usize>()
        };
        (0..self.count).map(move |_| {
            let goal_index = read_field(self.goal_count);
            let mut word = Vec::new();
            let mut cost = 0;
            while cost < self.depth {
                let generator_index = read_field(self.generator_costs.len());
                cost += self.generator_costs[generator_index];
                word.push(generator_index);
            }
            Antipode { goal_index, word }
        })
    }

    /// Appends the position that `word`, whose cost must equal the depth, reaches from `goal_index`.
    pub(super) fn push(&mut self, goal_index: usize, word: impl IntoIterator<Item = usize>) {
        self.write_field(goal_index, self.goal_count);
        for generator_index in word {
            self.write_field(generator_index, self.generator_costs.len());
        }
        self.count += 1;
    }

    /// Appends `value`, which is less than `value_count`.
    fn write_field(&mut self, value: usize, value_count: usize) {
        let start = self.bit_count;
        self.bit_count += count_field_bits(value_count);
        self.packed.resize(self.bit_count.div_ceil(64), 0);
        self.packed.view_bits_mut::<Lsb0>()[start..self.bit_count].store_le(value);
    }
}

/// Returns the width of a field for values less than `value_count`: at least 1, as bitvec requires.
fn count_field_bits(value_count: usize) -> usize {
    value_count.saturating_sub(1).bit_width().max(1) as usize
}
