//! The parity of the piece permutation on one orbit, by cycle decomposition.

use itertools::Itertools;

use crate::{Permutation, Position, Shape};

impl Shape {
    /// Returns whether `permutation` acts on the pieces of `orbit` as an odd permutation.
    ///
    /// `permutation` must map the stickers of `orbit` to stickers of `orbit`, slot by slot.
    pub fn is_odd_on_orbit(&self, orbit: usize, permutation: &Permutation) -> bool {
        let slots = self.slots(orbit);
        let source_slot = |offset: usize| {
            let first_sticker = self.stickers(slots.start + offset).start;
            self.locate_sticker(permutation.source(first_sticker)).0 - slots.start
        };
        Permutation::from_fn(slots.len(), source_slot).is_odd()
    }

    /// Returns whether sorting the pieces of `orbit` in `position` is an odd permutation.
    ///
    /// Pieces are ordered by their minimum colour. Returns `None` if two pieces are identical,
    /// since the parity is then undefined.
    pub fn is_odd_arrangement(&self, orbit: usize, position: &Position) -> Option<bool> {
        let piece_label = |slot| position.colours()[self.stickers(slot)].iter().min();
        let sorted_pieces = self.slots(orbit).map(piece_label).zip(0..).sorted();
        let (labels, offsets): (Vec<_>, Vec<usize>) = sorted_pieces.unzip();
        let are_distinct = labels.is_sorted_by(|first, second| first < second);
        are_distinct.then(|| Permutation::from_fn(offsets.len(), |rank| offsets[rank]).is_odd())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Orbit, Placement};

    fn build_shape() -> Shape {
        let build_orbit = |pieces, orientations| Orbit {
            name: format!("orbit of {pieces}"),
            pieces,
            orientations,
        };
        Shape::new(vec![build_orbit(2, 2), build_orbit(5, 3)])
    }

    #[test]
    fn parity_equals_inversion_count_mod_2() {
        let shape = build_shape();
        let solved = Position::from_colours((0..shape.sticker_count() as u32).collect());
        for sources in (2..7).permutations(5) {
            let placements = [1, 0].iter().chain(&sources).map(|&from| Placement {
                from,
                twist: from % 2,
            });
            let permutation = shape.permutation(&placements.collect_vec()).unwrap();
            let position = solved.apply_permutation(&permutation);
            let inversions = sources.iter().array_combinations().filter(|[a, b]| a > b);
            let expected = inversions.count() % 2 == 1;

            assert!(shape.is_odd_on_orbit(0, &permutation));
            assert_eq!(shape.is_odd_on_orbit(1, &permutation), expected);
            assert_eq!(shape.is_odd_arrangement(1, &position), Some(expected));
        }
    }

    #[test]
    fn parity_is_undefined_with_identical_pieces() {
        let colours = [0, 1, 1, 0].into_iter().chain(2..17).collect();
        let position = Position::from_colours(colours);
        assert_eq!(build_shape().is_odd_arrangement(0, &position), None);
        assert_eq!(build_shape().is_odd_arrangement(1, &position), Some(false));
    }
}
