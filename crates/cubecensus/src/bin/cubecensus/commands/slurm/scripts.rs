//! The text of the two batch scripts: `#SBATCH` directives, and shell-quoted commands.

use std::path::Path;

use clap::ValueEnum;
use itertools::Itertools;

use super::allocation::Allocation;
use super::args::Args;
use crate::error::{CliError, CliResult};
use crate::files::map_write_error;
use crate::puzzle_source::{STDIN_ARGUMENT, STDIN_FILE_NAME};
use crate::report::Format;
use crate::space_spec::SpaceSpec;

/// Returns the job array that counts `space_spec` as `args` ask, with `allocation`, in `directory`.
pub(super) fn format_shards_script(
    args: &Args,
    space_spec: SpaceSpec,
    allocation: &Allocation,
    directory: &Path,
) -> CliResult<String> {
    let sbatch_options = [
        list_basic_options("shards", "shard-%a", directory)?,
        args.job.list_array_options(args.shard_count),
        allocation.list_sbatch_options(&args.job),
        args.job.list_common_options(),
    ];
    let puzzle_argument = match space_spec.definition {
        Some(_) if args.puzzle.puzzle == STDIN_ARGUMENT => {
            path_to_string(&directory.join(STDIN_FILE_NAME))?
        }
        Some(_) => {
            let path =
                std::path::absolute(&args.puzzle.puzzle).map_err(map_write_error(directory))?;
            path_to_string(&path)?
        }
        None => space_spec.puzzle_name,
    };
    let counting = &args.counting;
    let backend = counting.machine.to_request().backend;
    let mut command = vec![locate_program()?, "count".into(), puzzle_argument];
    command.extend(space_spec.options);
    command.push(format!("--depth={}", args.depth));
    command.extend(counting.classes.then(|| "--classes".into()));
    command.extend(
        counting
            .table_depth
            .map(|depth| format!("--table-depth={depth}")),
    );
    command.extend(
        counting
            .cosets
            .as_ref()
            .map(|list| format!("--cosets={list}")),
    );
    command.extend(backend.map(|backend| format!("--simd={backend}")));
    command.extend(list_limit_options(allocation));
    Ok(format!(
        "{}\n{}shard_count={}\ncount_shard() {{ exec {} \"$@\"; }}\n{}",
        format_directives(&sbatch_options.concat()),
        format_unset_command(allocation),
        args.shard_count,
        join_shell_words(&command),
        include_str!("shard.sh"),
    ))
}

/// Returns the job that merges the shards in `directory`. It needs `allocation` only for a recheck.
pub(super) fn format_merge_script(
    args: &Args,
    allocation: &Allocation,
    directory: &Path,
) -> CliResult<String> {
    let format = args
        .format
        .to_possible_value()
        .expect("every format has a name");
    let mut sbatch_options = list_basic_options("merge", "merge", directory)?;
    sbatch_options.push("--kill-on-invalid-dep=yes".into());
    let mut command = vec![locate_program()?, "merge".into(), "shards".into()];
    command.push(format!("--format={}", format.get_name()));
    if let Some(block_count) = args.recheck {
        sbatch_options.extend(allocation.list_sbatch_options(&args.job));
        command.push(format!("--recheck={block_count}"));
        command.extend(list_limit_options(allocation));
    }
    sbatch_options.extend(args.job.list_common_options());
    Ok(format!(
        "{}\n{}result={}\nmerge_shards() {{ {}; }}\n{}",
        format_directives(&sbatch_options),
        format_unset_command(allocation),
        name_result_file(args.format),
        join_shell_words(&command),
        include_str!("merge.sh"),
    ))
}

/// Returns the name of the file that holds the merged table in `format`.
pub(super) fn name_result_file(format: Format) -> &'static str {
    match format {
        Format::Table | Format::Bfile => "result.txt",
        Format::Csv => "result.csv",
        Format::Json => "result.json",
        Format::Markdown => "result.md",
    }
}

/// Converts `path` to text that a script can hold.
pub(super) fn path_to_string(path: &Path) -> CliResult<String> {
    match path.to_str() {
        Some(text) => Ok(text.into()),
        None => Err(CliError::Input(format!(
            "the path {} is not UTF-8, so no script can name it",
            path.display()
        ))),
    }
}

/// Quotes each of `words` for the shell, and joins them with spaces.
pub(super) fn join_shell_words(words: &[String]) -> String {
    shlex::try_join(words.iter().map(String::as_str)).expect("arguments and paths contain no NUL")
}

/// Lists the options of the one-task job `job_name`, which runs in `directory` and logs to
/// `log_name`.
fn list_basic_options(job_name: &str, log_name: &str, directory: &Path) -> CliResult<Vec<String>> {
    let directory = path_to_string(directory)?;
    // Slurm reads these characters in a path as quotes or patterns, and cannot escape them all.
    if directory.contains(|character: char| character.is_control() || "\"\\%".contains(character)) {
        return Err(CliError::Input(format!(
            "Slurm cannot be given the path {directory:?}; \
             choose a --run-dir without \", \\, % or line breaks"
        )));
    }
    Ok(vec![
        format!("--job-name=cubecensus-{job_name}"),
        format!("--chdir=\"{directory}\""),
        format!("--output=logs/{log_name}.log"),
        "--open-mode=append".into(),
        "--nodes=1".into(),
        "--ntasks=1".into(),
    ])
}

/// Lists the options that give a task the limits in `allocation`, which its plan was checked with.
fn list_limit_options(allocation: &Allocation) -> impl Iterator<Item = String> {
    let threads = allocation
        .thread_count
        .map(|count| format!("--threads={count}"));
    let memory = allocation
        .memory_limit_bytes
        .map(|bytes| format!("--memory={bytes}B"));
    threads.into_iter().chain(memory)
}

/// Returns the lines that remove the variables that a task with `allocation` could only inherit.
fn format_unset_command(allocation: &Allocation) -> String {
    format!(
        "# If a job submitted this one, these variables hold that job's limits.\nunset {}\n\n",
        allocation.list_inherited_variables().join(" ")
    )
}

/// Formats `options` as the lines that `sbatch` reads from a script.
fn format_directives(options: &[String]) -> String {
    options
        .iter()
        .map(|option| format!("#SBATCH {option}\n"))
        .join("")
}

/// Returns the absolute path of this executable.
fn locate_program() -> CliResult<String> {
    let path = std::env::current_exe().map_err(|error| {
        CliError::Input(format!(
            "cannot determine the path of this program: {error}"
        ))
    })?;
    path_to_string(&path)
}
