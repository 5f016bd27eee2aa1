//! Counting symmetry classes by their lexicographically smallest members.
//!
//! Images are compared slot by slot as they are computed, so most comparisons end at once.

use cubecensus_puzzle::{Colour, Space};

use super::encoding::StateEncoding;

/// The numbers of classes that some states represent.
#[derive(Clone, Copy, Default)]
pub(super) struct ClassCounts {
    pub symmetry_class_count: u128,
    pub inversion_class_count: u128,
}

impl ClassCounts {
    /// Returns the classes of `space` whose smallest member is `state`, which has `encoding`.
    pub fn from_state(space: &Space, encoding: &StateEncoding<'_>, state: &[u32]) -> Self {
        let read_colour = |sticker| encoding.read_colour(state, sticker);
        if has_smaller_image(space, 1, read_colour, read_colour) {
            return Self::default();
        }
        let is_smallest_with_inversion = space.has_inversion() && {
            // With inversion, a position's colours are the sources of a permutation.
            let mut inverse = vec![0; space.shape().sticker_count()];
            for sticker in 0..inverse.len() {
                inverse[read_colour(sticker) as usize] = sticker as Colour;
            }
            !has_smaller_image(space, 0, |sticker| inverse[sticker], read_colour)
        };
        Self {
            symmetry_class_count: 1,
            inversion_class_count: is_smallest_with_inversion.into(),
        }
    }
}

impl std::ops::Add for ClassCounts {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            symmetry_class_count: self.symmetry_class_count + other.symmetry_class_count,
            inversion_class_count: self.inversion_class_count + other.inversion_class_count,
        }
    }
}

/// Returns whether a symmetry of `space`, from index `first_symmetry` on, maps the position
/// `source` to one that is smaller than `bound`. Both positions map a sticker to its colour.
fn has_smaller_image(
    space: &Space,
    first_symmetry: usize,
    source: impl Fn(usize) -> Colour,
    bound: impl Fn(usize) -> Colour,
) -> bool {
    let shape = space.shape();
    let first_stickers = (0..shape.slot_count()).map(|slot| shape.stickers(slot).start);
    space.symmetries()[first_symmetry..].iter().any(|symmetry| {
        let image = first_stickers.clone().map(|sticker| {
            symmetry.colour_map[source(symmetry.sticker_permutation.source(sticker)) as usize]
        });
        image.lt(first_stickers.clone().map(&bound))
    })
}
