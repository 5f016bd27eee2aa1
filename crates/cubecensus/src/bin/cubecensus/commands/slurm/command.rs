//! The `slurm` command: plans the first shard, writes the scripts, and optionally submits them.

use std::fs;
use std::path::Path;
use std::process::Command;

use cubecensus::Request;
use cubecensus_engine::Shard;

use super::allocation::Allocation;
use super::args::Args;
use super::scripts::{
    format_merge_script, format_shards_script, join_shell_words, name_result_file, path_to_string,
};
use crate::error::{CliError, CliResult};
use crate::files::{self, map_write_error};
use crate::puzzle_source::{STDIN_ARGUMENT, STDIN_FILE_NAME, read_stdin_definition};
use crate::space_spec::{SpaceSpec, load_space_to_resume};
use crate::{terminal, units};

/// The start of each script. A file that starts otherwise is never overwritten.
const SCRIPT_HEADER: &str =
    "#!/bin/bash\n# Written by `cubecensus slurm`, which may overwrite it.\n";
const SHARDS_SCRIPT: &str = "shards.sbatch";
const MERGE_SCRIPT: &str = "merge.sbatch";
const SUBMIT_SCRIPT: &str = "submit.sh";

/// Runs the command with `args`.
pub fn run(args: &Args) -> CliResult {
    let first_shard = Request {
        shard: Some(Shard {
            index: 0,
            shard_count: args.shard_count,
        }),
        run_dir: Some(args.run_dir.join("shards").join("0")),
        ..args.counting.to_request(args.depth)
    };
    let loaded_space = load_space_to_resume(&args.puzzle, &first_shard)?;
    loaded_space.print_notes();
    let allocation = Allocation::new(&loaded_space.space, &first_shard, &args.job)?;
    let space_spec = SpaceSpec::from_args(&args.puzzle, &loaded_space.puzzle)?;
    let directory = std::path::absolute(&args.run_dir).map_err(map_write_error(&args.run_dir))?;
    let scripts = [
        (
            SHARDS_SCRIPT,
            format_shards_script(args, space_spec, &allocation, &directory)?,
        ),
        (
            MERGE_SCRIPT,
            format_merge_script(args, &allocation, &directory)?,
        ),
        (SUBMIT_SCRIPT, include_str!("submit.sh").into()),
    ];
    let result_name = name_result_file(args.format);
    check_nothing_is_overwritten(&directory, result_name)?;
    fs::create_dir_all(directory.join("logs")).map_err(map_write_error(&directory))?;
    if args.puzzle.puzzle == STDIN_ARGUMENT {
        files::write_atomically(&directory.join(STDIN_FILE_NAME), read_stdin_definition()?)?;
    }
    for (name, body) in scripts {
        files::write_atomically(&directory.join(name), format!("{SCRIPT_HEADER}{body}"))?;
    }
    print_estimate(&allocation, &directory.join(result_name));

    let submit_script = directory.join(SUBMIT_SCRIPT);
    if args.submit {
        return submit_jobs(&submit_script);
    }
    let command = join_shell_words(&["bash".into(), path_to_string(&submit_script)?]);
    terminal::write_stdout(format!("Submit the jobs with: {command}\n"))
}

/// Fails if a script, or the file `result_name`, would replace a file of the user's in `directory`.
fn check_nothing_is_overwritten(directory: &Path, result_name: &str) -> CliResult {
    let is_generated = |name: &str| {
        fs::read(directory.join(name))
            .is_ok_and(|bytes| bytes.starts_with(SCRIPT_HEADER.as_bytes()))
    };
    // Each file, and the script whose header shows that the file is generated.
    let outputs = [
        (SHARDS_SCRIPT, SHARDS_SCRIPT),
        (MERGE_SCRIPT, MERGE_SCRIPT),
        (SUBMIT_SCRIPT, SUBMIT_SCRIPT),
        (result_name, MERGE_SCRIPT),
        (&format!("{result_name}.new"), MERGE_SCRIPT),
    ];
    for (name, script_name) in outputs {
        let path = directory.join(name);
        if path.exists() && !is_generated(script_name) {
            return Err(CliError::Input(format!(
                "{} would be overwritten; move it, or give another --run-dir",
                path.display()
            )));
        }
    }
    Ok(())
}

/// Prints the expected cost of a shard with `allocation`, and the `result_path`.
fn print_estimate(allocation: &Allocation, result_path: &Path) {
    let plan = &allocation.shard_plan.plan;
    terminal::print_diagnostic(&format!(
        "Each shard takes an estimated {} and {} of memory, on {} with {} allowed. \
         The table will be in {}.",
        units::format_duration(plan.expected_seconds),
        units::format_bytes(plan.expected_memory),
        units::pluralise(plan.threads, "thread"),
        units::format_bytes(plan.memory_limit),
        result_path.display(),
    ));
    if !allocation.shard_plan.is_divided() {
        terminal::print_diagnostic(
            "This count is too short to divide, so each shard counts all of it.",
        );
    }
}

/// Runs `submit_script`, which calls `sbatch`.
fn submit_jobs(submit_script: &Path) -> CliResult {
    let script_name = submit_script.display();
    match Command::new("bash").arg(submit_script).status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(CliError::Input(format!(
            "{script_name} failed ({status}); fix the sbatch error above and run it again"
        ))),
        Err(error) => Err(CliError::Input(format!(
            "cannot run {script_name} with bash: {error}"
        ))),
    }
}
