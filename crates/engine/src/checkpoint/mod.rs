//! Checkpoints: counts that survive the end of their process.
//!
//! The work of one depth is a list of classes of the coset coordinate. Class indices and their
//! Burnside sums depend on that coordinate alone, so any process can count any class, with any
//! table depth, thread count or back end.

mod assignment;
mod blocks;
mod coset_checkpoint;
mod depth_state;
mod handle;
mod resumable;
mod resumable_bfs;

pub(crate) use self::assignment::ShardAssignment;
pub(crate) use self::blocks::{BlockSums, compute_block_size, split_into_ranges};
pub use self::coset_checkpoint::ProcessRecord;
pub(crate) use self::coset_checkpoint::{COSET_CHECKPOINT_FILE, CosetCheckpoint, digest_numbering};
pub use self::handle::Checkpoint;
pub(crate) use self::resumable::ResumableCount;
pub(crate) use self::resumable_bfs::ResumableBfs;
