//! The index for one orbit of pieces with few colours, where merging colours leaves no useful rows.
//!
//! The slots are divided into *low* and *high* ones. The colours on the high slots select a *segment*,
//! which has a bit for each arrangement of the remaining colours on the low slots. A move that
//! exchanges j slots between the two parts maps a *tile* of up to c^j segments, for c colours, onto
//! another tile. All tiles with the same colour counts share one bit mapping, so hundreds move at once.

mod index;
mod moves;
mod patterns;
mod plan;
mod tiles;

pub use index::SegmentIndex;
pub use moves::SegmentMoves;
pub use plan::{SegmentDimensions, SegmentPlan, SlotSplit};
