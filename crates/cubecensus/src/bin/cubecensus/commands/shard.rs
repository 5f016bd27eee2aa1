//! `count --shard`: counts one shard, and leaves its result in its run directory for `merge`.

use cubecensus::Request;
use cubecensus_engine::{ErrorKind, Shard, ShardCompletion, ShardPlan};

use crate::args::PuzzleArgs;
use crate::error::{CliError, CliResult};
use crate::loaded_space::LoadedSpace;
use crate::progress::ProgressReporter;
use crate::space_spec::SpaceSpec;
use crate::{clock, method, terminal, units};

/// Parses `text` of the form `I/N`.
pub fn parse_shard(text: &str) -> Result<Shard, &'static str> {
    let parse_numbers = || {
        let (index, shard_count) = text.split_once('/')?;
        Some(Shard {
            index: index.trim().parse().ok()?,
            shard_count: shard_count.trim().parse().ok()?,
        })
    };
    parse_numbers().ok_or("give the shard's index and the number of shards, such as 0/8")
}

/// Counts `shard` of `request` on `loaded_space`, which `args` describe.
pub fn run(
    args: &PuzzleArgs,
    loaded_space: &LoadedSpace,
    request: &Request,
    shard: Shard,
) -> CliResult {
    let space = &loaded_space.space;
    let shard_plan = ShardPlan::new(space, request)?;
    let space_spec = SpaceSpec::from_args(args, &loaded_space.puzzle)?;
    let space_spec = serde_json::to_value(space_spec).expect("a space spec has only strings");
    if let Some(directory) = request.run_dir.as_ref().filter(|_| shard_plan.resumes) {
        terminal::print_diagnostic(&format!("Resuming the count in {}.", directory.display()));
    }
    let result = shard_plan.run(space, &space_spec, &ProgressReporter::start());
    let status = match result {
        Ok(ShardCompletion::AlreadyFinished) => "was finished already".into(),
        Ok(ShardCompletion::Counted(plan)) => {
            if plan.request.shard.is_none() {
                terminal::print_diagnostic(
                    "This count is too short to divide, so the shard holds all of it.",
                );
            }
            let duration = units::format_duration(clock::elapsed_seconds());
            format!(
                "is finished; it took {duration} ({})",
                method::format_plan(&plan)
            )
        }
        Err(error) if error.kind() == ErrorKind::Aborted => {
            let hint = format!("the same command resumes shard {shard}");
            return Err(CliError::from(error).with_hint(Some(hint)));
        }
        Err(error) => return Err(error.into()),
    };
    terminal::print_diagnostic(&format!(
        "Shard {shard} {status}. `cubecensus merge` adds up the shards."
    ));
    Ok(())
}
