//! Sums a row and its statistics from weighted states, by Burnside's lemma.

use serde::{Deserialize, Serialize};

use crate::cosets::BurnsideSums;
use crate::error::Error;
use crate::projection::InversionTable;
use crate::request::Request;
use crate::row::Row;
use crate::states::{StateCodec, StateMap};
use crate::statistics::{Neighbours, StatisticsAccumulator};

/// The action of a space's symmetries, and of inversion, on whole positions.
pub struct SymmetryMaps {
    maps: Vec<StateMap>,
    generator_count: usize,
    /// Present if classes under inversion are counted.
    inversion: Option<Box<InversionTable>>,
}

impl SymmetryMaps {
    /// Tabulates the symmetries on the states of `codec`, which must be whole positions. Inversion
    /// is included if `request` counts classes.
    pub fn new(codec: &StateCodec<'_>, request: &Request) -> Self {
        let symmetries = codec.space.symmetries().iter();
        Self {
            maps: (symmetries.map(|s| StateMap::from_symmetry(codec.space, &codec.projection, s)))
                .collect(),
            generator_count: codec.moves.len(),
            inversion: (request.classes)
                .then(|| codec.projection.tabulate_inversion(codec.space))
                .flatten(),
        }
    }

    /// Writes the smallest image of `state` to `smallest`.
    #[inline]
    pub fn canonicalise(&self, state: &[u8], smallest: &mut [u8]) {
        smallest.copy_from_slice(state);
        for map in &self.maps[1..] {
            if map.compare_image(state, smallest).is_lt() {
                map.apply(state, smallest);
            }
        }
    }

    /// Returns whether no image of `state` is smaller.
    pub fn is_canonical(&self, state: &[u8]) -> bool {
        (self.maps[1..].iter()).all(|map| map.compare_image(state, state).is_ge())
    }

    /// Yields the symmetries that map `source` to `target`.
    fn iter_mapping(&self, source: &[u8], target: &[u8]) -> impl Iterator<Item = usize> {
        (0..self.maps.len()).filter(move |&i| self.maps[i].compare_image(source, target).is_eq())
    }
}

/// The sums of some symmetry classes of one row.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct RowSums {
    sums: BurnsideSums,
    pub statistics: StatisticsAccumulator,
    #[serde(skip)]
    stabiliser: Vec<usize>,
}

impl RowSums {
    /// Returns the number of positions so far, with every rotated copy.
    pub fn position_count(&self) -> u128 {
        self.sums.position_count
    }

    /// Adds the whole class of `state` under `symmetries`, whose positions have `neighbours`.
    pub fn add_class(
        &mut self,
        symmetries: &SymmetryMaps,
        state: &[u8],
        neighbours: Option<Neighbours>,
    ) {
        self.stabiliser.clear();
        self.stabiliser
            .extend(symmetries.iter_mapping(state, state));
        let weight = (symmetries.maps.len() / self.stabiliser.len()) as u128;
        self.sums.position_count += weight;
        self.sums.symmetric_count += symmetries.maps.len() as u128 - weight;
        if let Some(inversion) = &symmetries.inversion {
            let mut inverse = vec![0; state.len()];
            for (&value, row) in state.iter().zip(inversion) {
                let (slot, inverse_value) = row[usize::from(value)];
                inverse[slot] = inverse_value;
            }
            let antisymmetry_count = symmetries.iter_mapping(&inverse, state).count();
            self.sums.antisymmetric_count += weight * antisymmetry_count as u128;
        }
        self.statistics.add_stabiliser(weight, &self.stabiliser);
        if let Some(neighbours) = neighbours {
            let order = self.stabiliser.len();
            self.statistics.add_neighbours(weight, order, neighbours);
            let reducing_count = usize::from(neighbours.reducing_count);
            if reducing_count + usize::from(neighbours.level_count) == symmetries.generator_count {
                self.statistics.add_local_maxima(weight, order);
            }
            if reducing_count == symmetries.generator_count {
                self.statistics.add_strong_maxima(weight, order);
            }
        }
    }

    /// Adds the sums of `other`.
    pub fn merge(&mut self, other: Self) {
        self.sums += other.sums;
        self.statistics.merge(&other.statistics);
    }

    /// Converts the sums of all classes at `depth` to the row that `request` describes.
    pub fn to_row(
        &self,
        codec: &StateCodec<'_>,
        depth: u32,
        request: &Request,
    ) -> Result<Row, Error> {
        self.sums.to_row(codec.space, depth, request.classes)
    }
}
