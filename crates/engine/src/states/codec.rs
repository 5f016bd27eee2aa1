//! The action of moves and symmetries on the states of a projection, by table lookup.

use std::cmp::Ordering;

use cubecensus_puzzle::{Colour, Pattern, Permutation, Position, Space, Symmetry};

use crate::error::{EngineLimit, Error, PlanError};
use crate::projection::Projection;
use crate::request::Engine;

/// The action of one move or symmetry on states.
pub struct StateMap {
    /// For each slot, its source slot and the start of its table in `values`.
    slots: Box<[(u32, u32)]>,
    values: Box<[u8]>,
}

impl StateMap {
    /// Returns the action of `permutation` on the states of `projection`, a projection of `space`.
    pub fn from_move(space: &Space, projection: &Projection, permutation: &Permutation) -> Self {
        Self::new(space, projection, permutation, |colour| colour)
    }

    /// Returns the action of `symmetry` on the states of `projection`, a projection of `space`.
    pub fn from_symmetry(space: &Space, projection: &Projection, symmetry: &Symmetry) -> Self {
        let map_colour = |colour: Colour| symmetry.colour_map[colour as usize];
        Self::new(space, projection, &symmetry.sticker_permutation, map_colour)
    }

    fn new(
        space: &Space,
        projection: &Projection,
        permutation: &Permutation,
        map_colour: impl Fn(Colour) -> Colour,
    ) -> Self {
        let map = projection.map_slots(space, permutation, map_colour);
        let mut values = Vec::new();
        let mut table_starts = Vec::new();
        for table in &map.value_tables {
            table_starts.push(values.len() as u32);
            values.extend(table);
        }
        let slots = map.sources.iter();
        Self {
            slots: (slots.map(|&(source, table)| (source as u32, table_starts[table]))).collect(),
            values: values.into(),
        }
    }

    /// Returns the source of `slot`, and the value of `slot` for each value of that source. The
    /// table may be followed by others.
    pub fn get_slot_table(&self, slot: usize) -> (usize, &[u8]) {
        let (source, start) = self.slots[slot];
        (source as usize, &self.values[start as usize..])
    }

    /// Writes the image of `state` to `image`.
    #[inline]
    pub fn apply(&self, state: &[u8], image: &mut [u8]) {
        for (value, &(source, start)) in image.iter_mut().zip(&self.slots) {
            *value = self.values[start as usize + usize::from(state[source as usize])];
        }
    }

    /// Compares the image of `state` with `other`, lexicographically.
    #[inline]
    pub fn compare_image(&self, state: &[u8], other: &[u8]) -> Ordering {
        for (other_value, &(source, start)) in other.iter().zip(&self.slots) {
            let value = self.values[start as usize + usize::from(state[source as usize])];
            if value != *other_value {
                return value.cmp(other_value);
            }
        }
        Ordering::Equal
    }
}

/// A projection of a space, with the action of each generator and of its inverse.
pub struct StateCodec<'a> {
    pub space: &'a Space,
    pub projection: Projection,
    pub moves: Vec<StateMap>,
    pub inverse_moves: Vec<StateMap>,
}

impl<'a> StateCodec<'a> {
    /// Creates the codec for the labels of `pattern` in `space`, or for whole positions.
    /// `engine` is named in the error if a slot does not fit a byte.
    pub fn new(space: &'a Space, pattern: Option<&Pattern>, engine: Engine) -> Result<Self, Error> {
        let get_label = |_, colour| pattern.map_or(colour, |pattern| pattern.label(colour));
        let limit = EngineLimit::TooWide;
        let projection =
            Projection::new(space, get_label).ok_or(PlanError::Unsupported { engine, limit })?;
        let generators = space.generators().iter().map(|g| &g.permutation);
        let create_map = |permutation: &_| StateMap::from_move(space, &projection, permutation);
        Ok(Self {
            space,
            moves: generators.clone().map(create_map).collect(),
            inverse_moves: generators.map(|g| create_map(&g.inverse())).collect(),
            projection,
        })
    }

    /// Returns the length of a state.
    pub fn state_bytes(&self) -> usize {
        self.projection.slots().len()
    }

    /// Returns the state of `position`.
    pub fn encode(&self, position: &Position) -> Vec<u8> {
        self.projection.project_position(self.space, position)
    }

    /// Returns a position that has `state`.
    pub fn decode(&self, state: &[u8]) -> Position {
        self.space.build_position(|slot| {
            let colours =
                (self.projection).representative_colours(self.space.shape().orbit_of(slot));
            colours[usize::from(self.projection.value_at(state, slot))]
        })
    }
}
