//! Backtracking over the search tree of individualised vertices, with orbit pruning.

use std::ops::Range;

use super::lift::{Lift, choose_sticker_maps};
use super::refinement::{Colouring, StickerGraph, Vertex};
use crate::group::{EnumeratedGroup, WorkLimit, WorkLimitExceeded};
use crate::permutation::Permutation;
use crate::space::model::Space;
use crate::space::symmetry_collector::MAX_SYMMETRIES;

/// Maximum work for the search, and again for lifting: a few tenths of a second.
const MAX_SEARCH_WORK: usize = 1 << 28;

/// Returns sticker permutations that probably generate symmetries of `space`.
pub(in crate::space) fn find_candidate_symmetries(space: &Space) -> Vec<Permutation> {
    let mut search = AutomorphismSearch {
        graph: StickerGraph::new(space),
        first_path: Vec::new(),
        work_limit: WorkLimit::new(MAX_SEARCH_WORK),
    };
    if search.build_first_path().is_err() {
        return Vec::new();
    }
    let mut automorphisms = search.search_depths(0..search.first_path.len() - 1);
    // Deep nodes give symmetries that move few generators, which may displace better ones.
    if automorphisms.is_truncated {
        let from_root = search.search_depths(0..1);
        automorphisms =
            std::cmp::min_by_key(automorphisms, from_root, Automorphisms::count_pair_classes);
    }
    let mut work_limit = WorkLimit::new(MAX_SEARCH_WORK);
    choose_sticker_maps(space.shape(), &automorphisms.lifts, &mut work_limit)
}

struct AutomorphismSearch<'a> {
    graph: StickerGraph<'a>,
    /// The leftmost path of the search tree, to a leaf in which all generators are distinguished.
    first_path: Vec<TreeNode>,
    work_limit: WorkLimit,
}

/// A colouring, and the vertices that its children individualise.
struct TreeNode {
    colouring: Colouring,
    target_cell: Vec<Vertex>,
}

/// Automorphisms, and the group that they induce on the generators.
struct Automorphisms {
    lifts: Vec<Lift>,
    generator_group: EnumeratedGroup<Permutation>,
    /// Whether one was omitted because the group's order would have exceeded the limit.
    is_truncated: bool,
}

impl Automorphisms {
    /// Returns the number of classes of generator pairs, by Burnside's lemma. Fewer is faster.
    fn count_pair_classes(&self) -> usize {
        let count_fixed_pairs = |element: &Permutation| {
            let pairs = element.sources().iter().zip(0..);
            pairs
                .filter(|&(&source, index)| source == index)
                .count()
                .pow(2)
        };
        let elements = self.generator_group.elements();
        elements.iter().map(count_fixed_pairs).sum::<usize>() / elements.len()
    }
}

impl AutomorphismSearch<'_> {
    fn build_first_path(&mut self) -> Result<(), WorkLimitExceeded> {
        let colouring = self.graph.create_initial_colouring(&mut self.work_limit)?;
        self.first_path.push(TreeNode {
            target_cell: colouring.select_generator_cell(),
            colouring,
        });
        while let Some(node) = self.first_path.last()
            && let Some(&vertex) = node.target_cell.first()
        {
            let colouring =
                self.graph
                    .individualise(&node.colouring, vertex, &mut self.work_limit)?;
            let depth = self.first_path.len();
            self.first_path.push(TreeNode {
                target_cell: self.graph.select_target_cell(&colouring, vertex, depth),
                colouring,
            });
        }
        Ok(())
    }

    /// Searches the siblings of the first path at `depths`, deepest first, until a limit is reached.
    fn search_depths(&mut self, depths: Range<usize>) -> Automorphisms {
        let identity = Permutation::identity(self.graph.space.generators.len());
        let mut automorphisms = Automorphisms {
            lifts: Vec::new(),
            generator_group: EnumeratedGroup::new(identity, Permutation::then),
            is_truncated: false,
        };
        for depth in depths.rev() {
            if self.search_siblings(depth, &mut automorphisms).is_err()
                || automorphisms.is_truncated
            {
                break;
            }
        }
        automorphisms
    }

    /// Adds to `automorphisms` those that fix the first path above `depth` and move it there.
    fn search_siblings(
        &mut self,
        depth: usize,
        automorphisms: &mut Automorphisms,
    ) -> Result<(), WorkLimitExceeded> {
        let cell = self.first_path[depth].target_cell.clone();
        let group = &mut automorphisms.generator_group;
        for &sibling in &cell[1..] {
            if let (Vertex::Generator(first), Vertex::Generator(sibling)) = (cell[0], sibling)
                && (group.elements().iter()).any(|element| element.source(first) == sibling)
            {
                continue;
            }
            if let Some(lift) = self.search_subtree(depth, sibling)?
                && !group.contains(&lift.generator_permutation)
            {
                if !group.try_add_generator(lift.generator_permutation.clone(), MAX_SYMMETRIES) {
                    automorphisms.is_truncated = true;
                    break;
                }
                automorphisms.lifts.push(lift);
            }
        }
        Ok(())
    }

    /// Returns an automorphism that fixes the first path above `depth`, and maps it to `vertex` there.
    fn search_subtree(
        &mut self,
        depth: usize,
        vertex: Vertex,
    ) -> Result<Option<Lift>, WorkLimitExceeded> {
        let root = self.first_path[depth].colouring.clone();
        let mut stack = vec![(root, vec![vertex].into_iter())];
        while let Some((parent, children)) = stack.last_mut() {
            let Some(vertex) = children.next() else {
                stack.pop();
                continue;
            };
            let colouring = self
                .graph
                .individualise(parent, vertex, &mut self.work_limit)?;
            let child_depth = depth + stack.len();
            let reference = &self.first_path[child_depth];
            if colouring.compute_invariant() != reference.colouring.compute_invariant() {
                continue;
            }
            if !reference.target_cell.is_empty() {
                let cell = self
                    .graph
                    .select_target_cell(&colouring, vertex, child_depth);
                stack.push((colouring, cell.into_iter()));
            } else if let Some(lift) = Lift::new(
                &self.graph,
                &reference.colouring,
                &colouring,
                &mut self.work_limit,
            ) {
                return Ok(Some(lift));
            }
        }
        Ok(None)
    }
}
