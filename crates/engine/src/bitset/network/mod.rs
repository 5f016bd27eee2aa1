//! Permutation networks: a permutation group on the bits of a row, factored into conditional stages
//! that a bit-sliced SIMD kernel applies to hundreds of rows at once.

mod fused_stages;
mod involution;
mod kernel;
mod permutation_network;
mod stage_builder;
#[cfg(test)]
mod tests;

pub use kernel::{BATCH_SIZE, RowOperation, RowQueue};
pub use permutation_network::PermutationNetwork;
