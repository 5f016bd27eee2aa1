//! A ball of the Cayley graph, stored as a sym-coordinate move table of whole positions.
//!
//! Following a word costs one table lookup for each move.

use std::ops::{ControlFlow, Range};

use cubecensus_engine::internal::projection::{MAX_SLOT_VALUES, Projection};
use cubecensus_engine::internal::symmetry::sym_coordinate::{
    BuildDepth, ClassIndex, SymCoordinate, SymCoordinateTable,
};
use cubecensus_engine::internal::symmetry::tables::{SymmetryIndex, SymmetryTables};
use cubecensus_puzzle::{Position, Space};
use itertools::Itertools;

use crate::Word;
use crate::error::Error;
use crate::graph_error::GraphError;
use crate::means::Means;
use crate::recurrence::Recurrence;

/// A position in a [`Graph`].
///
/// A symmetric position has several nodes. Compare them after [`Graph::canonicalise_node`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node {
    pub(crate) class: ClassIndex,
    /// The symmetry that maps the position to the representative of its class.
    pub(crate) symmetry: SymmetryIndex,
}

impl Node {
    /// The solved position.
    pub const SOLVED: Self = Self::from_class(0);

    /// Returns the representative of `class`.
    pub(crate) const fn from_class(class: ClassIndex) -> Self {
        Self { class, symmetry: 0 }
    }

    #[inline]
    fn from_sym_coordinate(SymCoordinate { class, symmetry }: SymCoordinate) -> Self {
        Self { class, symmetry }
    }
}

/// Every element of a group within some distance of solved, with every move between them.
pub struct Graph {
    classes: SymCoordinateTable,
    radius: u32,
}

impl Graph {
    /// Builds the graph of the positions of `space` within `radius` moves, using `means`.
    ///
    /// # Errors
    ///
    /// The space is not [supported](Self::is_supported), or the graph is too large.
    pub fn new(space: &Space, radius: u32, means: Means) -> Result<Self, Error> {
        Self::check_supported(space)?;
        let position_count = Recurrence::from_space(space)
            .map_or(0.0, |recurrence| recurrence.estimate_ball_size(radius));
        let classes = build_position_classes(space, radius, position_count, means)?;
        let nonempty_depths =
            (1..=radius).take_while(|&depth| !classes.classes_at_depth(depth).is_empty());
        Ok(Self {
            radius: nonempty_depths.count() as u32,
            classes,
        })
    }

    /// Returns whether `space` is a group whose generators cost 1 and have inverses, and whose
    /// orbits have at most 256 colours.
    pub fn is_supported(space: &Space) -> bool {
        Self::check_supported(space).is_ok()
    }

    /// Fails with the reason for which `space` is not [supported](Self::is_supported).
    pub(crate) fn check_supported(space: &Space) -> Result<(), Error> {
        if !space.has_inversion() || space.max_move_cost() > 1 {
            return Err(GraphError::NotAGroup.into());
        }
        project_whole_positions(space).map(drop)
    }

    /// Returns the last depth. It is less than the requested radius if no position lies deeper.
    pub fn radius(&self) -> u32 {
        self.radius
    }

    /// Returns the memory of the graph.
    pub(crate) fn used_bytes(&self) -> u64 {
        self.classes.memory_bytes() as u64
    }

    /// Returns the number of positions at `depth`.
    pub fn position_count(&self, depth: u32) -> u128 {
        self.classes_at_depth(depth)
            .map(|class| self.orbit_size(class) as u128)
            .sum()
    }

    /// Counts the positions one move beyond the radius. `space` is the graph's space.
    pub(crate) fn count_beyond_radius(&self, space: &Space) -> u128 {
        self.classes.count_states_beyond(space, self.radius)
    }

    /// Returns one position of each symmetry class at `depth`.
    pub fn representatives(&self, depth: u32) -> impl Iterator<Item = Node> + use<> {
        self.classes_at_depth(depth).map(Node::from_class)
    }

    /// Returns the distinct images of `node` under the symmetries, including its own position.
    pub fn iter_images(&self, node: Node) -> impl Iterator<Item = Node> {
        (0..self.symmetry_tables().order() as SymmetryIndex)
            .map(move |symmetry| Node { symmetry, ..node })
            .filter(|&image| self.canonicalise_node(image) == image)
    }

    /// Returns the smallest of the nodes for the position of `node`.
    #[inline]
    pub fn canonicalise_node(&self, node: Node) -> Node {
        let symmetry = (self.classes.stabiliser(node.class)[1..].iter())
            .map(|&fixing| self.symmetry_tables().then(node.symmetry, fixing))
            .fold(node.symmetry, SymmetryIndex::min);
        Node { symmetry, ..node }
    }

    /// Returns the distance of `node` from solved.
    #[inline]
    pub fn depth(&self, node: Node) -> u32 {
        self.classes.class_depth(node.class)
    }

    /// Applies the move `move_index` to `node`. Returns `None` if the result lies beyond
    /// `max_depth` or beyond the radius.
    #[inline]
    pub fn apply_move(&self, node: Node, move_index: usize, max_depth: u32) -> Option<Node> {
        let Node { class, symmetry } = node;
        let result = self
            .classes
            .apply_move(SymCoordinate { class, symmetry }, move_index);
        (result.class < self.classes.class_count_within(max_depth))
            .then_some(Node::from_sym_coordinate(result))
    }

    /// Applies `word` to the solved position. Returns `None` if it leaves the radius.
    pub fn apply_word(&self, word: &[usize]) -> Option<Node> {
        word.iter().try_fold(Node::SOLVED, |node, &letter| {
            self.apply_move(node, letter, self.radius)
        })
    }

    /// Returns the node of each of `positions`, or `None` for one beyond the radius. `space` is the
    /// graph's space.
    pub(crate) fn find_nodes(&self, space: &Space, positions: &[Position]) -> Vec<Option<Node>> {
        let states = (positions.iter())
            .flat_map(|position| self.classes.projection().project_position(space, position))
            .collect_vec();
        (self
            .classes
            .locate_states(&states, positions.len())
            .into_iter())
        .map(|coordinate| coordinate.map(Node::from_sym_coordinate))
        .collect()
    }

    /// Calls `visit` with each optimal word for `node`, until it breaks.
    pub fn for_each_optimal_word<B>(
        &self,
        node: Node,
        mut visit: impl FnMut(&[usize]) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        let mut word = vec![0; self.depth(node) as usize];
        // An explicit stack, since a word may have millions of moves.
        let mut stack = Vec::with_capacity(word.len());
        match word.len().checked_sub(1) {
            Some(parent_depth) => stack.push(self.iter_parents(node, parent_depth as u32)),
            None => return visit(&word),
        }
        while let Some(parents) = stack.last_mut() {
            let Some((move_index, parent)) = parents.next() else {
                stack.pop();
                continue;
            };
            let parent_depth = word.len() - stack.len();
            word[parent_depth] = move_index;
            match parent_depth.checked_sub(1) {
                Some(depth) => stack.push(self.iter_parents(parent, depth as u32)),
                None => visit(&word)?,
            }
        }
        ControlFlow::Continue(())
    }

    /// Returns the lexicographically smallest optimal word for `node`.
    pub fn find_normal_word(&self, node: Node) -> Word {
        // The nodes at one depth of its optimal words, each with the smallest suffix from there.
        let mut suffixes = vec![(node, Word::new())];
        for depth in (0..self.depth(node)).rev() {
            let extended = suffixes.iter().flat_map(|(node, suffix)| {
                self.iter_parents(*node, depth)
                    .map(move |(move_index, parent)| {
                        (
                            self.canonicalise_node(parent),
                            [&[move_index], &suffix[..]].concat(),
                        )
                    })
            });
            suffixes = extended
                .sorted()
                .dedup_by(|first, second| first.0 == second.0)
                .collect();
        }
        suffixes.swap_remove(0).1
    }

    /// Returns the multiplication tables of the symmetries and the moves.
    pub(crate) fn symmetry_tables(&self) -> &SymmetryTables {
        self.classes.symmetry_tables()
    }

    /// Returns the classes at `depth`.
    pub(crate) fn classes_at_depth(&self, depth: u32) -> Range<ClassIndex> {
        self.classes.classes_at_depth(depth)
    }

    /// Returns the number of positions in `class`.
    pub(crate) fn orbit_size(&self, class: ClassIndex) -> usize {
        self.classes.orbit_size(class)
    }

    /// Returns each move that leads to `node` from `max_depth` or less, with the node it leads from.
    fn iter_parents(&self, node: Node, max_depth: u32) -> impl Iterator<Item = (usize, Node)> {
        let tables = self.symmetry_tables();
        (0..tables.moves().len()).filter_map(move |move_index| {
            let parent = self.apply_move(node, tables.inverse_move(move_index), max_depth)?;
            Some((move_index, parent))
        })
    }
}

/// Returns the projection that distinguishes all positions of `space`.
fn project_whole_positions(space: &Space) -> Result<Projection, Error> {
    let error = GraphError::TooManyColours {
        max_count: MAX_SLOT_VALUES,
    };
    Ok(Projection::new(space, |_, colour| colour).ok_or(error)?)
}

/// Builds the symmetry classes of the whole positions of `space` within `radius` moves of any cost.
///
/// Fails at once if `estimated_position_count` positions would not fit the memory of `means`.
pub(crate) fn build_position_classes(
    space: &Space,
    radius: u32,
    estimated_position_count: f64,
    means: Means,
) -> Result<SymCoordinateTable, Error> {
    let projection = project_whole_positions(space)?;
    let symmetry_count = space.symmetries().len();
    let estimated_count =
        estimated_position_count.min(space.size_with_rotations()) / symmetry_count as f64;
    // An edge packs its class and its symmetry into 32 bits.
    let max_count = u64::from(u32::MAX) / symmetry_count.next_power_of_two() as u64;
    if estimated_count > max_count as f64 {
        return Err(GraphError::TooManyClasses {
            estimated_count,
            max_count,
        }
        .into());
    }
    let task = match radius {
        u32::MAX => "a graph of the whole space".into(),
        _ => format!("a graph of every move to depth {radius}"),
    };
    let class_bytes =
        SymCoordinateTable::bytes_per_class(projection.slots().len(), space.generators().len());
    means.check_memory(&task, estimated_count * class_bytes as f64)?;
    Ok(SymCoordinateTable::build(
        space,
        projection,
        BuildDepth::AllEdges(radius),
        means.memory,
        means
            .backend
            .try_token()
            .map_err(cubecensus_engine::Error::from)?,
        means.observer,
    )?)
}
