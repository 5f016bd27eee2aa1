//! Automorphism search by individualisation and refinement, as in graph isomorphism.
//!
//! A symmetry permutes the generators, and that permutation determines its action on positions. The
//! search therefore finds permutations of the generators, and lifts each to the stickers.
//!
//! The results are candidates, which are verified before use. At its work limit the search returns
//! fewer, which costs speed and never changes a count. A space's fingerprint depends on the result,
//! so the hashes and the work accounting are part of the stored format.

mod lift;
mod refinement;
mod search;

pub(super) use search::find_candidate_symmetries;
