//! Closed pipes and full disks: checkpoints are kept, plots are written, and old files stay intact.

use std::fs::{self, File};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::{Command, Stdio};

use crate::support::{CommandOutput, build_command, run_cli_in};

const CHECKPOINTED_COUNT: &str = "count --depth 6 --engine cosets --run-dir run";
const OLD_CONTENTS: &str = "old contents";

/// Runs the binary with `arguments` in `directory`, with `stdout` as standard output.
fn run_cli_with_stdout(
    directory: &Path,
    arguments: &str,
    stdout: impl Into<Stdio>,
) -> CommandOutput {
    let mut command = build_command(arguments);
    let output = command.current_dir(directory).stdout(stdout).output();
    output.unwrap().into()
}

/// Returns the writing end of a pipe that has no reader.
fn open_closed_pipe() -> Stdio {
    let (_, writer) = std::io::pipe().unwrap();
    writer.into()
}

/// Runs the binary with `arguments` in `directory`, where a write fails once a file has one block.
fn run_cli_on_full_disk(directory: &Path, arguments: &str) -> CommandOutput {
    let script = format!("trap '' XFSZ; ulimit -f 1; exec \"$0\" {arguments}");
    let mut command = Command::new("sh");
    command.args(["-c", &script, env!("CARGO_BIN_EXE_cubecensus")]);
    command.current_dir(directory).output().unwrap().into()
}

/// Returns whether the run directory of [`CHECKPOINTED_COUNT`] in `directory` holds a count.
fn has_checkpoint(directory: &Path) -> bool {
    directory.join("run/cubecensus-run").exists()
}

/// Asserts that [`CHECKPOINTED_COUNT`] in `directory` prints its last row and removes its checkpoint.
#[track_caller]
fn assert_rerun_delivers_result(directory: &Path) {
    assert!(has_checkpoint(directory));
    let output = run_cli_in(directory, &format!("{CHECKPOINTED_COUNT} --format csv"));
    assert_eq!(output.expect_column("positions").last(), Some(&878_880));
    assert!(!has_checkpoint(directory));
}

#[test]
fn a_closed_pipe_cancels_the_count_silently() {
    let directory = tempfile::tempdir().unwrap();
    let arguments = "count --depth 12 --no-checkpoint";
    let output = run_cli_with_stdout(directory.path(), arguments, open_closed_pipe());
    assert_eq!(output.exit_code, 0);
    assert_eq!(output.stderr, "");
}

#[test]
fn a_closed_pipe_keeps_the_checkpoint() {
    let directory = tempfile::tempdir().unwrap();
    let arguments = format!("{CHECKPOINTED_COUNT} --format json");
    let output = run_cli_with_stdout(directory.path(), &arguments, open_closed_pipe());
    assert_eq!(output.exit_code, 0, "{}", output.stderr);
    assert!(
        output.stderr.contains("the same command"),
        "{}",
        output.stderr
    );
    assert_rerun_delivers_result(directory.path());
}

#[cfg(target_os = "linux")]
#[test]
fn full_standard_output_keeps_the_checkpoint_and_exits_3() {
    let directory = tempfile::tempdir().unwrap();
    let full_device = File::options().write(true).open("/dev/full").unwrap();
    let arguments = format!("{CHECKPOINTED_COUNT} --format json");
    let output = run_cli_with_stdout(directory.path(), &arguments, full_device);
    assert_eq!(output.exit_code, 3);
    let message = "cannot write to standard output: No space left";
    assert!(output.stderr.contains(message), "{}", output.stderr);
    assert_rerun_delivers_result(directory.path());
}

#[cfg(target_os = "linux")]
#[test]
fn an_unwritten_plot_keeps_the_checkpoint_and_exits_3() {
    let directory = tempfile::tempdir().unwrap();
    symlink("/dev/full", directory.path().join("plot.svg")).unwrap();
    let arguments = format!("{CHECKPOINTED_COUNT} --plot plot.svg");
    let output = run_cli_in(directory.path(), &arguments);
    assert_eq!(output.exit_code, 3);
    assert!(output.stdout.contains("878,880"), "{}", output.stdout);
    let message = "cannot write plot.svg: No space left";
    assert!(output.stderr.contains(message), "{}", output.stderr);
    assert_rerun_delivers_result(directory.path());
}

#[test]
fn a_closed_pipe_does_not_change_the_plot() {
    for command in [
        "count --depth 6",
        "count --depth 6 --format csv",
        "count --moves R2,U2 --antipodes 1 --format json",
        "syllables --depth 3",
        "walk --moves R2,U2",
        "position R",
    ] {
        let directory = tempfile::tempdir().unwrap();
        run_cli_in(directory.path(), &format!("{command} --plot open.svg")).expect_success();
        let arguments = format!("{command} --plot closed.svg");
        run_cli_with_stdout(directory.path(), &arguments, open_closed_pipe()).expect_success();
        let read_plot = |file_name| fs::read_to_string(directory.path().join(file_name)).ok();
        assert!(
            read_plot("closed.svg") == read_plot("open.svg"),
            "{command}"
        );
    }
}

#[test]
fn a_full_disk_leaves_the_old_file_intact_and_exits_3() {
    for (arguments, file_name) in [
        ("count --depth 3 --plot plot.svg", "plot.svg"),
        ("position R --plot plot.svg", "plot.svg"),
        ("man .", "cubecensus.1"),
    ] {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join(file_name);
        fs::write(&path, OLD_CONTENTS).unwrap();
        let output = run_cli_on_full_disk(directory.path(), arguments);
        assert_eq!(output.exit_code, 3, "{arguments}: {}", output.stderr);
        let message = format!("{file_name}: File too large");
        assert!(output.stderr.contains(&message), "{}", output.stderr);
        assert_eq!(fs::read_to_string(&path).unwrap(), OLD_CONTENTS);
        assert_eq!(directory.path().read_dir().unwrap().count(), 1);
    }
}

#[test]
fn replacing_a_plot_keeps_its_permissions_and_its_link() {
    let directory = tempfile::tempdir().unwrap();
    let target_path = directory.path().join("target.svg");
    let link_path = directory.path().join("link.svg");
    fs::write(&target_path, OLD_CONTENTS).unwrap();
    fs::set_permissions(&target_path, fs::Permissions::from_mode(0o640)).unwrap();
    symlink("target.svg", &link_path).unwrap();

    run_cli_in(directory.path(), "count --depth 1 --plot link.svg").expect_success();
    assert!(link_path.is_symlink());
    assert!(
        fs::read_to_string(&target_path)
            .unwrap()
            .starts_with("<svg")
    );
    let mode = target_path.metadata().unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o640);
}
