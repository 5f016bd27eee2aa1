//! The bijection between symmetry-reduced positions and bit addresses: a sym-coordinate lookup for
//! the row, and a hash table lookup in the root's row for the bit.

use std::sync::Arc;

use cubecensus_puzzle::{Colour, Position, Space};
use xxhash_rust::xxh3::Xxh3;

use super::row_positions::{RowPositions, StabiliserElement};
use super::transversal::{Root, Transversal};
use crate::bitset::bit_index::BitIndex;
use crate::bitset::dimensions::{
    MAX_ROW_BITS, count_network_bytes, count_position_bytes, count_sample_bytes,
};
use crate::bitset::layout::BitAddress;
use crate::bitset::network::PermutationNetwork;
use crate::bitset::random::CounterRng;
use crate::bitset::transversal_chain::TransversalChain;
use crate::error::{CheckError, EngineLimit, Error, PlanError};
use crate::observer::Observer;
use crate::request::Engine;
use crate::symmetry::sym_coordinate::{ClassIndex, SymCoordinate, SymCoordinateTable};
use crate::symmetry::tables::{SymmetryIndex, SymmetryTables};
use crate::system::memory_budget::{MemoryBudget, Reservation};

/// The order of the positions in a root's row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BitNumbering {
    /// By colour vector. The index then depends only on the space and the row coordinate.
    Lexicographic,
    /// By colour vector, with the free slots of every row in slot order, and not in that of a Schreier
    /// tree. Only the symmetric group allows it.
    SlotOrder,
    /// By discovery from random stabiliser elements, as in version 1 checkpoints.
    DiscoveryOrder,
}

/// The permutation network of each component of the rows.
pub struct NetworkSet {
    /// The networks, by root index.
    pub networks: Vec<PermutationNetwork>,
    reservation: Reservation,
}

/// The positions of one root's row, and a base for its stabiliser's action on them.
pub(super) struct RootRow {
    pub positions: RowPositions,
    pub base: Vec<u32>,
    _reservation: Reservation,
}

/// Maps positions to bit addresses, and back.
pub struct PositionIndex<'a> {
    pub(super) space: &'a Space,
    pub(super) classes: SymCoordinateTable,
    pub(super) transversal: Transversal,
    pub(super) root_rows: Vec<RootRow>,
    pub(super) network_set: Arc<NetworkSet>,
    budget: MemoryBudget,
    _class_reservation: Reservation,
}

impl NetworkSet {
    /// Returns a set without networks, whose memory will come from `budget`.
    fn new(budget: &MemoryBudget) -> Self {
        Self {
            networks: Vec::new(),
            reservation: budget.reserve_nothing(),
        }
    }

    /// The number of bits in the longest row.
    pub fn max_bit_count(&self) -> usize {
        self.networks
            .iter()
            .map(PermutationNetwork::bit_count)
            .max()
            .unwrap_or(0)
    }

    /// The number of stages in the longest network.
    pub fn max_stage_count(&self) -> usize {
        self.networks
            .iter()
            .map(PermutationNetwork::stage_count)
            .max()
            .unwrap_or(0)
    }

    /// The bytes of all networks.
    pub fn memory_bytes(&self) -> u64 {
        self.reservation.bytes()
    }
}

impl<'a> PositionIndex<'a> {
    /// Returns an index of `space` with a row for each of `classes` and `numbering`, in memory from
    /// `budget`. Its rows are empty until [`Self::enumerate_rows`] is called.
    ///
    /// # Errors
    ///
    /// The memory is not available, or `observer` cancels the run.
    pub fn new(
        space: &'a Space,
        classes: SymCoordinateTable,
        numbering: BitNumbering,
        budget: &MemoryBudget,
        observer: &dyn Observer,
    ) -> Result<Self, Error> {
        Ok(Self {
            _class_reservation: budget.reserve(classes.memory_bytes() as u64)?,
            transversal: match numbering {
                BitNumbering::SlotOrder => {
                    Transversal::in_slot_order(space, &classes, budget, observer)?
                }
                _ => Transversal::new(space, &classes, budget, observer)?,
            },
            root_rows: Vec::new(),
            network_set: Arc::new(NetworkSet::new(budget)),
            budget: budget.clone(),
            space,
            classes,
        })
    }

    /// Enumerates each root's row in the order `numbering`, and builds its network with `trial_count`
    /// trials a stage, from `sample_count` stabiliser elements drawn from `chain`.
    ///
    /// The rows are complete if and only if every move and symmetry of every class has control bits.
    ///
    /// # Errors
    ///
    /// A row is too long for the engine or for the memory, or `observer` cancels the run.
    pub fn enumerate_rows(
        &mut self,
        chain: &TransversalChain,
        numbering: BitNumbering,
        sample_count: usize,
        trial_count: usize,
        observer: &dyn Observer,
    ) -> Result<(), Error> {
        self.root_rows.clear();
        self.network_set = Arc::new(NetworkSet::new(&self.budget));
        let mut network_set = NetworkSet::new(&self.budget);
        let mut rng = CounterRng::default();
        let tables = self.classes.symmetry_tables();
        let locate_goal = |goal| (goal, self.find_sym_coordinate(goal));
        let all_goals: Vec<_> = self.space.goals().iter().map(locate_goal).collect();
        for (root_index, root) in self.transversal.roots().iter().enumerate() {
            let goals = (all_goals.iter()).filter(|(_, coordinate)| {
                self.transversal.root_index(coordinate.class) == root_index
            });
            let create_vector = |&(goal, coordinate): &(&Position, SymCoordinate)| {
                let colours = self.iter_root_colours(goal.colours(), coordinate);
                colours.take(root.free_stickers.len()).collect()
            };
            let goal_vectors: Vec<_> = goals.clone().map(create_vector).collect();
            let (goal, coordinate) = goals
                .min_by_key(|(_, coordinate)| coordinate.class)
                .expect("a root is the class of a goal");
            let start = tables.symmetries()[usize::from(coordinate.symmetry)].map_position(goal);
            let elements: Vec<_> = (0..sample_count)
                .map(|_| self.sample_stabiliser_element(root, &start, chain, &mut rng))
                .collect();

            let mut position_reservation = self.budget.reserve_nothing();
            let mut sample_reservation = self.budget.reserve_nothing();
            let position_bytes = count_position_bytes(root.free_stickers.len() as f64) as u64;
            let reserve_positions = |position_count: usize| {
                if position_count > MAX_ROW_BITS {
                    return Err(create_row_length_error());
                }
                position_reservation.resize(position_count as u64 * position_bytes)?;
                sample_reservation
                    .resize(position_count as u64 * count_sample_bytes(sample_count) as u64)?;
                observer.check_cancelled()
            };
            let (mut positions, mut bit_images) = RowPositions::enumerate_orbits(
                root,
                &goal_vectors,
                &elements,
                tables,
                reserve_positions,
            )?;
            let bit_count = positions.len();
            if numbering != BitNumbering::DiscoveryOrder {
                positions.sort_lexicographically(&mut bit_images);
            }
            let samples = bit_images
                .into_iter()
                .zip(&elements)
                .map(|(images, element)| {
                    positions.create_point_permutation(images, element.symmetry, tables)
                });

            let base = positions.find_base();
            let earlier_bytes = network_set.reservation.bytes();
            let reserve_level = |stage_count: usize, level_index: usize| {
                let stage_count = stage_count.max(bit_count.bit_width() as usize);
                let bytes_per_bit =
                    count_network_bytes(stage_count as f64, level_index as f64 + 1.0);
                network_set
                    .reservation
                    .resize(earlier_bytes + bit_count as u64 * bytes_per_bit as u64)?;
                observer.check_cancelled()
            };
            let network = PermutationNetwork::new(
                bit_count,
                &base,
                samples.collect(),
                trial_count,
                &mut rng,
                reserve_level,
            )?;
            network_set
                .reservation
                .resize(earlier_bytes + network.memory_bytes() as u64)?;
            network_set.networks.push(network);
            self.root_rows.push(RootRow {
                positions,
                base,
                _reservation: position_reservation,
            });
        }
        self.network_set = Arc::new(network_set);
        Ok(())
    }

    /// The symmetry classes of the row coordinate.
    pub fn classes(&self) -> &SymCoordinateTable {
        &self.classes
    }

    /// The permutation networks.
    pub fn network_set(&self) -> &Arc<NetworkSet> {
        &self.network_set
    }

    /// Returns the index of the network for the row of `class`.
    pub fn network_index(&self, class: ClassIndex) -> usize {
        self.transversal.root_index(class)
    }

    /// Returns a checksum of all data that determines the address of a position.
    pub fn compute_checksum(&self) -> u64 {
        let mut hasher = Xxh3::new();
        for class in 0..self.classes.class_count() as ClassIndex {
            let element = self.transversal.element(class);
            hasher.update(self.classes.representative(class));
            hasher.update(&element.symmetry.to_ne_bytes());
            hasher.update(bytemuck::cast_slice(element.sticker_images));
        }
        for RootRow { positions, .. } in &self.root_rows {
            for bit in 0..positions.len() as u32 {
                hasher.update(bytemuck::cast_slice(positions.vector(bit)));
            }
        }
        hasher.digest()
    }

    /// Returns the addresses of `position_count` positions, whose colours are concatenated in `colours`.
    ///
    /// # Errors
    ///
    /// A position is not in the space.
    pub fn locate_positions(
        &self,
        colours: &[Colour],
        position_count: usize,
    ) -> Result<Vec<BitAddress>, Error> {
        let shape = self.space.shape();
        let projection = self.classes.projection();
        let slice_position =
            |index| &colours[index * shape.sticker_count()..][..shape.sticker_count()];
        let slots = projection.slots().iter();
        let first_stickers: Vec<_> = slots.map(|&slot| shape.stickers(slot).start).collect();
        let mut states = Vec::with_capacity(position_count * first_stickers.len());
        for colours in (0..position_count).map(slice_position) {
            states.extend(
                first_stickers
                    .iter()
                    .map(|&sticker| projection.project_colour(colours[sticker])),
            );
        }
        let coordinates = self.classes.locate_states(&states, position_count);
        for coordinate in coordinates.iter().flatten() {
            self.transversal.prefetch_element(coordinate.class);
        }
        let mut key = Vec::new();
        let find_address = |(index, coordinate): (usize, Option<SymCoordinate>)| {
            let coordinate = coordinate?;
            let root_index = self.transversal.root_index(coordinate.class);
            let key_len = self.transversal.roots()[root_index].free_slot_count;
            key.clear();
            key.extend(
                self.iter_root_colours(slice_position(index), coordinate)
                    .take(key_len),
            );
            Some(BitAddress {
                row_index: coordinate.class,
                bit_index: self.root_rows[root_index].positions.find_bit(&key)?,
            })
        };
        let addresses: Option<_> = coordinates
            .into_iter()
            .enumerate()
            .map(find_address)
            .collect();
        Ok(addresses.ok_or(CheckError::MissingFromIndex)?)
    }

    /// Returns the class and symmetry of the row coordinate of `position`, which is in the space.
    fn find_sym_coordinate(&self, position: &Position) -> SymCoordinate {
        let state = self
            .classes
            .projection()
            .project_position(self.space, position);
        self.classes.locate_states(&state, 1)[0].expect("the table has every class")
    }

    /// Returns the colour vector, followed by padding, of the position with `colours` at `coordinate`.
    fn iter_root_colours(
        &self,
        colours: &[Colour],
        coordinate: SymCoordinate,
    ) -> impl Iterator<Item = u16> {
        let tables = self.classes.symmetry_tables();
        let element = self.transversal.element(coordinate.class);
        let sticker_permutation =
            &tables.symmetries()[usize::from(coordinate.symmetry)].sticker_permutation;
        let symmetry = tables.then(coordinate.symmetry, tables.inverse(element.symmetry));
        let colour_map = &tables.symmetries()[usize::from(symmetry)].colour_map;
        element.sticker_images.iter().map(move |&sticker| {
            colour_map[colours[sticker_permutation.source(sticker.into())] as usize] as u16
        })
    }

    /// Returns a uniform element of the stabiliser of `root`: an element of `chain` and a symmetry,
    /// drawn with `rng` and applied to `start`, a position of the root's row, followed by the inverse
    /// of the transversal element of the class that they reach.
    fn sample_stabiliser_element(
        &self,
        root: &Root,
        start: &Position,
        chain: &TransversalChain,
        rng: &mut CounterRng,
    ) -> StabiliserElement {
        let tables = self.classes.symmetry_tables();
        let permutation = chain.sample_element(rng);
        let first_symmetry = rng.draw_index(tables.order());
        let image = tables.symmetries()[first_symmetry]
            .map_position(&start.apply_permutation(&permutation));
        let coordinate = self.find_sym_coordinate(&image);
        let symmetry = tables.then(first_symmetry as _, coordinate.symmetry);
        let permutation =
            permutation.then(&tables.symmetries()[usize::from(symmetry)].sticker_permutation);
        let element = self.transversal.element(coordinate.class);
        let find_source = |&sticker: &u16| {
            let source = permutation.source(sticker.into());
            let index = root
                .free_stickers
                .iter()
                .position(|&free| usize::from(free) == source);
            index.expect("the stabiliser permutes the free stickers") as u16
        };
        let sticker_images = &element.sticker_images[..root.free_stickers.len()];
        StabiliserElement {
            sources: sticker_images.iter().map(find_source).collect(),
            symmetry: tables.then(symmetry, tables.inverse(element.symmetry)),
        }
    }
}

impl BitIndex for PositionIndex<'_> {
    fn symmetry_tables(&self) -> &SymmetryTables {
        self.classes.symmetry_tables()
    }

    fn find_stabiliser(&self, row_index: u32) -> &[SymmetryIndex] {
        self.classes.stabiliser(row_index)
    }

    fn locate_position(&self, position: &Position) -> Option<BitAddress> {
        Some(self.locate_positions(position.colours(), 1).ok()?[0])
    }

    fn decode_position(&self, address: BitAddress) -> Position {
        let shape = self.space.shape();
        let projection = self.classes.projection();
        let class = address.row_index;
        let partial_position = self.space.build_position(|slot| {
            let value = projection.value_at(self.classes.representative(class), slot);
            projection.representative_colours(shape.orbit_of(slot))[usize::from(value)]
        });
        let mut colours = partial_position.colours().to_vec();
        let element = self.transversal.element(class);
        let symmetry = &self.classes.symmetry_tables().symmetries()[usize::from(element.symmetry)];
        let vector = self.root_rows[self.network_index(class)]
            .positions
            .vector(address.bit_index);
        for (&colour, &sticker) in vector.iter().zip(element.sticker_images) {
            colours[usize::from(sticker)] = symmetry.colour_map[usize::from(colour)];
        }
        Position::from_colours(colours)
    }
}

/// Returns the error for a row with more than [`MAX_ROW_BITS`] positions.
fn create_row_length_error() -> Error {
    PlanError::Unsupported {
        engine: Engine::Bitset,
        limit: EngineLimit::RowTooLong {
            max_bits: MAX_ROW_BITS,
        },
    }
    .into()
}
