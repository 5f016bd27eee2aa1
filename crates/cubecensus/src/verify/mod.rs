//! Recomputing published tables from their definitions, to a depth or within a time budget.
//!
//! ```
//! use cubecensus::engine::NullObserver;
//! use cubecensus::published::Table;
//! use cubecensus::verify::{Extent, Verifier};
//! use cubecensus::Request;
//!
//! let tables = [Table::find_by_name("slice-qtm").unwrap()];
//! let mut verifier = Verifier::new(&tables, &Request::default(), Extent::AllRows)?;
//! while let Some(verification) = verifier.verify_next(&NullObserver)? {
//!     assert_eq!(verification.checks, Ok(()));
//! }
//! # Ok::<(), cubecensus::verify::VerifyError>(())
//! ```

mod schedule;
mod table_plan;
mod verifier;

pub use table_plan::{VerifyError, plan_all_rows};
pub use verifier::{Extent, Verification, Verifier};
