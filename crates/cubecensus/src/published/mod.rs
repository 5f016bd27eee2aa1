//! Published distance tables, embedded for comparison. No count is ever read from them.
//!
//! ```
//! use cubecensus::published::{Table, Verdict};
//! use cubecensus::{Depth, Metric, Request, Space};
//!
//! let space = Space::cube(Metric::Ftm);
//! let census = cubecensus::count(&space, &Request { depth: Depth::To(4), ..Request::default() })?;
//! let table = Table::matching(&space).unwrap();
//! assert!(census.rows.iter().all(|row| table.judge(&space, row) == Verdict::Agrees));
//! # Ok::<(), cubecensus::engine::Error>(())
//! ```

mod catalogue;
mod comparison;
mod matching;

pub use catalogue::Table;
pub use comparison::{Mismatch, Verdict};
