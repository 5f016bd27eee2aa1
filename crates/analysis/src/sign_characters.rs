//! Sign characters: homomorphisms from words to {+1, -1} that depend only on the position reached.
//!
//! They are the span over GF(2) of the orbits' permutation parities, stored as bit vectors.

use bitvec::prelude::*;
use cubecensus_puzzle::Space;
use itertools::Itertools;

/// The span is not extended once it has this many characters.
const MAX_CHARACTER_COUNT: usize = 4096;

/// Returns the sign characters of `space`, the trivial one first. Bit `i` of a character is set if
/// generator `i` is odd.
pub(crate) fn find_sign_characters(space: &Space) -> Vec<BitVec> {
    let orbits = 0..space.shape().orbits().len();
    let mut characters = vec![bitvec![0; space.generators().len()]];
    for new_character in orbits.filter_map(|orbit| find_orbit_character(space, orbit)) {
        if characters.len() < MAX_CHARACTER_COUNT && !characters.contains(&new_character) {
            let multiply = |character: &BitVec| character.clone() ^ &new_character;
            characters.extend(characters.iter().map(multiply).collect_vec());
        }
    }
    characters
}

/// Returns the parity of each generator of `space` on `orbit`, if a position determines it: the
/// orbit's pieces are distinct, and all goals have the same parity.
fn find_orbit_character(space: &Space, orbit: usize) -> Option<BitVec> {
    let shape = space.shape();
    let goals = space.goals().iter();
    let mut goal_parities = goals.map(|goal| shape.is_odd_arrangement(orbit, goal));
    goal_parities.all_equal_value().ok()??;
    let generators = space.generators().iter();
    let parities = generators.map(|generator| shape.is_odd_on_orbit(orbit, &generator.permutation));
    Some(parities.collect())
}
