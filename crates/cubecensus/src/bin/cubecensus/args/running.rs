//! The options that select the depth, the engine and the resources of a run.

use std::fmt::Display;
use std::path::PathBuf;

use bytesize::ByteSize;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use cubecensus::{Backend, Depth, Engine, Request, Space, Statistics};
use cubecensus_analysis::Means;

use crate::error::CliResult;
use crate::progress::ProgressReporter;

const MAX_THREAD_COUNT: i64 = 4096;
const ENGINES: [Engine; 7] = [
    Engine::Cosets,
    Engine::Bitset,
    Engine::Levels,
    Engine::Bfs,
    Engine::Reference,
    Engine::Join,
    Engine::Patterns,
];

/// The threads, memory and instruction set that a command may use.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Running")]
pub struct MachineArgs {
    /// Worker threads [default: as many as the process is allowed]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=MAX_THREAD_COUNT))]
    pub threads: Option<u16>,

    /// Limit on the peak memory, such as 512MB or 8GiB [default: what the process is allowed]
    #[arg(long, value_name = "SIZE", value_parser = parse_memory)]
    pub memory: Option<u64>,

    /// Force an instruction set
    #[arg(long, value_name = "SET", default_value = "auto", ignore_case = true, value_parser = create_auto_parser(&Backend::ALL))]
    pub simd: AutoOr<Backend>,
}

impl MachineArgs {
    /// Returns a request with these resources, and defaults for the other fields.
    pub fn to_request(&self) -> Request {
        Request {
            threads: self.threads.map(usize::from),
            memory: self.memory,
            memory_includes_process: true,
            backend: self.simd.0,
            ..Request::default()
        }
    }

    /// Runs the analysis `work` with these resources, and shows its progress.
    pub fn run_with_context<T: Send>(
        &self,
        space: &Space,
        work: impl FnOnce(Means) -> CliResult<T> + Send,
    ) -> CliResult<T> {
        Means::run_with_request(space, &self.to_request(), &ProgressReporter::start(), work)?
    }
}

/// The options of a count by cosets, for the commands that only plan or sample one.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Running")]
pub struct CosetArgs {
    /// Also count the classes under symmetry, and under symmetry with inversion
    #[arg(long)]
    pub classes: bool,

    /// The last depth that the cosets engine stores [default: the fastest that fits]
    #[arg(long, value_name = "K")]
    pub table_depth: Option<u32>,

    /// The orbits that the positions of a coset share, such as corners or edges:place [default: the
    /// fastest]
    #[arg(long, value_name = "LIST")]
    pub cosets: Option<String>,

    #[command(flatten)]
    pub machine: MachineArgs,
}

impl CosetArgs {
    /// Returns the request for a count up to `depth`.
    pub fn to_request(&self, depth: u32) -> Request {
        Request {
            depth: Depth::To(depth),
            classes: self.classes,
            table_depth: self.table_depth,
            cosets: self.cosets.clone(),
            ..self.machine.to_request()
        }
    }
}

/// The options that select the algorithm of a count. None changes the result.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Running")]
pub struct MethodArgs {
    /// Force an engine, for example to confirm a result with a second one
    #[arg(long, value_name = "NAME", default_value = "auto", ignore_case = true, value_parser = create_auto_parser(&ENGINES))]
    pub engine: AutoOr<Engine>,

    /// The last depth that the cosets engine stores [default: the fastest that fits]
    #[arg(long, value_name = "K")]
    pub table_depth: Option<u32>,

    /// The orbits that the positions of a coset share, such as corners or edges:place [default: the
    /// fastest]
    #[arg(long, value_name = "LIST")]
    pub cosets: Option<String>,

    #[command(flatten)]
    pub machine: MachineArgs,
}

impl MethodArgs {
    /// Returns a request with this algorithm, and defaults for the other fields.
    pub fn to_request(&self) -> Request {
        Request {
            engine: self.engine.0,
            table_depth: self.table_depth,
            cosets: self.cosets.clone(),
            ..self.machine.to_request()
        }
    }
}

/// Every option that affects the plan of a count.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Running")]
pub struct CountingArgs {
    /// The last depth, or `all` [default: all if that takes about ten minutes or less, or else
    /// what ten seconds allow]
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = parse_depth)]
    pub depth: Option<Depth>,

    /// Also count the classes under symmetry, and under symmetry with inversion
    #[arg(long)]
    pub classes: bool,

    /// Add columns: any of branching, maxima, reducing, symmetric and symmetry-types, with commas
    #[arg(long, value_name = "LIST")]
    pub stats: Option<Statistics>,

    /// Write checkpoints here; the same command resumes [default: for a count of over five minutes,
    /// a subdirectory of the user's state directory]
    #[arg(long, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    pub run_dir: Option<PathBuf>,

    /// Write no checkpoints, however long the count
    #[arg(long, conflicts_with = "run_dir")]
    pub no_checkpoint: bool,

    #[command(flatten)]
    pub method: MethodArgs,
}

impl CountingArgs {
    /// Returns the request that these options describe.
    pub fn to_request(&self) -> Request {
        Request {
            depth: self.depth.unwrap_or_default(),
            classes: self.classes,
            statistics: self.stats.unwrap_or_default(),
            run_dir: self.run_dir.clone(),
            no_checkpoint: self.no_checkpoint,
            ..self.method.to_request()
        }
    }
}

/// An option's value, or `None` for `auto`, which leaves the choice to the planner.
#[derive(Clone, Copy, Debug)]
pub struct AutoOr<T>(pub Option<T>);

/// Returns a parser for `auto` and the names of `choices`.
fn create_auto_parser<T>(choices: &'static [T]) -> impl TypedValueParser<Value = AutoOr<T>>
where
    T: Copy + Display + Send + Sync,
{
    let names = std::iter::once("auto".into()).chain(choices.iter().map(T::to_string));
    PossibleValuesParser::new(names).map(|name| {
        let is_named = |choice: &T| choice.to_string().eq_ignore_ascii_case(&name);
        AutoOr(choices.iter().copied().find(is_named))
    })
}

/// Returns the bytes of the `--memory` option in `matches`, for whichever subcommand has one.
pub fn find_memory_limit(matches: &clap::ArgMatches) -> Option<u64> {
    let (_, subcommand_matches) = matches.subcommand()?;
    subcommand_matches.try_get_one("memory").ok()?.copied()
}

/// Parses `text` as a depth, or as `all`.
pub fn parse_depth(text: &str) -> Result<Depth, &'static str> {
    if text.eq_ignore_ascii_case("all") {
        return Ok(Depth::All);
    }
    text.parse()
        .map(Depth::To)
        .map_err(|_| "give a whole number, such as 12, or `all`")
}

/// Parses `text` as a size with a unit, and returns its bytes.
fn parse_memory(text: &str) -> Result<u64, &'static str> {
    // A bare number would be megabytes to Slurm and to twsearch, but bytes to other tools.
    let has_unit = text.trim_end().ends_with(char::is_alphabetic);
    let size = text.trim().parse::<ByteSize>().ok().filter(|_| has_unit);
    size.map(|size| size.0)
        .ok_or("give an amount with its unit, such as 512MB or 8GiB")
}
