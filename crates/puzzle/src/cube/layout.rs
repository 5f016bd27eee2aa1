//! The orbits of a cube, and the integer coordinates of their slots and stickers.

use crate::geometry::{Face, Isometry, Vector, combine_vectors, cross_product};
use crate::shape::Orbit;

/// Kociemba's numbering. Each name starts with the face that measures the orientation.
const CORNERS: [&str; 8] = ["URF", "UFL", "ULB", "UBR", "DFR", "DLF", "DBL", "DRB"];
const EDGES: [&str; 12] = [
    "UR", "UF", "UL", "UB", "DR", "DF", "DL", "DB", "FR", "FL", "BL", "BR",
];

/// The kind of piece in an orbit. Layers are counted from the nearest face, which is layer 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PieceKind {
    /// The eight corners.
    Corners,
    /// The twelve edges in the central layers of an odd cube.
    MiddleEdges,
    /// The 24 edge pieces in this layer.
    Wings(usize),
    /// The 24 centres that lie in both these layers.
    Centres(usize, usize),
    /// The six centres on the axes of an odd cube.
    FixedCentres,
}

/// A cell on the cube's surface.
#[derive(Clone, Debug)]
pub(super) struct Slot {
    pub cell: Vector,
    /// The slot's faces, in an order that every rotation preserves up to a cyclic shift.
    pub faces: Vec<Face>,
    /// The direction of each sticker; one zero vector if a piece has one orientation in the slot.
    pub directions: Vec<Vector>,
}

impl PieceKind {
    /// Lists the orbits of a cube with `layer_count` layers.
    pub(super) fn list_all(layer_count: usize) -> Vec<Self> {
        let inner_layers = 2..=layer_count / 2;
        let is_odd = layer_count % 2 == 1;
        let mut kinds = vec![Self::Corners];
        kinds.extend(is_odd.then_some(Self::MiddleEdges));
        kinds.extend(inner_layers.clone().map(Self::Wings));
        for row in inner_layers {
            kinds.extend((2..=layer_count.div_ceil(2)).map(|column| Self::Centres(row, column)));
        }
        kinds.extend(is_odd.then_some(Self::FixedCentres));
        kinds
    }

    /// Returns this kind's orbit on a cube with `layer_count` layers.
    pub(super) fn build_orbit(self, layer_count: usize) -> Orbit {
        let name = match self {
            Self::Corners => "corners".to_owned(),
            Self::MiddleEdges if layer_count == 3 => "edges".to_owned(),
            Self::MiddleEdges => "middle-edges".to_owned(),
            Self::Wings(layer) => format!("wings-{layer}"),
            Self::Centres(row, column) if row == column => format!("diagonal-centers-{row}"),
            Self::Centres(row, column) if column > layer_count / 2 => {
                format!("cross-centers-{row}")
            }
            Self::Centres(row, column) => format!("oblique-centers-{row}-{column}"),
            Self::FixedCentres if layer_count == 3 => "centers".to_owned(),
            Self::FixedCentres => "fixed-centers".to_owned(),
        };
        let (pieces, orientations) = match self {
            Self::Corners => (8, 3),
            Self::MiddleEdges => (12, 2),
            Self::Wings(_) | Self::Centres(..) => (24, 1),
            Self::FixedCentres => (6, 4),
        };
        Orbit {
            name,
            pieces,
            orientations,
        }
    }

    /// Returns this kind's slots on a cube with `layer_count` layers.
    pub(super) fn build_slots(self, layer_count: usize) -> Vec<Slot> {
        let compute_height = |layer: usize| (layer_count + 1) as i32 - 2 * layer as i32;
        let compute_cell = |faces: &[Face]| {
            combine_vectors(faces.iter().map(|face| (compute_height(1), face.normal())))
        };
        let build_oriented = |name: &str| {
            let faces = parse_faces(name);
            Slot {
                cell: compute_cell(&faces),
                directions: faces.iter().map(|face| face.normal()).collect(),
                faces,
            }
        };
        let build_unoriented = |faces: Vec<Face>, offset: Vector| Slot {
            cell: combine_vectors([(1, compute_cell(&faces)), (1, offset)]),
            faces,
            directions: vec![[0; 3]],
        };
        match self {
            Self::Corners => CORNERS.map(build_oriented).into(),
            Self::MiddleEdges => EDGES.map(build_oriented).into(),
            Self::Wings(layer) => {
                let build_wing = |[first, second]: [Face; 2]| {
                    let edge_direction = cross_product(first.normal(), second.normal());
                    let offset = combine_vectors([(compute_height(layer), edge_direction)]);
                    build_unoriented(vec![first, second], offset)
                };
                (EDGES.into_iter().map(parse_faces))
                    .flat_map(|faces| [[faces[0], faces[1]], [faces[1], faces[0]]])
                    .map(build_wing)
                    .collect()
            }
            Self::Centres(row, column) => {
                let build_centres = |face: Face| {
                    let offset = combine_vectors([
                        (-compute_height(row), face.down_direction()),
                        (-compute_height(column), face.right_direction()),
                    ]);
                    iter_quarter_turns(face, offset)
                        .map(move |offset| build_unoriented(vec![face], offset))
                };
                Face::ALL.into_iter().flat_map(build_centres).collect()
            }
            Self::FixedCentres => {
                let build_centre = |face: Face| Slot {
                    directions: iter_quarter_turns(face, face.down_direction()).collect(),
                    ..build_unoriented(vec![face], [0; 3])
                };
                Face::ALL.map(build_centre).into()
            }
        }
    }
}

/// Returns the faces whose capital letters make up `name`.
pub(super) fn parse_faces(name: &str) -> Vec<Face> {
    name.chars().filter_map(Face::from_letter).collect()
}

/// Iterates over `start` and its images under the clockwise turns of `face`.
fn iter_quarter_turns(face: Face, start: Vector) -> impl Iterator<Item = Vector> {
    let quarter_turn = Isometry::from_quarter_turn(face);
    std::iter::successors(Some(start), move |&vector| {
        Some(quarter_turn.map_vector(vector))
    })
    .take(4)
}
