//! Orbits, and the numbering of their slots and stickers by prefix sums and lookup tables.

use std::ops::Range;

use crate::permutation::Permutation;

/// The text before the number of each part of an orbit that the moves split, as in `edges #2`.
pub(crate) const ORBIT_PART_SEPARATOR: &str = " #";

/// A set of slots that moves permute among themselves.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Orbit {
    /// The orbit's name.
    pub name: String,
    /// The number of slots.
    pub pieces: usize,
    /// The number of orientations of a piece in a slot.
    pub orientations: usize,
}

/// How a move fills one slot. For a position reached from solved, this is the piece in the slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Placement {
    /// The slot that the piece comes from.
    pub from: usize,
    /// The offset, among the stickers of its new slot, of the sticker that was first in its old one.
    pub twist: usize,
}

/// The orbits of a puzzle, with slots and stickers numbered across all of them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shape {
    orbits: Vec<Orbit>,
    first_slot: Vec<usize>,
    first_sticker: Vec<usize>,
    orbit_of_slot: Vec<usize>,
    slot_of_sticker: Vec<usize>,
}

impl Shape {
    /// Numbers the slots and stickers of `orbits`, in order.
    pub fn new(orbits: Vec<Orbit>) -> Self {
        let mut first_slot = vec![0];
        let mut first_sticker = vec![0];
        let mut orbit_of_slot = Vec::new();
        let mut slot_of_sticker = Vec::new();
        for (index, orbit) in orbits.iter().enumerate() {
            for _ in 0..orbit.pieces {
                slot_of_sticker
                    .extend(std::iter::repeat_n(orbit_of_slot.len(), orbit.orientations));
                first_sticker.push(slot_of_sticker.len());
                orbit_of_slot.push(index);
            }
            first_slot.push(orbit_of_slot.len());
        }
        Self {
            orbits,
            first_slot,
            first_sticker,
            orbit_of_slot,
            slot_of_sticker,
        }
    }

    /// The orbits, in order.
    pub fn orbits(&self) -> &[Orbit] {
        &self.orbits
    }

    /// The number of slots in all orbits.
    pub fn slot_count(&self) -> usize {
        self.orbit_of_slot.len()
    }

    /// The number of stickers in all orbits.
    pub fn sticker_count(&self) -> usize {
        self.slot_of_sticker.len()
    }

    /// The slots of `orbit`.
    pub fn slots(&self, orbit: usize) -> Range<usize> {
        self.first_slot[orbit]..self.first_slot[orbit + 1]
    }

    /// The stickers of `slot`, in cyclic order.
    pub fn stickers(&self, slot: usize) -> Range<usize> {
        self.first_sticker[slot]..self.first_sticker[slot + 1]
    }

    /// The orbit that `slot` belongs to.
    pub fn orbit_of(&self, slot: usize) -> usize {
        self.orbit_of_slot[slot]
    }

    /// Returns the slot of `sticker`, and its offset among that slot's stickers.
    pub fn locate_sticker(&self, sticker: usize) -> (usize, usize) {
        let slot = self.slot_of_sticker[sticker];
        (slot, sticker - self.first_sticker[slot])
    }

    /// The name of `slot`: its orbit's name and its 1-based index there, as in `EDGES.3`.
    pub fn slot_name(&self, slot: usize) -> String {
        let orbit = self.orbit_of(slot);
        format!(
            "{}.{}",
            self.orbits[orbit].name,
            slot - self.first_slot[orbit] + 1
        )
    }

    /// The stickers of all slots of `orbit`.
    pub fn orbit_stickers(&self, orbit: usize) -> Range<usize> {
        let slots = self.slots(orbit);
        self.first_sticker[slots.start]..self.first_sticker[slots.end]
    }

    /// Returns the sticker that is `step_count` after `sticker` in the cyclic order of its slot.
    pub fn rotate_sticker(&self, sticker: usize, step_count: usize) -> usize {
        let (slot, offset) = self.locate_sticker(sticker);
        let stickers = self.stickers(slot);
        stickers.start + (offset + step_count) % stickers.len()
    }

    /// Converts `placements`, one for each slot, to a permutation of the stickers.
    ///
    /// Returns `None` unless each piece occurs once, within its orbit, with a valid twist.
    pub fn permutation(&self, placements: &[Placement]) -> Option<Permutation> {
        let mut sources = Vec::with_capacity(self.sticker_count());
        for (slot, &Placement { from, twist }) in placements.iter().enumerate() {
            let orbit = *self.orbit_of_slot.get(slot)?;
            let orientations = self.orbits[orbit].orientations;
            if !self.slots(orbit).contains(&from) || twist >= orientations {
                return None;
            }
            let first_sticker = self.first_sticker[from];
            sources.extend(
                (0..orientations)
                    .map(|k| self.rotate_sticker(first_sticker, orientations + k - twist) as u32),
            );
        }
        Permutation::from_sources(sources).filter(|_| placements.len() == self.slot_count())
    }

    /// Converts `permutation` of the stickers to a placement for each slot.
    ///
    /// Returns `None` if it splits a piece, reflects one, or moves one out of its orbit.
    pub fn placements(&self, permutation: &Permutation) -> Option<Vec<Placement>> {
        if permutation.sources().len() != self.sticker_count() {
            return None;
        }
        let get_placement = |slot| {
            let stickers = self.stickers(slot);
            let (from, offset) = self.locate_sticker(permutation.source(stickers.start));
            Placement {
                from,
                twist: (stickers.len() - offset % stickers.len()) % stickers.len(),
            }
        };
        let placements: Vec<_> = (0..self.slot_count()).map(get_placement).collect();
        (self.permutation(&placements)? == *permutation).then_some(placements)
    }
}
