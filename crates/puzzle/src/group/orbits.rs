//! Orbits of points under permutations, by depth-first search.

use crate::permutation::Permutation;

/// Returns, for each of `point_count` points, the minimum of its orbit under `generators`.
pub fn compute_orbits(point_count: usize, generators: &[&Permutation]) -> Vec<usize> {
    const UNVISITED: usize = usize::MAX;
    let mut roots = vec![UNVISITED; point_count];
    let mut stack = Vec::new();
    for root in 0..point_count {
        stack.push(root);
        while let Some(point) = stack.pop() {
            if roots[point] == UNVISITED {
                roots[point] = root;
                let neighbours = generators.iter().map(|generator| generator.source(point));
                stack.extend(neighbours.filter(|&neighbour| roots[neighbour] == UNVISITED));
            }
        }
    }
    roots
}
