//! Requests, counts and a naive breadth-first search that several tests share.

use std::collections::HashSet;

use cubecensus_engine::{Census, Depth, Engine, Error, NullObserver, Plan, Request};
use cubecensus_puzzle::{Position, Space};

pub use crate::random_spaces::create_cube_space;

/// Returns a request for a whole space on `engine`.
pub fn create_whole_space_request(engine: Engine) -> Request {
    Request {
        depth: Depth::All,
        engine: Some(engine),
        threads: Some(2),
        ..Request::default()
    }
}

/// Plans and runs `request` on `space`.
pub fn run_count(space: &Space, request: &Request) -> Result<Census, Error> {
    Plan::new(space, request)?.run(space, &NullObserver)
}

/// Returns the positions of `space` at each depth up to `max_depth`.
pub fn list_levels(space: &Space, max_depth: u32) -> Vec<Vec<Position>> {
    let mut visited: HashSet<_> = space.goals().iter().cloned().collect();
    let mut levels = vec![space.goals().to_vec()];
    for depth in 1..=max_depth {
        let mut level = Vec::new();
        for generator in space
            .generators()
            .iter()
            .filter(|generator| generator.cost <= depth)
        {
            let parents = levels[(depth - generator.cost) as usize].iter();
            let children = parents.map(|parent| parent.apply_permutation(&generator.permutation));
            level.extend(children.filter(|child| visited.insert(child.clone())));
        }
        levels.push(level);
    }
    levels
}
