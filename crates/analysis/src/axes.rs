//! Axes: the classes of generators that commute with each other and with no other generator.
//!
//! The abelian subgroup of each axis is enumerated by Dijkstra's algorithm, with a binary heap.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cubecensus_puzzle::{Generator, Permutation, Space};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::Word;

/// The maximum order of an axis's subgroup. An axis of the 7x7x7 has this order.
const MAX_AXIS_ORDER: usize = 4096;
/// The default limit on an axis's order times the sticker count, which bounds the memory.
const MAX_AXIS_STICKERS: usize = 5 << 18;

/// An element of the subgroup of one axis.
#[derive(Clone, Debug)]
pub(crate) struct AxisElement {
    pub permutation: Permutation,
    /// The cost of `word`.
    pub length: u32,
    /// The lexicographically smallest of its shortest words.
    pub word: Word,
}

/// The axes of a space.
#[derive(Clone, Debug)]
pub(crate) struct Axes {
    /// For each axis, its elements other than the identity, by length and then by word.
    pub elements: Vec<Vec<AxisElement>>,
}

impl Axes {
    /// Returns the axes of `space`, or `None` if commutation is not an equivalence relation on its
    /// generators or an axis is too large.
    pub fn from_space(space: &Space) -> Option<Self> {
        Self::with_size_limit(space, MAX_AXIS_STICKERS)
    }

    /// Returns [`Self::from_space`] of `space`, or `None` if the order of an axis times the sticker
    /// count exceeds `max_axis_stickers`.
    pub fn with_size_limit(space: &Space, max_axis_stickers: usize) -> Option<Self> {
        let generators = space.generators();
        let list_commuting = |generator: &Generator| {
            let others = generators.iter();
            others
                .positions(|other| commute(&generator.permutation, &other.permutation))
                .collect_vec()
        };
        let axes = generators.iter().map(list_commuting).unique().collect_vec();
        if axes.iter().map(Vec::len).sum::<usize>() != generators.len() {
            return None;
        }
        let sticker_count = space.shape().sticker_count().max(1);
        let max_order = MAX_AXIS_ORDER.min(max_axis_stickers / sticker_count);
        let elements = axes
            .iter()
            .map(|axis| enumerate_elements(space, axis, max_order));
        Some(Self {
            elements: elements.collect::<Option<_>>()?,
        })
    }
}

/// Returns whether the permutations `first` and `second` commute.
fn commute(first: &Permutation, second: &Permutation) -> bool {
    (0..first.sources().len())
        .all(|point| first.source(second.source(point)) == second.source(first.source(point)))
}

/// Returns the non-identity elements that the generators `axis` of `space` generate, or `None` if
/// their subgroup has more than `max_order` elements.
fn enumerate_elements(space: &Space, axis: &[usize], max_order: usize) -> Option<Vec<AxisElement>> {
    let identity = Permutation::identity(space.shape().sticker_count());
    let mut visited = FxHashSet::from_iter([identity.clone()]);
    let mut elements = vec![AxisElement {
        permutation: identity,
        length: 0,
        word: Word::new(),
    }];
    // Each item is a length, a word, and the index of the element that the word extends.
    let mut queue = BinaryHeap::new();
    let mut expanded_count = 0;
    loop {
        if let Some(parent) = elements.get(expanded_count) {
            // The generators commute, so the smallest word for an element is sorted.
            for &letter in axis
                .iter()
                .filter(|&letter| Some(letter) >= parent.word.last())
            {
                let length = parent.length.checked_add(space.generators()[letter].cost)?;
                let word = [&parent.word[..], &[letter]].concat();
                queue.push(Reverse((length, word, expanded_count)));
            }
            expanded_count += 1;
        }
        let Some(Reverse((length, word, parent_index))) = queue.pop() else {
            return Some(elements.split_off(1));
        };
        let generator = &space.generators()[word[word.len() - 1]];
        let permutation = elements[parent_index]
            .permutation
            .then(&generator.permutation);
        if visited.insert(permutation.clone()) {
            elements.push(AxisElement {
                permutation,
                length,
                word,
            });
        }
        if elements.len() > max_order {
            return None;
        }
    }
}
