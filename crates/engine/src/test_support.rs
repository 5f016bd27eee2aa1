//! Spaces, thread pools and naive searches for the unit tests of the kernels, the symmetry tables
//! and the coset engine.

use std::collections::HashSet;

use cubecensus_puzzle::{Position, Space};

#[path = "../tests/engine/random_spaces.rs"]
pub mod random_spaces;

/// Runs `work` on a new pool of `thread_count` threads.
pub fn run_on_threads<T: Send>(thread_count: usize, work: impl FnOnce() -> T + Send) -> T {
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(thread_count)
        .build();
    pool.unwrap().install(work)
}

/// Returns the distinct positions of `space` after at most `move_count` generators, goals first.
pub fn list_nearby_positions(space: &Space, move_count: u32) -> Vec<Position> {
    let mut positions = space.goals().to_vec();
    let mut visited: HashSet<_> = positions.iter().cloned().collect();
    let mut level_start = 0;
    for _ in 0..move_count {
        let level_end = positions.len();
        for index in level_start..level_end {
            for generator in space.generators() {
                let successor = positions[index].apply_permutation(&generator.permutation);
                if visited.insert(successor.clone()) {
                    positions.push(successor);
                }
            }
        }
        level_start = level_end;
    }
    positions
}

/// Returns the inverse of `position`, a position of a space with inversion.
pub fn invert_position(position: &Position) -> Position {
    let mut colours = position.colours().to_vec();
    for (&colour, sticker) in position.colours().iter().zip(0..) {
        colours[colour as usize] = sticker;
    }
    Position::from_colours(colours)
}
