//! A small group stored as the list of its elements, built by Dimino's algorithm.

use std::hash::Hash;

use rustc_hash::FxHashSet;

/// The group that some elements generate. The identity is the first element.
#[derive(Clone)]
pub struct EnumeratedGroup<T, Multiply = fn(&T, &T) -> T> {
    elements: Vec<T>,
    element_set: FxHashSet<T>,
    generators: Vec<T>,
    multiply: Multiply,
}

impl<T: Clone + Eq + Hash, Multiply: Fn(&T, &T) -> T> EnumeratedGroup<T, Multiply> {
    /// Creates the trivial group of `identity`, with the group operation `multiply`.
    pub fn new(identity: T, multiply: Multiply) -> Self {
        Self {
            element_set: [identity.clone()].into_iter().collect(),
            elements: vec![identity],
            generators: Vec::new(),
            multiply,
        }
    }

    /// The elements.
    pub fn elements(&self) -> &[T] {
        &self.elements
    }

    /// Converts the group to its elements.
    pub fn into_elements(self) -> Vec<T> {
        self.elements
    }

    /// Returns whether `element` is in the group.
    pub fn contains(&self, element: &T) -> bool {
        self.element_set.contains(element)
    }

    /// Adds `generator` and returns true, unless the group's order would exceed `max_order`.
    pub fn try_add_generator(&mut self, generator: T, max_order: usize) -> bool {
        if self.contains(&generator) {
            return true;
        }
        self.generators.push(generator);
        // The cosets of the previous group are contiguous, and each starts with its representative.
        let subgroup_order = self.elements.len();
        let mut coset_start = 0;
        while coset_start < self.elements.len() {
            for generator in &self.generators {
                let representative = (self.multiply)(&self.elements[coset_start], generator);
                if self.element_set.contains(&representative) {
                    continue;
                }
                if self.elements.len() + subgroup_order > max_order {
                    for element in self.elements.drain(subgroup_order..) {
                        self.element_set.remove(&element);
                    }
                    self.generators.pop();
                    return false;
                }
                for index in 0..subgroup_order {
                    let element = (self.multiply)(&self.elements[index], &representative);
                    self.element_set.insert(element.clone());
                    self.elements.push(element);
                }
            }
            coset_start += subgroup_order;
        }
        true
    }
}
