//! Option groups that several commands share, through `#[command(flatten)]`.

mod output;
mod running;
mod space;

pub use output::{OutputArgs, PlotArgs};
pub use running::{
    CosetArgs, CountingArgs, MachineArgs, MethodArgs, find_memory_limit, parse_depth,
};
pub use space::{PuzzleArgs, PuzzleOption, SpaceArgs};
