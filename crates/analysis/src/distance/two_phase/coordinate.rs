//! Coordinates of the 3x3x3 with their move tables, and pruning tables, by breadth-first search.

use cubecensus_puzzle::{Colour, Permutation, Position};
use rustc_hash::FxHashMap;

/// A labelling of a set of stickers that the moves of a phase preserve.
pub(super) struct CoordinateDefinition {
    pub stickers: Vec<usize>,
    /// The label of every sticker of the space, on the solved cube.
    pub labels: Vec<Colour>,
    /// The number of labellings that the moves reach on a real cube.
    pub state_count: usize,
}

/// The numbered states of a [`CoordinateDefinition`]. State 0 is the solved one.
pub(super) struct Coordinate {
    definition: CoordinateDefinition,
    state_indices: FxHashMap<Position, u16>,
    move_count: usize,
    /// For each state and move, the next state.
    move_table: Vec<u16>,
}

impl CoordinateDefinition {
    /// Returns the labels of the stickers after `element` is applied to the solved cube.
    fn project_element(&self, element: &Permutation) -> Position {
        let sources = self.stickers.iter().map(|&sticker| element.source(sticker));
        Position::from_colours(sources.map(|source| self.labels[source]).collect())
    }

    /// Returns the action of `permutation` on the stickers, if it preserves them.
    fn restrict_permutation(&self, permutation: &Permutation) -> Option<Permutation> {
        let find_source = |&sticker: &usize| {
            let source = permutation.source(sticker);
            Some(self.stickers.iter().position(|&other| other == source)? as u32)
        };
        Permutation::from_sources(
            self.stickers
                .iter()
                .map(find_source)
                .collect::<Option<_>>()?,
        )
    }
}

impl Coordinate {
    /// Enumerates the states of `definition` under `moves`. Returns `None` unless their number is
    /// the expected one.
    pub fn new(definition: CoordinateDefinition, moves: &[&Permutation]) -> Option<Self> {
        let restricted_moves: Vec<_> = (moves.iter())
            .map(|permutation| definition.restrict_permutation(permutation))
            .collect::<Option<_>>()?;
        let solved = definition.project_element(&Permutation::identity(definition.labels.len()));
        let mut states = vec![solved.clone()];
        let mut state_indices = FxHashMap::from_iter([(solved, 0)]);
        let mut move_table = Vec::with_capacity(definition.state_count * moves.len());
        for state_index in 0..definition.state_count {
            for permutation in &restricted_moves {
                let successor = states.get(state_index)?.apply_permutation(permutation);
                let successor_index = state_indices.entry(successor).or_insert_with_key(|state| {
                    states.push(state.clone());
                    (states.len() - 1) as u16
                });
                move_table.push(*successor_index);
            }
            if states.len() > definition.state_count {
                return None;
            }
        }
        Some(Self {
            definition,
            state_indices,
            move_count: moves.len(),
            move_table,
        })
    }

    /// Returns the state of `element`, if the moves reach it.
    pub fn find_state(&self, element: &Permutation) -> Option<u16> {
        let state = self.definition.project_element(element);
        self.state_indices.get(&state).copied()
    }

    /// Returns the state after each move from `state`.
    #[inline]
    pub fn successors(&self, state: u16) -> &[u16] {
        &self.move_table[usize::from(state) * self.move_count..][..self.move_count]
    }
}

/// The distance from solved of each pair of states of two coordinates.
pub(super) struct PruningTable {
    row_length: usize,
    depths: Vec<u8>,
}

impl PruningTable {
    /// Tabulates the product of the coordinates `first` and `second`, which have the same moves.
    pub fn new(first: &Coordinate, second: &Coordinate) -> Self {
        let row_length = second.definition.state_count;
        let mut depths = vec![u8::MAX; first.definition.state_count * row_length];
        depths[0] = 0;
        let mut frontier = vec![(0, 0)];
        let mut depth = 0;
        while !frontier.is_empty() {
            depth += 1;
            for (first_state, second_state) in std::mem::take(&mut frontier) {
                let rows = first.successors(first_state).iter();
                for (&row, &column) in rows.zip(second.successors(second_state)) {
                    let entry = &mut depths[usize::from(row) * row_length + usize::from(column)];
                    if *entry == u8::MAX {
                        *entry = depth;
                        frontier.push((row, column));
                    }
                }
            }
        }
        Self { row_length, depths }
    }

    /// Returns the distance of the pair of `first_state` and `second_state`.
    #[inline]
    pub fn look_up_depth(&self, first_state: u16, second_state: u16) -> usize {
        self.depths[usize::from(first_state) * self.row_length + usize::from(second_state)].into()
    }
}
