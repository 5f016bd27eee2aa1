//! The engine's errors: one enum for each kind of failure, and [`Error`], which wraps them.

mod check;
mod plan;
mod stop;
mod storage;
mod top_level;

pub use self::check::CheckError;
pub use self::plan::{CosetsDefect, EngineLimit, ExceededLimit, Infeasibility, PlanError};
pub use self::stop::StopReason;
pub use self::storage::{
    CheckpointDefect, CheckpointError, CountDifference, RecheckMismatch, ShardError, ShardLocation,
};
pub use self::top_level::{Error, ErrorKind};
