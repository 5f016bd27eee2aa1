//! Splits orbits into transitive ones, and removes the slots and orientations that are constant.

use std::collections::BTreeMap;

use itertools::Itertools;
use num_integer::Integer;
use rustc_hash::FxHashMap;

use super::constraint::ColourConstraint;
use crate::group::compute_orbits;
use crate::permutation::Permutation;
use crate::position::{Colour, Position};
use crate::shape::{ORBIT_PART_SEPARATOR, Orbit, Shape};

/// A reduced shape, with the sticker and colour maps from the full shape.
#[derive(Clone, Debug)]
pub(super) struct Reduction {
    pub shape: Shape,
    /// The first colour of each orbit, and then the number of colours.
    pub first_colour: Vec<Colour>,
    /// The successor of each colour in the cyclic order of a piece.
    pub next_colour: Vec<Colour>,
    /// For each reduced sticker, the full sticker whose colour it has.
    reduced_to_full: Vec<usize>,
    /// For each full sticker, the reduced sticker that represents it.
    full_to_reduced: Vec<Option<u32>>,
    /// The reduced colour, by orbit and full colour.
    reduced_colours: FxHashMap<(usize, Colour), Colour>,
    /// The omitted full stickers, each with its constant colour.
    constant_stickers: Vec<(usize, Colour)>,
}

/// Slots on which the moves are transitive.
struct Suborbit {
    /// The orbit of the full shape that contains the slots.
    full_orbit: usize,
    /// For each slot, the sticker that becomes its first.
    first_stickers: Vec<usize>,
    /// The number of distinguishable orientations of a piece in one slot.
    orientation_count: usize,
}

impl Reduction {
    /// Reduces `full_shape` for the positions that `moves` reach from `goals`.
    pub fn new(full_shape: &Shape, moves: &[&Permutation], goals: &[Position]) -> Self {
        let is_variable = |suborbit: &Suborbit| {
            let mut colours = goals
                .iter()
                .cartesian_product(&suborbit.first_stickers)
                .map(|(goal, &sticker)| goal.colours()[sticker]);
            suborbit.orientation_count > 1 || !colours.all_equal()
        };
        let (variable, constant): (Vec<_>, Vec<_>) = find_suborbits(full_shape, moves, goals)
            .into_iter()
            .partition(is_variable);
        let mut reduced_to_full = Vec::new();
        let mut full_to_reduced = vec![None; full_shape.sticker_count()];
        for suborbit in &variable {
            let orientation_count = suborbit.orientation_count;
            for &first_sticker in &suborbit.first_stickers {
                let get_sticker = |offset| full_shape.rotate_sticker(first_sticker, offset);
                for offset in 0..full_shape.orbits()[suborbit.full_orbit].orientations {
                    full_to_reduced[get_sticker(offset)] =
                        Some((reduced_to_full.len() + offset % orientation_count) as u32);
                }
                reduced_to_full.extend((0..orientation_count).map(get_sticker));
            }
        }
        let constant_stickers = constant
            .iter()
            .flat_map(|suborbit| &suborbit.first_stickers)
            .map(|&sticker| (sticker, goals[0].colours()[sticker]));
        let mut reduction = Self {
            shape: Shape::new(name_orbits(full_shape, &variable)),
            first_colour: vec![0],
            next_colour: Vec::new(),
            reduced_to_full,
            full_to_reduced,
            reduced_colours: FxHashMap::default(),
            constant_stickers: constant_stickers.collect(),
        };
        reduction.number_colours(goals);
        reduction
    }

    /// Returns the reduction that retains only `orbit` of this one.
    pub fn restrict_to_orbit(&self, orbit: usize) -> Self {
        let stickers = self.shape.orbit_stickers(orbit);
        let first_colour = self.first_colour[orbit];
        let restrict_sticker = |sticker: &Option<u32>| {
            sticker
                .filter(|&sticker| stickers.contains(&(sticker as usize)))
                .map(|sticker| sticker - stickers.start as u32)
        };
        let reduced_colours = self
            .reduced_colours
            .iter()
            .filter(|((colour_orbit, _), _)| *colour_orbit == orbit)
            .map(|(&(_, full_colour), colour)| ((0, full_colour), colour - first_colour));
        let next_colours =
            &self.next_colour[first_colour as usize..self.first_colour[orbit + 1] as usize];
        Self {
            shape: Shape::new(vec![self.shape.orbits()[orbit].clone()]),
            first_colour: vec![0, next_colours.len() as Colour],
            next_colour: next_colours
                .iter()
                .map(|colour| colour - first_colour)
                .collect(),
            full_to_reduced: self.full_to_reduced.iter().map(restrict_sticker).collect(),
            reduced_to_full: self.reduced_to_full[stickers].to_vec(),
            reduced_colours: reduced_colours.collect(),
            constant_stickers: Vec::new(),
        }
    }

    /// Reduces `permutation` of the full shape, unless it exchanges retained and omitted stickers.
    pub fn reduce_permutation(&self, permutation: &Permutation) -> Option<Permutation> {
        let sources = self
            .reduced_to_full
            .iter()
            .map(|&sticker| self.full_to_reduced[permutation.source(sticker)]);
        Permutation::from_sources(sources.collect::<Option<_>>()?)
    }

    /// Reduces `position` of the full shape, unless it has a colour outside that colour's orbits.
    pub fn reduce_position(&self, position: &Position) -> Option<Position> {
        let full_colours = position.colours();
        let mut constant_stickers = self.constant_stickers.iter();
        if constant_stickers.any(|&(sticker, colour)| full_colours[sticker] != colour) {
            return None;
        }
        let reduce_sticker = |(sticker, &full_sticker): (usize, &usize)| {
            let slot = self.shape.locate_sticker(sticker).0;
            self.reduce_colour(slot, full_colours[full_sticker])
        };
        let colours = self.reduced_to_full.iter().enumerate().map(reduce_sticker);
        colours.collect::<Option<_>>().map(Position::from_colours)
    }

    /// Reduces `constraint` on `full_shape`. Returns `None` if no position can violate it.
    pub fn reduce_constraint(
        &self,
        full_shape: &Shape,
        constraint: &ColourConstraint,
    ) -> Option<ColourConstraint> {
        let sticker = self.full_to_reduced[full_shape.stickers(constraint.slot).start]?;
        let (slot, _) = self.shape.locate_sticker(sticker as usize);
        let colours = constraint
            .colours
            .iter()
            .filter_map(|&colour| self.reduce_colour(slot, colour))
            .sorted()
            .collect_vec();
        (!colours.is_empty()).then_some(ColourConstraint { slot, colours })
    }

    /// Returns the reduced orbit and the full colour of each reduced colour.
    pub fn list_full_colours(&self) -> Vec<(usize, Colour)> {
        let entries = self.reduced_colours.iter();
        let sorted = entries.sorted_by_key(|&(_, colour)| colour);
        sorted.map(|(&key, _)| key).collect()
    }

    /// Returns the number of `full_colour` in the reduced `slot`, if it can occur there.
    fn reduce_colour(&self, slot: usize, full_colour: Colour) -> Option<Colour> {
        let key = (self.shape.orbit_of(slot), full_colour);
        self.reduced_colours.get(&key).copied()
    }

    /// Numbers colours by first occurrence in `goals`, so that distinct pieces have colour i at i.
    fn number_colours(&mut self, goals: &[Position]) {
        for orbit in 0..self.shape.orbits().len() {
            for (goal, sticker) in goals
                .iter()
                .cartesian_product(self.shape.orbit_stickers(orbit))
            {
                let [colour, successor] = [0, 1].map(|offset| {
                    let full_sticker =
                        self.reduced_to_full[self.shape.rotate_sticker(sticker, offset)];
                    let next_number = self.reduced_colours.len() as Colour;
                    let key = (orbit, goal.colours()[full_sticker]);
                    *self.reduced_colours.entry(key).or_insert(next_number)
                });
                self.next_colour.resize(self.reduced_colours.len(), 0);
                self.next_colour[colour as usize] = successor;
            }
            self.first_colour.push(self.reduced_colours.len() as Colour);
        }
    }
}

/// Returns the orbits of the slots of `shape` under `moves`, with the orientations that `goals` show.
fn find_suborbits(shape: &Shape, moves: &[&Permutation], goals: &[Position]) -> Vec<Suborbit> {
    // The minimum root among a slot's stickers is the first sticker of its suborbit's first slot.
    let roots = compute_orbits(shape.sticker_count(), moves);
    let mut slots_by_root: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for slot in 0..shape.slot_count() {
        let min_root = roots[shape.stickers(slot)].iter().min();
        let min_root = *min_root.expect("a slot has a sticker");
        slots_by_root.entry(min_root).or_default().push(slot);
    }
    let create_suborbit = |(root, slots): (usize, Vec<usize>)| {
        let count_colours = |(goal, &slot): (&Position, &usize)| {
            goal.colours()[shape.stickers(slot)].iter().unique().count()
        };
        let colour_counts = goals.iter().cartesian_product(&slots).map(count_colours);
        let period = colour_counts.fold(1, |lcm: usize, count| lcm.lcm(&count));
        let iter_root_images = |slot| {
            shape
                .stickers(slot)
                .filter(|&sticker| roots[sticker] == root)
        };
        // True if a piece has only one distinguishable orientation in each slot.
        let is_orientation_determined =
            iter_root_images(slots[0]).all(|sticker| (sticker - root) % period == 0);
        let find_first_sticker = |&slot: &usize| {
            if is_orientation_determined {
                iter_root_images(slot).next()
            } else {
                shape.stickers(slot).next()
            }
        };
        Suborbit {
            full_orbit: shape.orbit_of(slots[0]),
            first_stickers: slots.iter().filter_map(find_first_sticker).collect(),
            orientation_count: if is_orientation_determined { 1 } else { period },
        }
    };
    slots_by_root.into_iter().map(create_suborbit).collect()
}

/// Converts `suborbits` to orbits, with numbered names where an orbit of `full_shape` splits.
fn name_orbits(full_shape: &Shape, suborbits: &[Suborbit]) -> Vec<Orbit> {
    let mut orbits = Vec::new();
    for siblings in suborbits.chunk_by(|left, right| left.full_orbit == right.full_orbit) {
        let name = &full_shape.orbits()[siblings[0].full_orbit].name;
        for (index, suborbit) in siblings.iter().enumerate() {
            orbits.push(Orbit {
                name: match siblings.len() {
                    1 => name.clone(),
                    _ => format!("{name}{ORBIT_PART_SEPARATOR}{}", index + 1),
                },
                pieces: suborbit.first_stickers.len(),
                orientations: suborbit.orientation_count,
            });
        }
    }
    orbits
}
