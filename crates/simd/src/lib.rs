//! The SIMD operations of cubecensus, with run-time dispatch to a back end.
//!
//! A kernel is written once, generic over [`Simd`], marked `#[inline(always)]`, and entered through
//! [`dispatch!`]. The vector types come from `fearless_simd`; this crate adds the operations that
//! it lacks.

mod backend;
mod blocks;
mod ops;
mod prefetch;
mod split_lookup;
mod streaming;

pub use backend::{Backend, SimdToken, UnsupportedBackend};
pub use blocks::{interleave_blocks, order_blocks};
pub use fearless_simd::{self as vector, Simd, prelude};
pub use ops::{
    MAX_VECTOR_BYTES, compress_store, compress_store_u16, load, lookup, pack_fields, store,
    unpack_fields,
};
pub use prefetch::{prefetch, prefetch_far};
pub use split_lookup::{encode_split_index, lookup_nibbles, lookup_split, lookup_split_blocks};
pub use streaming::StreamingStores;
