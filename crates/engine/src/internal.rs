//! The engine's building blocks, for the other crates of this workspace. They are not a stable API.

pub use crate::estimate::{CosetTimer, CosetTiming};
pub use crate::executor::Executor;
pub use crate::frame::normalise_word_rotation;
pub use crate::listing::ClassExpander;
pub use crate::move_pruning::MovePairTable;
pub use crate::observer::ListedClass;
pub use crate::planner::{TableRequest, plan_frontier_table};
pub use crate::states::CanonicalPairs;
pub use crate::symmetry::move_set::MoveSet;
pub use crate::system::memory_budget::{MemoryBudget, Reservation};
pub use crate::system::resources::Resources;
pub use crate::table_plan::TablePlan;

pub mod bfs {
    pub use crate::bfs::{BreadthFirstSearch, ParentEdge, StateEncoding, StateMap, StateSet};
}

pub mod bitset {
    pub use crate::bitset::BitsetSearch;
}

pub mod frontier {
    pub use crate::frontier::{
        BucketReader, EntryValues, EntryValuesWriter, FilteredTable, FilteredWords, FrontierTable,
        Parent,
    };
}

pub mod growth {
    pub use crate::growth::{
        GrowthModel, estimate_branching_factor, is_exhausted, predict_next_level,
    };
}

pub mod projection {
    pub use crate::projection::{MAX_SLOT_VALUES, Projection};
}

pub mod reference {
    pub use crate::reference::ReferenceSearch;
}

pub mod symmetry {
    pub use crate::symmetry::{sym_coordinate, tables};
}

pub mod system {
    pub use crate::system::{limits, mmap};
}

pub mod units {
    pub use crate::units::{format_approximate, format_bytes, format_duration};
}
