//! Short words that make an element even on every orbit, by Gaussian elimination over GF(2).
//!
//! An even element can be solved by 3-cycles. Changing the parity of one orbit late in a solution
//! would instead mean solving all the earlier orbits again.

use cubecensus_puzzle::{Permutation, Shape};

use super::alphabet::{Alphabet, ElementWithWord};

/// A basis, in echelon form, of the vectors of orbit parities that the generators span.
pub(super) struct ParityBasis {
    /// Each element is odd on its pivot orbit, and even on the pivot orbits before it.
    pivots: Vec<(usize, ElementWithWord)>,
}

impl ParityBasis {
    /// Computes the basis for the letters of `alphabet` on the orbits of `shape`.
    pub fn new(shape: &Shape, alphabet: &Alphabet) -> Self {
        let mut basis = Self { pivots: Vec::new() };
        for letter in alphabet.letters() {
            let correction = basis.find_parity_correction(shape, alphabet, &letter.permutation);
            let residue = alphabet.multiply_elements(letter, &correction);
            let mut orbits = 0..shape.orbits().len();
            let pivot = orbits.find(|&orbit| shape.is_odd_on_orbit(orbit, &residue.permutation));
            basis.pivots.extend(pivot.map(|orbit| (orbit, residue)));
        }
        basis
    }

    /// Returns an element over `alphabet` that, applied after `element`, makes it even on every
    /// pivot orbit of `shape`.
    pub fn find_parity_correction(
        &self,
        shape: &Shape,
        alphabet: &Alphabet,
        element: &Permutation,
    ) -> ElementWithWord {
        let mut correction = alphabet.create_identity();
        for (orbit, odd_element) in &self.pivots {
            if shape.is_odd_on_orbit(*orbit, &element.then(&correction.permutation)) {
                correction = alphabet.multiply_elements(&correction, odd_element);
            }
        }
        correction
    }
}
