//! A partial bijection of colours that is extended transactionally.

use crate::position::Colour;

/// An injective map of some colours.
pub(super) struct ColourMap {
    images: Vec<Option<Colour>>,
    is_image: Vec<bool>,
}

impl ColourMap {
    /// Creates the empty map on `colour_count` colours.
    pub fn new(colour_count: usize) -> Self {
        Self {
            images: vec![None; colour_count],
            is_image: vec![false; colour_count],
        }
    }

    /// Adds all `pairs` of a colour and its image, or none if they conflict. Returns which.
    pub fn try_extend(&mut self, mut pairs: impl Iterator<Item = (Colour, Colour)>) -> bool {
        let mut added = Vec::new();
        let is_consistent = pairs.all(|(colour, image)| match self.images[colour as usize] {
            Some(known_image) => known_image == image,
            None if self.is_image[image as usize] => false,
            None => {
                self.images[colour as usize] = Some(image);
                self.is_image[image as usize] = true;
                added.push((colour, image));
                true
            }
        });
        if !is_consistent {
            for (colour, image) in added {
                self.images[colour as usize] = None;
                self.is_image[image as usize] = false;
            }
        }
        is_consistent
    }

    /// Converts the map to the image of each colour, if it is total.
    pub fn into_images(self) -> Option<Vec<Colour>> {
        self.images.into_iter().collect()
    }
}
