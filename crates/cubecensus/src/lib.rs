//! Exact counts of Rubik's cube positions at each distance from solved.
//!
//! A [`Space`] defines the positions and the moves, a [`Request`] sets the depth, and [`count`]
//! returns the checked rows:
//!
//! ```
//! use cubecensus::{Depth, Metric, Request, Space};
//!
//! let request = Request { depth: Depth::To(6), ..Request::default() };
//! let census = cubecensus::count(&Space::cube(Metric::Qtm), &request)?;
//! assert_eq!(census.rows[6].positions, 878_880);
//! # Ok::<(), cubecensus::engine::Error>(())
//! ```
//!
//! [`SpaceOptions`] has a field for each option of the command line. This counts a whole subgroup:
//!
//! ```
//! use cubecensus::{Ending, Request, SpaceOptions};
//!
//! let moves = Some("U2,D2,R2,L2,F2,B2".into());
//! let space = cubecensus::load("3x3x3")?.space(&SpaceOptions { moves, ..Default::default() })?;
//! let census = cubecensus::count(&space, &Request::default())?;
//! assert_eq!(census.ending, Ending::Complete);
//! assert_eq!(census.rows.iter().map(|row| row.positions).sum::<u128>(), 663_552);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! To see a count's cost first, or to monitor and cancel it, create a [`Plan`] and pass it to
//! [`count_with_plan`] with an [`Observer`].
//!
//! # Building
//!
//! Build with `--release`, or optimise the dependencies in the `dev` profile: unoptimised vector
//! kernels are far too slow. The default `cli` feature builds the `cubecensus` command; a library
//! user turns it off with `default-features = false`.

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

mod checked_count;
pub mod checks;
mod facelet_formatter;
mod loader;
mod positions;
pub mod published;
pub mod verify;

pub use checked_count::{count, count_with_plan};
pub use cubecensus_analysis::sampling::SampleOptions;
pub use cubecensus_engine::{Backend, Census, Depth, Ending, Engine, Observer, Plan, Request, Row};
pub use cubecensus_engine::{ListedPosition, Statistics};
pub use cubecensus_puzzle::{Metric, Puzzle, Space, SpaceOptions};
pub use facelet_formatter::FaceletFormatter;
pub use loader::{bundled_puzzles, load};
pub use positions::{list, sample};

/// Puzzles, permutations, positions and spaces.
pub mod puzzle {
    pub use cubecensus_puzzle::{
        Centers, Colour, Cube, DefinitionError, Error, Face, FaceletError, Family, Frame,
        Generator, Invariant, KeywordError, Metric, MoveError, Orbit, Permutation, Piece,
        Placement, Position, Puzzle, Quotient, Sequence, Shape, Space, SpaceError, SpaceOptions,
        Symmetry, SyntaxError, SyntaxErrorKind,
    };
    pub use cubecensus_puzzle::{GoalComponent, Pattern, Subset};
}

/// Requests, plans, results and errors of a count; checkpoints, shards and estimates.
pub mod engine {
    pub use cubecensus_engine::{
        Antipode, Antipodes, Backend, Census, CheckError, Checkpoint, CheckpointDefect,
        CheckpointError, CosetsDefect, CountDifference, Depth, Ending, Engine, EngineLimit, Error,
        ErrorKind, ExceededLimit, Infeasibility, KeyFormat, NullObserver, Observer, Plan,
        PlanError, ProcessRecord, Progress, RecheckMismatch, RecheckReport, Request, Row, Shard,
        ShardCompletion, ShardError, ShardLocation, ShardPlan, ShardSet, StopReason,
    };
    pub use cubecensus_engine::{Estimate, Sampler};
    pub use cubecensus_engine::{Lister, RowStatistics, Tally, UnknownStatistic};
}

/// Words of generators, and the distance of one position.
pub mod analysis {
    pub use cubecensus_analysis::{Error, Graph, GraphError, Means, Word, replay, spell};

    /// The distance of one position from the goals.
    pub mod distance {
        pub use cubecensus_analysis::distance::{Distance, Solution, Solver, Spaces};
    }

    pub use cubecensus_analysis::sampling::sample_positions;
}
