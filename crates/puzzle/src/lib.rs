//! The model of a puzzle: orbits, moves, metrics, symmetries and notation.
//!
//! # Conventions
//!
//! - An [`Orbit`] has `n` *slots*, and each slot has `m` *stickers*, one per orientation. A
//!   [`Shape`] numbers slots and stickers from 0, orbit by orbit, slot by slot.
//! - A [`Permutation`] gives, for each sticker index, the index that it is filled **from**. A move
//!   preserves the cyclic order of a slot's stickers, so it is a permutation of pieces plus a twist
//!   per slot.
//! - Products read left to right: `a.then(&b)` is `a` followed by `b`.
//! - A [`Position`] is the colour at each sticker index. Identical pieces share their colours, and
//!   a piece whose orientation is ignored has one colour on all its stickers.
//! - A [`Symmetry`] permutes the stickers and the colours, so reflections are no special case.
//! - A [`Space`] is a graph of positions. Distances are measured from its goals, along its
//!   generators.
//!
//! # Example
//!
//! A [`Puzzle`] and [`SpaceOptions`] define a space. The puzzle parses positions, and the space
//! projects them to its selected pieces.
//!
//! ```
//! use cubecensus_puzzle::{Puzzle, SpaceOptions};
//!
//! let cube = Puzzle::cube(3)?;
//! let commutator = cube.position("R")?.commutator(&cube.position("U")?);
//! assert_eq!(commutator, cube.position("R U R' U'")?);
//! assert_eq!(commutator.order(), 6u8.into());
//!
//! let space = cube.space(&SpaceOptions { moves: Some("U,R".into()), ..Default::default() })?;
//! assert_eq!(space.size(), Some(&73_483_200u32.into()));
//! let position = space.position(&commutator).expect("only the U and R layers move");
//! assert_eq!(space.reaches(&position), Some(true));
//! assert_eq!(space.position(&cube.position("F")?), None);
//! # Ok::<(), cubecensus_puzzle::Error>(())
//! ```

mod colouring;
mod cube;
mod cyclic_sequence;
mod definition;
mod error;
mod family;
mod files;
mod generator;
mod generators;
mod geometry;
mod group;
mod limits;
mod notation;
mod options;
mod permutation;
mod piece;
mod points;
mod position;
mod positions;
mod puzzle;
mod selection;
mod shape;
mod space;
mod symmetry;
mod word;

pub use cube::{Cube, Invariant, PieceKind, schoenflies_symbol};
pub use definition::{Definition, MoveEffect, MoveRole, NamedMove, SlotConstraint};
pub use error::{
    DefinitionError, Error, FaceletError, MoveError, SpaceError, SyntaxError, SyntaxErrorKind,
};
pub use family::Family;
pub use generator::Generator;
pub use geometry::Face;
pub use group::{EnumeratedGroup, ProductReplacement, StabiliserChain, compute_orbits};
pub use limits::{CUBE_SIZES, MAX_FILE_BYTES, MAX_GENERATORS, MAX_STICKERS};
pub use notation::Sequence;
pub use options::{Centers, Frame, KeywordError, Metric, Quotient, SpaceOptions};
pub use permutation::Permutation;
pub use piece::Piece;
pub use position::{Colour, Position};
pub use puzzle::Puzzle;
pub use shape::{Orbit, Placement, Shape};
pub use space::{
    ColourConstraint, LocatedPosition, MAX_GOALS, MAX_SYMMETRIES, PieceCycle, PositionSymmetry,
    ReachabilityChecker, Space, Unreachable,
};
pub use space::{GoalComponent, Pattern, Subset};
pub use symmetry::Symmetry;
