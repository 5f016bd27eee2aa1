//! Cubes of any size, generated from their geometry.

mod antipodal;
mod colour_scheme;
mod facelet_strings;
mod facelets;
mod invariants;
mod layout;
mod metrics;
mod model;
mod move_names;
mod point_group;

pub(crate) use antipodal::AntipodalQuotient;
pub(crate) use facelet_strings::REID_SLOTS;
pub use invariants::Invariant;
pub use layout::PieceKind;
pub use model::Cube;
pub(crate) use point_group::name_symmetry_type;
pub use point_group::schoenflies_symbol;
