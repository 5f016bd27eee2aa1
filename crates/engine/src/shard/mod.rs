//! Shards: one count divided among independent processes by coset or by placement, and merged by addition.

mod count;
mod finished;
mod merge;
mod plan;
mod recheck;
mod siblings;
mod union;

pub use self::count::ShardCompletion;
pub use self::merge::ShardSet;
pub use self::plan::ShardPlan;
pub use self::recheck::RecheckReport;
pub use self::siblings::list_stored_fingerprints;
