//! The scripts that `slurm` writes. `scripts/test-slurm.sh` submits them to a real Slurm.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use tempfile::tempdir;

use crate::records::read_record;
use crate::support::{run_cli, run_cli_in, run_cli_with_files};

/// Runs the batch `script` in `directory` as the array task `task_index`, with extra `variables`.
fn run_script(
    directory: &Path,
    script: &str,
    task_index: u32,
    variables: &[(&str, &str)],
) -> Output {
    let mut bash = Command::new("bash");
    bash.arg(script).current_dir(directory);
    bash.env("SLURM_ARRAY_TASK_ID", task_index.to_string());
    bash.envs(variables.iter().copied()).output().unwrap()
}

/// Asserts that the script that produced `output` succeeded.
#[track_caller]
fn assert_success(output: Output) {
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
}

/// Returns the texts of `shards.sbatch` and `merge.sbatch` for the `slurm` command with `options`.
#[track_caller]
fn generate_scripts(options: &str) -> [String; 2] {
    let directory = tempdir().unwrap();
    run_cli_in(directory.path(), &format!("slurm {options} --run-dir .")).expect_success();
    ["shards.sbatch", "merge.sbatch"]
        .map(|name| fs::read_to_string(directory.path().join(name)).unwrap())
}

/// Lists the `#SBATCH` options of `script`, without their leading dashes.
fn list_directives(script: &str) -> Vec<&str> {
    script
        .lines()
        .filter_map(|line| line.strip_prefix("#SBATCH --"))
        .collect()
}

/// Returns the number between `prefix` and the next letter in `script`.
#[track_caller]
fn find_number(script: &str, prefix: &str) -> u64 {
    let (_, rest) = script.split_once(prefix).unwrap();
    rest.split(char::is_alphabetic)
        .next()
        .unwrap()
        .parse()
        .unwrap()
}

#[test]
fn the_scripts_produce_the_table_when_arguments_contain_shell_syntax() {
    let directory = tempdir().unwrap();
    let file_name = "it's $(touch x) `a`.tws";
    let run_name = "my 'run' $HOME #1";
    let definition =
        "Set A 5 1\nSolved\nEnd\nMove a\nA\n2 3 4 5 1\nEnd\nMove b\nA\n2 1 3 4 5\nEnd\n";
    fs::write(directory.path().join(file_name), definition).unwrap();
    let quote = |word| shlex::try_quote(word).unwrap();
    let options = format!(
        "{} --moves \"a' b, b\" --depth 7 --classes --format csv",
        quote(file_name)
    );
    let line = format!(
        "slurm {options} --shards 2 --recheck 1 --run-dir {}",
        quote(run_name)
    );
    run_cli_in(directory.path(), &line).expect_success();

    let run_directory = directory.path().join(run_name);
    for task_index in 0..2 {
        assert_success(run_script(&run_directory, "shards.sbatch", task_index, &[]));
    }
    assert_success(run_script(&run_directory, "merge.sbatch", 0, &[]));
    let expected = run_cli_in(directory.path(), &format!("count {options}")).expect_success();
    let read_result = || fs::read_to_string(run_directory.join("result.csv")).unwrap();
    assert_eq!(read_result(), expected);
    assert!(!run_directory.join("x").exists());

    // A merge that fails leaves the earlier result.
    fs::remove_dir_all(run_directory.join("shards/1")).unwrap();
    assert_eq!(
        run_script(&run_directory, "merge.sbatch", 0, &[])
            .status
            .code(),
        Some(2)
    );
    assert_eq!(read_result(), expected);
}

#[test]
fn job_options_become_directives_for_a_count_of_record_size() {
    let [shards_script, merge_script] = generate_scripts(
        "--metric ftm --depth 16 --shards 500 --partition long --account cubes --time 1-12 \
         --threads 32 --memory 64GiB --at-once 50 --sbatch=--qos=low",
    );
    for directive in ["partition=long", "account=cubes", "time=1-12", "qos=low"] {
        assert!(
            list_directives(&shards_script).contains(&directive),
            "{directive}"
        );
        assert!(
            list_directives(&merge_script).contains(&directive),
            "{directive}"
        );
    }
    for directive in [
        "cpus-per-task=32",
        "mem=65536M",
        "array=0-499%50",
        "requeue",
    ] {
        assert!(
            list_directives(&shards_script).contains(&directive),
            "{directive}"
        );
    }
    assert_eq!(find_number(&shards_script, "--memory="), 56 << 30);
}

#[test]
fn the_plan_is_checked_with_the_memory_that_a_task_has() {
    let options = "--depth 14 --table-depth 10 --shards 2 --threads 1";
    let [script, _] = generate_scripts(options);
    let requested_mebibytes = find_number(&script, "#SBATCH --mem=");
    assert!((2000..5000).contains(&requested_mebibytes), "{script}");
    assert_eq!(
        find_number(&script, "--memory="),
        (requested_mebibytes << 20) / 8 * 7
    );

    for memory in [
        "--memory 2GiB",
        "--sbatch=--mem=2G",
        "--sbatch=--mem-per-cpu=2048",
    ] {
        let message =
            run_cli(&format!("slurm {options} {memory} --run-dir .")).expect_input_error();
        assert!(message.contains("1.9 GB is allowed"), "{message}");
    }
}

#[test]
fn an_sbatch_option_replaces_the_generated_one_that_it_conflicts_with() {
    for (options, expected) in [
        ("", vec!["exclusive", "mem=0"]),
        (
            "--sbatch=--mem-per-cpu=100M",
            vec!["exclusive", "mem-per-cpu=100M"],
        ),
        (
            "--memory 1GiB --sbatch=--mem-per-c=1G",
            vec!["exclusive", "mem-per-c=1G"],
        ),
        (
            "--sbatch=--cpus-per-task=3 --sbatch=--mem=1G",
            vec!["cpus-per-task=3", "mem=1G"],
        ),
        ("--sbatch=--oversubscribe", vec!["mem=0", "oversubscribe"]),
    ] {
        let [script, _] = generate_scripts(&format!("--depth 5 --shards 2 {options}"));
        let mut directives = list_directives(&script);
        directives.retain(|name| {
            ["mem", "cpus", "excl", "over"]
                .iter()
                .any(|prefix| name.starts_with(prefix))
        });
        assert_eq!(directives, expected);
    }
}

#[test]
fn a_whole_node_task_ignores_the_limits_of_the_job_that_submitted_it() {
    let directory = tempdir().unwrap();
    run_cli_in(directory.path(), "slurm --depth 7 --shards 1 --run-dir .").expect_success();
    let variables = [
        ("SLURM_CPUS_PER_TASK", "1"),
        ("SLURM_MEM_PER_NODE", "1"),
        ("SLURM_MEM_PER_CPU", "1"),
        ("SLURM_CPUS_ON_NODE", "2"),
    ];
    assert_success(run_script(directory.path(), "shards.sbatch", 0, &variables));
    let record = read_record(&directory.path().join("shards/0/cosets-tallies"));
    let core_count = std::thread::available_parallelism().unwrap().get();
    assert_eq!(record["sittings"][0]["threads"], core_count.min(2));
}

#[test]
fn a_value_that_a_script_cannot_hold_is_rejected() {
    for (options, expected) in [
        ("--run-dir a --partition 'a b'", "one word"),
        ("--run-dir a --account 'a\ntouch x'", "one word"),
        ("--run-dir a --time 2h", "H:M:S"),
        ("--run-dir a --sbatch=--mem=lots", "such as 500M"),
        ("--run-dir 100%", "choose a --run-dir without"),
    ] {
        let message =
            run_cli(&format!("slurm --depth 5 --shards 2 {options}")).expect_input_error();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_file_of_the_user_is_not_overwritten() {
    for name in ["submit.sh", "result.txt"] {
        let line = "slurm --depth 5 --shards 2 --run-dir .";
        let message = run_cli_with_files(&[(name, "mine")], line).expect_input_error();
        assert!(
            message.contains(&format!("{name} would be overwritten")),
            "{message}"
        );
    }
}
