//! A cube's faces, and its 48 isometries as signed permutation matrices on integer vectors.

use std::fmt;

use itertools::Itertools;

/// Coordinates towards R, U and F. Cells are two units wide, so their centres are integer points.
pub(crate) type Vector = [i32; 3];

/// Returns the dot product of `a` and `b`.
pub(crate) fn dot_product(a: Vector, b: Vector) -> i32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// Returns the cross product of `a` and `b`.
pub(crate) fn cross_product(a: Vector, b: Vector) -> Vector {
    [0, 1, 2].map(|i| a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3])
}

/// Returns the linear combination of `terms`, each a coefficient and a vector.
pub(crate) fn combine_vectors(terms: impl IntoIterator<Item = (i32, Vector)>) -> Vector {
    terms
        .into_iter()
        .fold([0; 3], |sum, (coefficient, vector)| {
            [0, 1, 2].map(|i| sum[i] + coefficient * vector[i])
        })
}

/// A face of a cube, or the colour that the face has when solved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Face {
    /// Up.
    U,
    /// Right.
    R,
    /// Front.
    F,
    /// Down.
    D,
    /// Left.
    L,
    /// Back.
    B,
}

impl Face {
    /// The faces in the order of a facelet string.
    pub const ALL: [Self; 6] = [Self::U, Self::R, Self::F, Self::D, Self::L, Self::B];

    /// One face for each axis, in the order in which moves are listed.
    pub(crate) const AXES: [Self; 3] = [Self::U, Self::R, Self::F];

    /// Returns the face whose capital letter is `letter`.
    pub fn from_letter(letter: char) -> Option<Self> {
        Self::ALL.into_iter().find(|face| face.letter() == letter)
    }

    /// The face's capital letter.
    pub fn letter(self) -> char {
        char::from(b"URFDLB"[self as usize])
    }

    /// The opposite face.
    #[must_use]
    pub fn opposite(self) -> Self {
        Self::ALL[(self as usize + 3) % 6]
    }

    /// The outward unit normal.
    pub(crate) fn normal(self) -> Vector {
        match self {
            Self::U => [0, 1, 0],
            Self::R => [1, 0, 0],
            Self::F => [0, 0, 1],
            Self::D => [0, -1, 0],
            Self::L => [-1, 0, 0],
            Self::B => [0, 0, -1],
        }
    }

    /// The direction in which the face's row index increases in a facelet string.
    pub(crate) fn down_direction(self) -> Vector {
        match self {
            Self::U => Self::F.normal(),
            Self::D => Self::B.normal(),
            _ => Self::D.normal(),
        }
    }

    /// The direction in which the face's column index increases in a facelet string.
    pub(crate) fn right_direction(self) -> Vector {
        cross_product(self.normal(), self.down_direction())
    }
}

impl fmt::Display for Face {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.letter())
    }
}

/// A rotation or reflection, as the images of the three unit vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Isometry([Vector; 3]);

impl Isometry {
    const UNIT_VECTORS: [Vector; 3] = [[1, 0, 0], [0, 1, 0], [0, 0, 1]];

    /// Central inversion: takes every point to its negative.
    pub const CENTRAL_INVERSION: Self = Self([[-1, 0, 0], [0, -1, 0], [0, 0, -1]]);

    /// Iterates over all 48 isometries, the identity first.
    pub fn iter_all() -> impl Iterator<Item = Self> {
        let apply_signs = |(axes, sign_bits): (Vec<Vector>, usize)| {
            Self([0, 1, 2].map(|i| combine_vectors([([1, -1][sign_bits >> i & 1], axes[i])])))
        };
        Self::UNIT_VECTORS
            .into_iter()
            .permutations(3)
            .cartesian_product(0..8)
            .map(apply_signs)
    }

    /// Returns the quarter turn that is clockwise as seen from outside `face`.
    pub fn from_quarter_turn(face: Face) -> Self {
        let axis = face.normal();
        Self(Self::UNIT_VECTORS.map(|vector| {
            combine_vectors([
                (dot_product(vector, axis), axis),
                (1, cross_product(vector, axis)),
            ])
        }))
    }

    /// Returns the image of `vector`.
    pub fn map_vector(self, vector: Vector) -> Vector {
        combine_vectors(vector.into_iter().zip(self.0))
    }

    /// The trace of the matrix.
    pub fn trace(self) -> i32 {
        (0..3).map(|i| self.0[i][i]).sum()
    }

    /// Whether each coordinate axis is mapped to itself.
    pub fn preserves_axes(self) -> bool {
        (0..3).all(|i| self.0[i][i] != 0)
    }

    /// Whether the determinant is positive.
    pub fn is_rotation(self) -> bool {
        dot_product(cross_product(self.0[0], self.0[1]), self.0[2]) > 0
    }
}
