//! Encodes ksolve's `Block` (bandaged pieces) as an extra orbit with slot constraints.
//!
//! ksolve forbids a move that would move some pieces of a block but not all. A breadth-first search
//! lists the slot sets that the block can occupy. Each is a slot of a new orbit, in which one marker
//! piece tracks the block. A move that would split the block takes the marker round a private cycle
//! of illegal slots, as long as the move's order, so all its powers are illegal too.

use itertools::Itertools;
use num_traits::ToPrimitive;
use rustc_hash::FxHashMap;

use crate::definition::{MoveEffect, SlotConstraint};
use crate::files::builder::{DefinitionBuilder, ParseError};
use crate::limits::MAX_STICKERS;
use crate::piece::Piece;
use crate::shape::{Orbit, Placement, Shape};

const BLANK_LABEL: u32 = 0;
const MARKER_LABEL: u32 = 1;

/// Maximum slots visited in the searches for all blocks, which bounds their time and memory.
const MAX_SEARCH_WORK: usize = 1 << 24;

/// One `Block` of a file.
pub(super) struct Bandage {
    pub line: usize,
    /// The solved slots of the block's pieces, sorted.
    pub slots: Vec<usize>,
}

/// The action of one move on the puzzle's own slots.
struct SlotAction {
    destinations: Vec<usize>,
    is_moved: Vec<bool>,
    order: usize,
}

/// The slots of a block's orbit, and the moves' action on them. Slot 0 is the solved one.
struct MarkerOrbit {
    is_illegal: Vec<bool>,
    /// For each move, the source and the destination of each slot that it moves.
    transitions: Vec<Vec<(usize, usize)>>,
}

/// Adds an orbit to `builder` for each of `bandages`.
///
/// `marked_slots` has, for each move given by placements, the slots that turn without changing.
pub(super) fn add_bandages(
    builder: &mut DefinitionBuilder,
    bandages: &[Bandage],
    marked_slots: &[Vec<usize>],
) -> Result<(), ParseError> {
    if bandages.is_empty() {
        return Ok(());
    }
    let shape = Shape::new(builder.definition.orbits.clone());
    let actions = (iter_placements(builder).zip(marked_slots))
        .map(|(placements, marked_slots)| compute_action(&shape, placements, marked_slots))
        .collect_vec();
    let mut remaining_work = MAX_SEARCH_WORK;
    for (number, bandage) in (1..).zip(bandages) {
        let marker_orbit = search_locations(&bandage.slots, &actions, &mut remaining_work);
        let marker_orbit = marker_orbit.ok_or_else(|| {
            ParseError::at_line(bandage.line, "this Block has too many locations to track")
        })?;
        let slot_count = marker_orbit.is_illegal.len();
        let orbit = Orbit {
            name: format!("block-{number}"),
            pieces: slot_count,
            orientations: 1,
        };
        let first_slot = builder.add_orbit(bandage.line, orbit)?.first_slot;
        for (index, &is_illegal) in marker_orbit.is_illegal.iter().enumerate() {
            builder.definition.solved.push(Piece {
                label: if index == 0 {
                    MARKER_LABEL
                } else {
                    BLANK_LABEL
                },
                twist: 0,
                orientations: 1,
            });
            builder
                .definition
                .constraints
                .extend(is_illegal.then(|| SlotConstraint {
                    slot: first_slot + index,
                    labels: vec![MARKER_LABEL],
                }));
        }
        for (placements, transitions) in iter_placements(builder).zip(marker_orbit.transitions) {
            let slots = first_slot..first_slot + slot_count;
            placements.extend(slots.map(|from| Placement { from, twist: 0 }));
            for (source, destination) in transitions {
                placements[first_slot + destination].from = first_slot + source;
            }
        }
    }
    Ok(())
}

/// Iterates over the moves of `builder` that are given by placements.
fn iter_placements(builder: &mut DefinitionBuilder) -> impl Iterator<Item = &mut Vec<Placement>> {
    builder
        .definition
        .moves
        .iter_mut()
        .filter_map(|named| match &mut named.effect {
            MoveEffect::Placements(placements) => Some(placements),
            MoveEffect::Sequence(_) => None,
        })
}

/// Computes the action on `shape` of the move with `placements` and `marked_slots`.
fn compute_action(shape: &Shape, placements: &[Placement], marked_slots: &[usize]) -> SlotAction {
    let permutation = shape
        .permutation(placements)
        .expect("the rows were checked");
    let mut action = SlotAction {
        destinations: vec![0; placements.len()],
        is_moved: vec![false; placements.len()],
        order: permutation.order().to_usize().unwrap_or(usize::MAX),
    };
    for (slot, placement) in placements.iter().enumerate() {
        action.destinations[placement.from] = slot;
        action.is_moved[slot] = placement.from != slot || placement.twist != 0;
    }
    for &slot in marked_slots {
        action.is_moved[slot] = true;
    }
    action
}

/// Searches the locations that `actions` give a block that starts in `solved_slots`.
///
/// Returns `None` if they exceed the sticker limit or `remaining_work`, which is reduced.
fn search_locations(
    solved_slots: &[usize],
    actions: &[SlotAction],
    remaining_work: &mut usize,
) -> Option<MarkerOrbit> {
    let mut orbit = MarkerOrbit {
        is_illegal: vec![false],
        transitions: vec![Vec::new(); actions.len()],
    };
    let mut marker_slots = FxHashMap::from_iter([(solved_slots.to_vec(), 0)]);
    let mut queue = std::collections::VecDeque::from([solved_slots.to_vec()]);
    while let Some(location) = queue.pop_front() {
        let source = marker_slots[&location];
        for (action, transitions) in actions.iter().zip(&mut orbit.transitions) {
            *remaining_work = remaining_work.checked_sub(location.len() + 1)?;
            let moved_count = location
                .iter()
                .filter(|&&slot| action.is_moved[slot])
                .count();
            if moved_count == location.len() {
                let image = location.iter().map(|&slot| action.destinations[slot]);
                let destination = *marker_slots
                    .entry(image.sorted().collect())
                    .or_insert_with_key(|image| {
                        queue.push_back(image.clone());
                        orbit.is_illegal.push(false);
                        orbit.is_illegal.len() - 1
                    });
                transitions.push((source, destination));
            } else if moved_count > 0 {
                let start = orbit.is_illegal.len();
                let end = start
                    .checked_add(action.order - 1)
                    .filter(|&end| end <= MAX_STICKERS)?;
                orbit.is_illegal.resize(end, true);
                let cycle = std::iter::once(source).chain(start..end).chain([source]);
                transitions.extend(cycle.tuple_windows::<(_, _)>());
            }
        }
    }
    Some(orbit)
}
