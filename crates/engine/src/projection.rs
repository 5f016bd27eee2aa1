//! Projections of positions that merge colours: coordinates with one byte for each retained slot, on
//! which moves and symmetries act by table lookup.

use cubecensus_puzzle::{Colour, ColourConstraint, Permutation, Position, Space, Symmetry};
use rustc_hash::FxHashMap;

/// The maximum number of values of one slot of a projection.
pub const MAX_SLOT_VALUES: usize = 256;

/// For each index and value of a state, the index and value that result in the inverse state.
pub(crate) type InversionTable = [Vec<(usize, u8)>];

/// A map from colours to values. Orbits whose colours all have one value are omitted.
///
/// A *state* has one byte for each retained slot: the value of the colour on its first sticker.
#[derive(Clone, Debug)]
pub struct Projection {
    slots: Vec<usize>,
    /// For each slot of the space, its index in `slots`.
    state_indices: Vec<Option<usize>>,
    /// For each colour, its value.
    values: Vec<u8>,
    /// For each orbit and value, one colour with that value.
    representative_colours: Vec<Vec<Colour>>,
}

/// The action of one move or symmetry on some slots of a state.
pub(crate) struct SlotMap {
    /// For each slot, the source index in the state, and an index into `value_tables`.
    pub sources: Vec<(usize, usize)>,
    /// The new value for each old value: one table for each orbit and twist that occurs.
    pub value_tables: Vec<Vec<u8>>,
}

impl Projection {
    /// Merges the colours of an orbit of `space` for which `label(orbit, colour)` is equal.
    ///
    /// If two colours are merged, the next colours round their pieces must be merged too. Returns
    /// `None` if an orbit has more than [`MAX_SLOT_VALUES`] values.
    pub fn new(space: &Space, label: impl Fn(usize, Colour) -> Colour) -> Option<Self> {
        let shape = space.shape();
        let mut projection = Self {
            slots: Vec::new(),
            state_indices: vec![None; shape.slot_count()],
            values: Vec::new(),
            representative_colours: Vec::new(),
        };
        for orbit in 0..shape.orbits().len() {
            let mut value_by_label = FxHashMap::default();
            let mut representatives = Vec::new();
            for colour in space.colour_range(orbit) {
                let value = *value_by_label
                    .entry(label(orbit, colour))
                    .or_insert_with(|| {
                        representatives.push(colour);
                        representatives.len() - 1
                    });
                projection.values.push(u8::try_from(value).ok()?);
            }
            if representatives.len() > 1 {
                for slot in shape.slots(orbit) {
                    projection.state_indices[slot] = Some(projection.slots.len());
                    projection.slots.push(slot);
                }
            }
            projection.representative_colours.push(representatives);
        }
        Some(projection)
    }

    /// Returns the smallest colour of the piece of `space` that has `colour`: a label that ignores
    /// orientation.
    pub fn piece_label(space: &Space, colour: Colour) -> Colour {
        space
            .iter_piece_colours(colour)
            .skip(1)
            .take_while(|&other| other != colour)
            .fold(colour, Colour::min)
    }

    /// Returns the retained slots of the space, in the order of a state's bytes.
    pub fn slots(&self) -> &[usize] {
        &self.slots
    }

    /// Returns the index in a state of the space's `slot`, or `None` if the slot is omitted.
    pub fn index_of(&self, slot: usize) -> Option<usize> {
        self.state_indices[slot]
    }

    /// Returns the value of the space's `slot` in `state`, or 0 if the slot is omitted.
    pub fn value_at(&self, state: &[u8], slot: usize) -> u8 {
        self.state_indices[slot].map_or(0, |index| state[index])
    }

    /// Returns the value of `colour`.
    pub fn project_colour(&self, colour: Colour) -> u8 {
        self.values[colour as usize]
    }

    /// Returns, for each value in `orbit`, one colour with that value.
    pub fn representative_colours(&self, orbit: usize) -> &[Colour] {
        &self.representative_colours[orbit]
    }

    /// Returns the maximum number of values of any slot.
    pub fn max_value_count(&self) -> usize {
        self.representative_colours
            .iter()
            .map(Vec::len)
            .max()
            .unwrap_or(1)
    }

    /// Returns the state index and value of each colour that `constraints` exclude from a retained
    /// slot.
    pub(crate) fn list_illegal_values<'a>(
        &self,
        constraints: impl IntoIterator<Item = &'a ColourConstraint>,
    ) -> Vec<(usize, u8)> {
        let project_constraint = |constraint: &'a ColourConstraint| {
            constraint.colours.iter().filter_map(|&colour| {
                Some((self.index_of(constraint.slot)?, self.project_colour(colour)))
            })
        };
        constraints
            .into_iter()
            .flat_map(project_constraint)
            .collect()
    }

    /// Returns whether all colours of `orbit` in `space` have distinct values.
    pub fn determines_orbit(&self, space: &Space, orbit: usize) -> bool {
        self.representative_colours[orbit].len() == space.colour_range(orbit).len()
    }

    /// Returns the state of `position`, a position of `space`.
    pub fn project_position(&self, space: &Space, position: &Position) -> Vec<u8> {
        let project_slot =
            |&slot| self.project_colour(position.colours()[space.shape().stickers(slot).start]);
        self.slots.iter().map(project_slot).collect()
    }

    /// Returns the symmetries of `space` that act on states: they map merged colours to merged colours.
    pub fn find_symmetries(&self, space: &Space) -> Vec<Symmetry> {
        let acts_on_states = |symmetry: &&Symmetry| {
            let map_colour =
                |colour: Colour| self.project_colour(symmetry.colour_map[colour as usize]);
            let mut orbits = self.representative_colours.iter().enumerate();
            orbits.all(|(orbit, representatives)| {
                space.colour_range(orbit).all(|colour| {
                    let representative = representatives[usize::from(self.project_colour(colour))];
                    map_colour(colour) == map_colour(representative)
                })
            })
        };
        space
            .symmetries()
            .iter()
            .filter(acts_on_states)
            .cloned()
            .collect()
    }

    /// Returns the map for slots whose first stickers come from the stickers `sources` of `space`,
    /// with colours replaced by `map_colour`.
    pub(crate) fn map_slots_from(
        &self,
        space: &Space,
        sources: impl Iterator<Item = usize>,
        map_colour: impl Fn(Colour) -> Colour,
    ) -> SlotMap {
        let shape = space.shape();
        let mut value_tables = Vec::new();
        let mut table_indices = FxHashMap::default();
        let map_slot = |sticker| {
            let (slot, twist) = shape.locate_sticker(sticker);
            let orbit = shape.orbit_of(slot);
            let map_value = |&colour: &Colour| {
                let twisted = (0..twist).fold(colour, |colour, _| space.next_colour(colour));
                self.project_colour(map_colour(twisted))
            };
            let table_index = *table_indices.entry((orbit, twist)).or_insert_with(|| {
                value_tables.push(
                    self.representative_colours[orbit]
                        .iter()
                        .map(map_value)
                        .collect(),
                );
                value_tables.len() - 1
            });
            let source_index =
                self.state_indices[slot].expect("moves and symmetries preserve the retained slots");
            (source_index, table_index)
        };
        let sources = sources.map(map_slot).collect();
        SlotMap {
            sources,
            value_tables,
        }
    }

    /// Returns the action on a whole state of `permutation`, of the stickers of `space`, with colours
    /// replaced by `map_colour`. For a move, `map_colour` is the identity.
    pub(crate) fn map_slots(
        &self,
        space: &Space,
        permutation: &Permutation,
        map_colour: impl Fn(Colour) -> Colour,
    ) -> SlotMap {
        let find_source = |&slot: &usize| permutation.source(space.shape().stickers(slot).start);
        self.map_slots_from(space, self.slots.iter().map(find_source), map_colour)
    }

    /// Returns the action of inversion on states, or `None` unless inversion is a symmetry of `space`
    /// that acts on states.
    pub(crate) fn tabulate_inversion(&self, space: &Space) -> Option<Box<InversionTable>> {
        if !space.has_inversion() {
            return None;
        }
        let shape = space.shape();
        let tabulate_slot = |&slot: &usize| {
            let orbit = shape.orbit_of(slot);
            let stickers = shape.stickers(slot);
            let invert_colour = |colour: Colour| {
                let (home_slot, twist) = shape.locate_sticker(colour as usize);
                let untwisted = stickers.start + (stickers.len() - twist) % stickers.len();
                Some((
                    self.state_indices[home_slot]?,
                    self.project_colour(untwisted as Colour),
                ))
            };
            let row: Vec<_> = self.representative_colours[orbit]
                .iter()
                .map(|&colour| invert_colour(colour))
                .collect::<Option<_>>()?;
            let is_consistent = |colour| {
                invert_colour(colour) == Some(row[usize::from(self.project_colour(colour))])
            };
            space.colour_range(orbit).all(is_consistent).then_some(row)
        };
        self.slots.iter().map(tabulate_slot).collect()
    }
}
