//! `slurm`: the batch scripts of a sharded count.

mod allocation;
mod args;
mod command;
mod job_options;
mod scripts;

pub use self::args::Args;
pub use self::command::run;
