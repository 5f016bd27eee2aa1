//! Starting the binary in the background, waiting for its effects, and sending it signals.

use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::support::build_command;

/// Far longer than any test needs, even on a loaded machine.
const TIMEOUT: Duration = Duration::from_secs(120);
const POLL_INTERVAL: Duration = Duration::from_micros(500);

/// Starts the command `line` in `directory`, which is also its state directory.
pub fn spawn_cli(directory: &Path, line: &str) -> Child {
    spawn_in(directory, build_command(line))
}

/// Starts the command `line` like [`spawn_cli`], from a shell that first runs `shell_prelude`.
pub fn spawn_cli_after(directory: &Path, shell_prelude: &str, line: &str) -> Child {
    let cli = build_command(line);
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("{shell_prelude}; exec \"$@\""), "sh"]);
    shell.arg(cli.get_program()).args(cli.get_args());
    spawn_in(directory, shell)
}

fn spawn_in(directory: &Path, mut command: Command) -> Child {
    command
        .current_dir(directory)
        .env("XDG_STATE_HOME", directory);
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    command.spawn().unwrap()
}

/// Waits for `child`, and returns its exit code and standard error.
pub fn wait_for_exit(child: Child) -> (Option<i32>, String) {
    let output = child.wait_with_output().unwrap();
    (
        output.status.code(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

/// Sends `child` the signal `signal_name`, such as `TERM`.
pub fn send_signal(child: &Child, signal_name: &str) {
    let kill = format!("kill -s {signal_name} {}", child.id());
    assert!(
        Command::new("sh")
            .args(["-c", &kill])
            .status()
            .unwrap()
            .success()
    );
}

/// Polls until `condition` holds. `child` must keep running until then.
#[track_caller]
pub fn wait_until(child: &mut Child, condition: impl Fn() -> bool) {
    let start_time = Instant::now();
    while !condition() {
        assert_eq!(child.try_wait().unwrap(), None, "the process exited first");
        if start_time.elapsed() > TIMEOUT {
            child.kill().unwrap();
            panic!("the condition did not hold within {TIMEOUT:?}");
        }
        std::thread::sleep(POLL_INTERVAL);
    }
}

/// Runs the command `line` in `directory`, and kills it as soon as `relative_path` exists.
#[track_caller]
pub fn kill_when_file_exists(directory: &Path, line: &str, relative_path: &str) {
    let mut child = spawn_cli(directory, line);
    wait_until(&mut child, || directory.join(relative_path).exists());
    child.kill().unwrap();
    child.wait().unwrap();
}
