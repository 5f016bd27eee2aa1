//! Lower bounds by abstraction: a solution of a position also solves each of its orbits.

use cubecensus_puzzle::{Position, Space};

/// An orbit with more arrangements grows like the whole space, and gives no better bound.
const MAX_ARRANGEMENT_COUNT: f64 = 1e9;
/// An estimate of the branching factor, as a fraction of the number of generators.
const BRANCHING_FRACTION: f64 = 0.6;
/// No position is expected beyond the depth at which words outnumber arrangements by this factor.
const MAX_WORDS_PER_ARRANGEMENT: f64 = 1e4;

/// One small orbit of a space, as a space of its own.
pub(super) struct OrbitAbstraction {
    /// The index of the orbit in the whole space.
    pub orbit_index: usize,
    pub space: Space,
    /// An upper bound on the size of `space`.
    arrangement_count: f64,
}

impl OrbitAbstraction {
    /// Lists the abstractions of the small orbits of `space`, if it has more than one orbit.
    pub fn list_all(space: &Space) -> Vec<Self> {
        let orbits = space.shape().orbits();
        if orbits.len() == 1 {
            return Vec::new();
        }
        let create_abstraction = |orbit_index: usize| {
            let orbit = &orbits[orbit_index];
            let factors = (1..=orbit.pieces).map(|count| (count * orbit.orientations) as f64);
            let arrangement_count = factors.product();
            if arrangement_count > MAX_ARRANGEMENT_COUNT {
                return None;
            }
            Some(Self {
                orbit_index,
                space: space.restrict_to_orbit(orbit_index)?,
                arrangement_count,
            })
        };
        (0..orbits.len()).filter_map(create_abstraction).collect()
    }

    /// Returns whether the orbit is expected to have positions deeper than `depth`.
    pub fn may_exceed_depth(&self, depth: u32) -> bool {
        let branching_factor = self.space.generators().len() as f64 * BRANCHING_FRACTION;
        branching_factor.powf(depth.into()) < self.arrangement_count * MAX_WORDS_PER_ARRANGEMENT
    }

    /// Returns the position of the orbit in `position`, a position of `whole_space`.
    pub fn project_position(&self, whole_space: &Space, position: &Position) -> Position {
        let stickers = whole_space.shape().orbit_stickers(self.orbit_index);
        let first_colour = whole_space.colour_range(self.orbit_index).start;
        let colours = position.colours()[stickers].iter();
        Position::from_colours(colours.map(|colour| colour - first_colour).collect())
    }
}
