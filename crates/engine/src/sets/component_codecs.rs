//! The states of a goal set's components. Components that a symmetry maps to each other share the
//! states, and so the table, of the first.

use cubecensus_puzzle::{Colour, GoalComponent, Position, Space, Symmetry};

use crate::error::Error;
use crate::request::Engine;
use crate::states::StateCodec;

/// The map from a position to the state that gives its distance from one component.
pub struct ComponentView {
    /// The index of the table that has the state.
    pub table_index: usize,
    /// For each byte of the state, the sticker of the position that determines it.
    pub stickers: Vec<usize>,
    /// For each colour of that sticker, the byte.
    values: Vec<u8>,
}

impl ComponentView {
    /// Returns the view that maps a position by `symmetry`, and encodes it by `codec`, which is
    /// that of table `table_index`.
    fn new(table_index: usize, codec: &StateCodec<'_>, symmetry: &Symmetry) -> Self {
        let (shape, projection) = (codec.space.shape(), &codec.projection);
        Self {
            table_index,
            stickers: (projection.slots().iter())
                .map(|&slot| (symmetry.sticker_permutation).source(shape.stickers(slot).start))
                .collect(),
            values: (symmetry.colour_map.iter())
                .map(|&colour| projection.project_colour(colour))
                .collect(),
        }
    }

    /// Returns the byte of a state for `colour`.
    pub fn encode_colour(&self, colour: Colour) -> u8 {
        self.values[colour as usize]
    }

    /// Returns the state of `position`.
    pub fn encode(&self, position: &Position) -> Vec<u8> {
        (self.stickers.iter())
            .map(|&sticker| self.encode_colour(position.colours()[sticker]))
            .collect()
    }
}

/// The codecs of the goal components of a space.
pub struct ComponentCodecs<'a> {
    /// The components that need a table, each with the codec of its states.
    pub tables: Vec<(&'a GoalComponent, StateCodec<'a>)>,
    /// The view of each component of the space.
    pub views: Vec<ComponentView>,
}

impl<'a> ComponentCodecs<'a> {
    /// Creates the codecs of `space`. `engine` is named in an error.
    pub fn new(space: &'a Space, engine: Engine) -> Result<Self, Error> {
        let components = space.goal_components();
        let mut tables = Vec::new();
        let mut views: Vec<ComponentView> = Vec::new();
        for (index, component) in components.iter().enumerate() {
            // The first image of a component has no earlier image, so it has its own table.
            let earlier_images = space.symmetries().iter().filter_map(|symmetry| {
                let image_index = component.find_image(symmetry, &components[..index])?;
                Some((views[image_index].table_index, image_index, symmetry))
            });
            let (table_index, symmetry) = match earlier_images.min_by_key(|image| image.1) {
                Some((table_index, _, symmetry)) => (table_index, symmetry),
                None => {
                    let codec = StateCodec::new(space, Some(component.pattern()), engine)?;
                    tables.push((component, codec));
                    (tables.len() - 1, &space.symmetries()[0])
                }
            };
            let (_, codec) = &tables[table_index];
            views.push(ComponentView::new(table_index, codec, symmetry));
        }
        Ok(Self { tables, views })
    }
}
