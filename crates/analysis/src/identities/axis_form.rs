//! The axis form of a word, computed with a stack and a multiplication table of axis elements.
//!
//! In axis form, each maximal subword on one axis is the normal word of its axis element.

use cubecensus_puzzle::Space;
use itertools::Itertools;

use crate::axes::{Axes, AxisElement};
use crate::word::Word;

/// The product of an axis element and a generator.
#[derive(Clone, Copy)]
enum AxisProduct {
    /// The generator is on another axis.
    OtherAxis,
    /// The product is the axis element with this index.
    Element(usize),
    /// The product is the identity.
    Identity,
}

/// A letter that keeps a word in axis form.
#[derive(Clone, Copy)]
pub(super) struct Continuation {
    pub letter: usize,
    /// The axis element that the word then ends in.
    pub element_index: usize,
}

/// The non-identity elements of all axes, and their products with the generators.
pub(super) struct AxisForm {
    /// For each element, its normal word.
    words: Vec<Word>,
    /// For each generator, the index of its element.
    generator_elements: Vec<usize>,
    /// For each element and generator, their product.
    products: Vec<Vec<AxisProduct>>,
}

impl AxisForm {
    /// Tabulates the `axes` of `space`, whose generators must all cost 1.
    pub fn new(space: &Space, axes: &Axes) -> Self {
        let elements = (axes.elements.iter().enumerate())
            .flat_map(|(axis, elements)| elements.iter().map(move |element| (axis, element)))
            .collect_vec();
        let letters = 0..space.generators().len();
        let generator_elements = (letters.clone())
            .filter_map(|letter| {
                elements
                    .iter()
                    .position(|(_, other)| other.word == [letter])
            })
            .collect_vec();
        let multiply = |axis: usize, element: &AxisElement, letter: usize| {
            if elements[generator_elements[letter]].0 != axis {
                return AxisProduct::OtherAxis;
            }
            let product = element
                .permutation
                .then(&space.generators()[letter].permutation);
            (elements.iter())
                .position(|&(other_axis, other)| other_axis == axis && other.permutation == product)
                .map_or(AxisProduct::Identity, AxisProduct::Element)
        };
        let tabulate_row = |&(axis, element): &(usize, &AxisElement)| {
            let products = letters
                .clone()
                .map(|letter| multiply(axis, element, letter));
            products.collect()
        };
        Self {
            products: elements.iter().map(tabulate_row).collect(),
            words: elements
                .iter()
                .map(|(_, element)| element.word.clone())
                .collect(),
            generator_elements,
        }
    }

    /// Lists the continuations of the empty word.
    pub fn list_first_letters(&self) -> Vec<Continuation> {
        let elements = self.generator_elements.iter().enumerate();
        let continuations = elements.map(|(letter, &element_index)| Continuation {
            letter,
            element_index,
        });
        continuations.collect()
    }

    /// Lists, for each element, the continuations of a word in axis form that ends in it.
    pub fn list_continuations(&self) -> Vec<Vec<Continuation>> {
        let list_row = |(word, products): (&Word, &Vec<AxisProduct>)| {
            let find_continuation = |(letter, &product): (usize, &AxisProduct)| {
                let element_index = match product {
                    AxisProduct::OtherAxis => self.generator_elements[letter],
                    AxisProduct::Element(index)
                        if self.words[index].split_last() == Some((&letter, word)) =>
                    {
                        index
                    }
                    AxisProduct::Element(_) | AxisProduct::Identity => return None,
                };
                Some(Continuation {
                    letter,
                    element_index,
                })
            };
            let products = products.iter().enumerate();
            products.filter_map(find_continuation).collect()
        };
        self.words
            .iter()
            .zip(&self.products)
            .map(list_row)
            .collect()
    }

    /// Returns the axis form of `word`. If a subword cancels, its neighbours on one axis merge.
    pub fn normalise_word(&self, word: impl IntoIterator<Item = usize>) -> Word {
        let mut stack: Vec<usize> = Vec::new();
        for letter in word {
            let last_element = stack.pop();
            match last_element.map(|element| self.products[element][letter]) {
                None | Some(AxisProduct::OtherAxis) => {
                    stack.extend(last_element);
                    stack.push(self.generator_elements[letter]);
                }
                Some(AxisProduct::Element(product)) => stack.push(product),
                Some(AxisProduct::Identity) => {}
            }
        }
        let words = stack.iter().flat_map(|&element| &self.words[element]);
        words.copied().collect()
    }
}
