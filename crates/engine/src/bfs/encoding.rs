//! Packed states, with one value of 1, 2 or 4 bytes for each slot, and the action of moves on them.
//!
//! A slot's value identifies the colour of its first sticker, which determines the other stickers.

use bytemuck::Pod;
use cubecensus_puzzle::{Colour, Permutation, Position, Space};

use crate::projection::Projection;

/// The minimum mean length of runs of consecutive sources for which block copies beat a gather.
const MIN_MEAN_RUN_LENGTH: usize = 12;

/// An unsigned integer type that holds a slot's value.
trait SlotValue: Pod + Into<u32> {
    /// Converts `value`, which fits the type.
    fn from_u32(value: u32) -> Self;
}

impl SlotValue for u8 {
    fn from_u32(value: u32) -> Self {
        value as Self
    }
}

impl SlotValue for u16 {
    fn from_u32(value: u32) -> Self {
        value as Self
    }
}

impl SlotValue for u32 {
    fn from_u32(value: u32) -> Self {
        value
    }
}

/// The packing of positions, or of their projections, into fixed-length arrays of `u32` words.
pub struct StateEncoding<'a> {
    space: &'a Space,
    /// The slots of the space that are stored, in order.
    slots: Vec<usize>,
    value_bytes: usize,
    /// For each colour, its value within its orbit.
    colour_values: Vec<u32>,
    /// For each orbit, the index in `rotation_starts` of its value 0.
    orbit_offsets: Vec<u32>,
    /// For each orbit and value, the index in `rotated_colours` of a colour with that value.
    rotation_starts: Vec<u32>,
    /// The colours round each piece, repeated so that any twist can be added to an index.
    rotated_colours: Vec<Colour>,
    /// Pairs of a slot and a value that it may not have.
    illegal_values: Vec<(usize, u32)>,
}

/// A move, tabulated for states.
pub struct StateMap {
    sources: Sources,
    twists: Vec<Twist>,
}

/// The slot that each slot of a state is filled from.
enum Sources {
    Gather(Vec<u32>),
    Runs(Vec<Run>),
}

/// Consecutive slots that are filled from consecutive sources.
struct Run {
    source_index: usize,
    len: usize,
}

/// A change of orientation in one slot, after the pieces have moved.
struct Twist {
    slot_index: u32,
    orbit_offset: u32,
    sticker_offset: u32,
}

impl<'a> StateEncoding<'a> {
    /// Creates the encoding of whole positions of `space`.
    pub fn new(space: &'a Space) -> Self {
        let orbits = 0..space.shape().orbits().len();
        let value_colours: Vec<Vec<_>> = orbits
            .map(|orbit| space.colour_range(orbit).collect())
            .collect();
        let colour_values = value_colours
            .iter()
            .flat_map(|colours| 0..colours.len() as u32);
        let slots = (0..space.shape().slot_count()).collect();
        let mut encoding = Self::from_parts(space, slots, colour_values.collect(), &value_colours);
        for constraint in space.constraints() {
            let orbit_colours = space.colour_range(space.shape().orbit_of(constraint.slot));
            for colour in constraint
                .colours
                .iter()
                .filter(|colour| orbit_colours.contains(colour))
            {
                encoding
                    .illegal_values
                    .push((constraint.slot, colour - orbit_colours.start));
            }
        }
        encoding
    }

    /// Creates the encoding of the states of `projection`, without the constraints of `space`.
    pub fn from_projection(space: &'a Space, projection: &Projection) -> Self {
        let orbits = 0..space.shape().orbits().len();
        let colours = orbits.clone().flat_map(|orbit| space.colour_range(orbit));
        let colour_values = colours.map(|colour| projection.project_colour(colour).into());
        let value_colours: Vec<_> = orbits
            .map(|orbit| projection.representative_colours(orbit).to_vec())
            .collect();
        let slots = projection.slots().to_vec();
        Self::from_parts(space, slots, colour_values.collect(), &value_colours)
    }

    /// Creates an encoding of the `slots` of `space`, in which each colour has its entry in
    /// `colour_values`. `value_colours` has one colour for each orbit and value.
    fn from_parts(
        space: &'a Space,
        slots: Vec<usize>,
        colour_values: Vec<u32>,
        value_colours: &[Vec<Colour>],
    ) -> Self {
        let mut colour_starts = vec![None; colour_values.len()];
        let mut orbit_offsets = Vec::new();
        let mut rotation_starts = Vec::new();
        let mut rotated_colours = Vec::new();
        for (orbit, colours) in space.shape().orbits().iter().zip(value_colours) {
            orbit_offsets.push(rotation_starts.len() as u32);
            for &colour in colours {
                if colour_starts[colour as usize].is_none() {
                    for rotated in space
                        .iter_piece_colours(colour)
                        .take(2 * orbit.orientations)
                    {
                        colour_starts[rotated as usize].get_or_insert(rotated_colours.len() as u32);
                        rotated_colours.push(rotated);
                    }
                }
                rotation_starts.extend(colour_starts[colour as usize]);
            }
        }
        Self {
            space,
            slots,
            value_bytes: choose_value_bytes(value_colours.iter().map(Vec::len)),
            colour_values,
            orbit_offsets,
            rotation_starts,
            rotated_colours,
            illegal_values: Vec::new(),
        }
    }

    /// Returns the bytes of one packed position of `space`.
    pub fn bytes_per_position(space: &Space) -> usize {
        let orbits = 0..space.shape().orbits().len();
        let value_bytes = choose_value_bytes(orbits.map(|orbit| space.colour_range(orbit).len()));
        4 * count_words(space.shape().slot_count(), value_bytes)
    }

    /// Returns the number of `u32` words of a state.
    pub fn words_per_state(&self) -> usize {
        count_words(self.slots.len(), self.value_bytes)
    }

    /// Returns whether `state` meets the constraints of the space.
    #[inline]
    pub fn is_legal(&self, state: &[u32]) -> bool {
        self.illegal_values
            .iter()
            .all(|&(slot, value)| self.read_value(state, slot) != value)
    }

    /// Returns the value of `colour` within its orbit.
    fn colour_value(&self, colour: Colour) -> u32 {
        self.colour_values[colour as usize]
    }

    /// Returns the value at `slot_index` in `state`.
    #[inline]
    fn read_value(&self, state: &[u32], slot_index: usize) -> u32 {
        match self.value_bytes {
            1 => bytemuck::cast_slice::<_, u8>(state)[slot_index].into(),
            2 => bytemuck::cast_slice::<_, u16>(state)[slot_index].into(),
            _ => state[slot_index],
        }
    }

    /// Returns the colour of `sticker` in `state`. The encoding must be of whole positions.
    #[inline]
    pub(super) fn read_colour(&self, state: &[u32], sticker: usize) -> Colour {
        let shape = self.space.shape();
        let (slot, sticker_offset) = shape.locate_sticker(sticker);
        let orbit_offset = self.orbit_offsets[shape.orbit_of(slot)];
        self.rotate_colour(
            orbit_offset + self.read_value(state, slot),
            sticker_offset as u32,
        )
    }

    /// Returns the colour that lies `sticker_offset` stickers round the piece from the value at
    /// `value_index` in `rotation_starts`.
    #[inline]
    fn rotate_colour(&self, value_index: u32, sticker_offset: u32) -> Colour {
        self.rotated_colours[(self.rotation_starts[value_index as usize] + sticker_offset) as usize]
    }

    /// Returns the state of `position`.
    pub fn encode_position(&self, position: &Position) -> Vec<u32> {
        let mut state = vec![0; self.words_per_state()];
        for (slot_index, &slot) in self.slots.iter().enumerate() {
            let first_sticker = self.space.shape().stickers(slot).start;
            let value = self.colour_value(position.colours()[first_sticker]);
            match self.value_bytes {
                1 => bytemuck::cast_slice_mut(&mut state)[slot_index] = u8::from_u32(value),
                2 => bytemuck::cast_slice_mut(&mut state)[slot_index] = u16::from_u32(value),
                _ => state[slot_index] = value,
            }
        }
        state
    }

    /// Returns the position of `state`. The encoding must be of whole positions.
    pub fn decode_position(&self, state: &[u32]) -> Position {
        let stickers = 0..self.space.shape().sticker_count();
        Position::from_colours(
            stickers
                .map(|sticker| self.read_colour(state, sticker))
                .collect(),
        )
    }

    /// Tabulates the action of `permutation` on states.
    pub fn tabulate_move(&self, permutation: &Permutation) -> StateMap {
        let shape = self.space.shape();
        let mut sources = Vec::with_capacity(self.slots.len());
        let mut twists = Vec::new();
        for (slot_index, &slot) in self.slots.iter().enumerate() {
            let (source_slot, sticker_offset) =
                shape.locate_sticker(permutation.source(shape.stickers(slot).start));
            // Orbits are stored whole, so slots of one orbit keep their distance.
            sources.push((slot_index + source_slot - slot) as u32);
            if sticker_offset != 0 {
                twists.push(Twist {
                    slot_index: slot_index as u32,
                    orbit_offset: self.orbit_offsets[shape.orbit_of(slot)],
                    sticker_offset: sticker_offset as u32,
                });
            }
        }
        let runs = sources.chunk_by(|&source, &next| source + 1 == next);
        let sources = if runs.clone().count() * MIN_MEAN_RUN_LENGTH <= sources.len() {
            let create_run = |run: &[u32]| Run {
                source_index: run[0] as usize,
                len: run.len(),
            };
            Sources::Runs(runs.map(create_run).collect())
        } else {
            Sources::Gather(sources)
        };
        StateMap { sources, twists }
    }

    /// Writes the image of `state` under `map` to `image`, whose padding must be zero.
    #[inline]
    pub fn apply_move(&self, map: &StateMap, state: &[u32], image: &mut [u32]) {
        use bytemuck::{cast_slice, cast_slice_mut};
        match self.value_bytes {
            1 => self.permute_values::<u8>(map, cast_slice(state), cast_slice_mut(image)),
            2 => self.permute_values::<u16>(map, cast_slice(state), cast_slice_mut(image)),
            _ => self.permute_values(map, state, image),
        }
    }

    /// Writes the image of the values in `state` under `map` to `image`.
    #[inline]
    fn permute_values<T: SlotValue>(&self, map: &StateMap, state: &[T], image: &mut [T]) {
        match &map.sources {
            Sources::Gather(sources) => {
                for (value, &source) in image.iter_mut().zip(sources) {
                    *value = state[source as usize];
                }
            }
            Sources::Runs(runs) => {
                let mut start = 0;
                for &Run { source_index, len } in runs {
                    image[start..][..len].copy_from_slice(&state[source_index..][..len]);
                    start += len;
                }
            }
        }
        for twist in &map.twists {
            let value = &mut image[twist.slot_index as usize];
            let value_index = twist.orbit_offset + (*value).into();
            let colour = self.rotate_colour(value_index, twist.sticker_offset);
            *value = T::from_u32(self.colour_value(colour));
        }
    }
}

/// Returns the bytes that hold a value, for orbits with `value_counts` values.
fn choose_value_bytes(value_counts: impl Iterator<Item = usize>) -> usize {
    match value_counts.max().unwrap_or(0) {
        ..=0x100 => 1,
        0x101..=0x1_0000 => 2,
        _ => 4,
    }
}

/// Returns the `u32` words, at least one, that hold `slot_count` values of `value_bytes` each.
fn count_words(slot_count: usize, value_bytes: usize) -> usize {
    (slot_count * value_bytes).div_ceil(4).max(1)
}
