//! Subcommand dispatch. Each subcommand's module has its `Args` and a `run` function.

mod bench;
mod bounds;
mod completions;
mod count;
mod distance;
mod estimate;
mod identities;
mod info;
mod list;
mod man;
mod merge;
mod position;
mod shard;
mod slurm;
mod syllables;
mod verify;
mod walk;

use crate::error::CliResult;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    Count(count::Args),
    List(list::Args),
    Info(info::Args),
    Position(position::Args),
    Verify(verify::Args),
    Syllables(syllables::Args),
    Identities(identities::Args),
    Bounds(bounds::Args),
    Distance(distance::Args),
    Walk(walk::Args),
    Estimate(estimate::Args),
    Slurm(slurm::Args),
    Merge(merge::Args),
    Bench(bench::Args),

    Completions(completions::Args),
    Man(man::Args),
}

impl Command {
    /// Runs the subcommand. `define_program` builds the argument definitions of the whole program.
    pub fn run(&self, define_program: fn() -> clap::Command) -> CliResult {
        match self {
            Self::Count(args) => count::run(args),
            Self::List(args) => list::run(args),
            Self::Info(args) => info::run(args),
            Self::Position(args) => position::run(args),
            Self::Verify(args) => verify::run(args),
            Self::Syllables(args) => syllables::run(args),
            Self::Identities(args) => identities::run(args),
            Self::Bounds(args) => bounds::run(args),
            Self::Distance(args) => distance::run(args),
            Self::Walk(args) => walk::run(args),
            Self::Estimate(args) => estimate::run(args),
            Self::Slurm(args) => slurm::run(args),
            Self::Merge(args) => merge::run(args),
            Self::Bench(args) => bench::run(args),

            Self::Completions(args) => completions::run(args, define_program()),
            Self::Man(args) => man::run(args, define_program()),
        }
    }
}
