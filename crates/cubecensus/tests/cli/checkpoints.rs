//! Whatever happens to a process or its run directory, a count ends exact or with an error.

use std::fs;
use std::io::{BufRead, BufReader};
use std::time::Instant;

use fastrand::Rng;
use tempfile::{TempDir, tempdir};

use crate::process::{
    kill_when_file_exists, send_signal, spawn_cli, spawn_cli_after, wait_for_exit, wait_until,
};
use crate::records::{copy_directory, corrupt_tally, list_file_names, read_record, rewrite_record};
use crate::support::{run_cli, run_cli_in};

const KILL_COUNT: usize = 50;

/// A count of a fraction of a second, and the record that shows it to be in progress.
struct Scenario {
    line: &'static str,
    record_path: &'static str,
}

const COSETS: Scenario = Scenario {
    line: "count --moves U,R --depth 20 --classes --engine cosets --format csv",
    record_path: "run/cosets-tallies",
};
const BITSET: Scenario = Scenario {
    line: "count --moves U,R --depth all --classes --engine bitset --format csv",
    record_path: "run/bitset-level",
};
const LEVELS: Scenario = Scenario {
    line: "count --moves U,R --depth 19 --engine levels --format csv",
    record_path: "run/levels-checkpoint",
};
const BFS: Scenario = Scenario {
    line: "count --moves U,R --depth 14 --classes --engine bfs --format csv",
    record_path: "run/levels-checkpoint",
};
/// Counts whose output needs more than their rows, or whose engine has tasks of its own.
const SET_LINES: [&str; 4] = [
    "count --moves U,R --depth 18 --stats maxima,reducing,symmetric --engine cosets",
    "count --moves U,R --depth all --stats maxima,reducing,symmetric --engine bitset",
    "count --metric ftm --within U,D,F2,R2,B2,L2 --depth 7 --classes",
    "count --metric ftm --pieces UF,UR,UB,DF,DR,DB --goal-pieces UF,UR,UB --goal-pieces DF,DR,DB",
];
/// A count of over five minutes, which no test waits for.
const LONG_COUNT: &str = "count --moves U,R,F --depth 19 --table-depth 6 --threads 1 --format csv";

impl Scenario {
    fn format_line_with_run_directory(&self) -> String {
        format!("{} --run-dir run", self.line)
    }

    /// Returns the output of the count without checkpoints.
    fn count_expected_table(&self) -> String {
        run_cli(self.line).expect_success()
    }

    /// Returns a temporary directory in which `run` holds a part of the count.
    fn create_partial_run(&self) -> TempDir {
        let directory = tempdir().unwrap();
        let line = self.format_line_with_run_directory();
        kill_when_file_exists(directory.path(), &line, self.record_path);
        directory
    }

    /// Kills the count at random times, resuming it each time with the options from `draw_options`.
    fn check_random_kills(&self, draw_options: impl Fn(&mut Rng) -> String) {
        self.check_kills(KILL_COUNT, draw_options);
    }

    /// Implements [`Self::check_random_kills`] for `total_kill_count` kills and `draw_options`.
    fn check_kills(&self, total_kill_count: usize, draw_options: impl Fn(&mut Rng) -> String) {
        let directory = tempdir().unwrap();
        let line = self.format_line_with_run_directory();
        let mut rng = Rng::with_seed(50);
        let start_time = Instant::now();
        let expected = run_cli_in(directory.path(), &line).expect_success();
        let mut max_delay = start_time.elapsed() / 3;
        assert_eq!(expected, self.count_expected_table());
        let mut kill_count = 0;
        while kill_count < total_kill_count {
            let mut child = spawn_cli(
                directory.path(),
                &format!("{line} {}", draw_options(&mut rng)),
            );
            std::thread::sleep(max_delay.mul_f64(rng.f64()));
            child.kill().unwrap();
            let output = child.wait_with_output().unwrap();
            let stdout = String::from_utf8(output.stdout).unwrap();
            assert!(expected.starts_with(&stdout), "{stdout}");
            match output.status.code() {
                None => kill_count += 1,
                Some(exit_code) => {
                    let stderr = String::from_utf8_lossy(&output.stderr);
                    assert_eq!((exit_code, &stdout), (0, &expected), "{stderr}");
                    max_delay = max_delay.mul_f64(0.9);
                }
            }
        }
        assert_eq!(
            run_cli_in(directory.path(), &line).expect_success(),
            expected
        );
        assert_eq!(list_file_names(&directory.path().join("run")), [""; 0]);
    }
}

#[test]
fn cosets_resumes_after_random_kills_with_any_threads_and_table_depth() {
    COSETS.check_random_kills(|rng| {
        format!(
            "--threads {} --table-depth {}",
            rng.u8(1..=4),
            rng.u8(13..=16)
        )
    });
}

#[test]
fn statistics_and_sets_resume_after_random_kills_with_any_threads() {
    for line in SET_LINES {
        let scenario = Scenario {
            line: format!("{line} --format csv").leak(),
            record_path: "run/cubecensus-run",
        };
        scenario.check_kills(KILL_COUNT / 5, |rng| format!("--threads {}", rng.u8(1..=3)));
    }
}

#[test]
fn bitset_resumes_after_random_kills_with_any_threads() {
    BITSET.check_random_kills(|rng| format!("--threads {}", rng.u8(1..=4)));
}

#[test]
fn levels_resumes_after_random_kills_with_any_threads_and_back_end() {
    let backends: Vec<_> = cubecensus::Backend::available().collect();
    LEVELS.check_random_kills(|rng| {
        format!(
            "--threads {} --simd {}",
            rng.u8(1..=4),
            rng.choice(&backends).unwrap()
        )
    });
}

#[test]
fn bfs_resumes_after_random_kills_with_any_threads() {
    BFS.check_random_kills(|rng| format!("--threads {}", rng.u8(1..=4)));
}

#[test]
fn a_resumed_count_reads_its_stored_levels() {
    for scenario in [LEVELS, BFS] {
        let directory = scenario.create_partial_run();
        fs::write(directory.path().join("run/levels-table"), "").unwrap();
        let output = run_cli_in(directory.path(), &scenario.format_line_with_run_directory());
        assert_eq!(output.exit_code, 2, "{}", output.stderr);
        assert!(output.stderr.contains("is corrupt"), "{}", output.stderr);
    }
}

#[test]
fn sigterm_saves_the_progress_of_an_unfinished_depth() {
    let directory = tempdir().unwrap();
    let path = directory.path().join(COSETS.record_path);
    let progress = [1, 2].map(|process_count| {
        let mut child = spawn_cli(directory.path(), &format!("{LONG_COUNT} --run-dir run"));
        wait_until(&mut child, || {
            path.exists() && read_record(&path)["sittings"][process_count - 1].is_object()
        });
        send_signal(&child, "TERM");
        assert_eq!(child.wait().unwrap().code(), Some(3));
        let record = read_record(&path);
        let depth_count = record["depths"].as_array().unwrap().len();
        (depth_count, record["partial"]["next"].as_u64())
    });
    assert!(progress[0] < progress[1], "{progress:?}");
}

#[test]
fn an_ignored_signal_stays_ignored_and_the_others_still_stop_the_count() {
    let finishing_line = COSETS.format_line_with_run_directory();
    let long_line = format!("{LONG_COUNT} --run-dir run");
    for (ignored_signal, sent_signal, line, expected_exit_code) in [
        ("HUP", "HUP", &finishing_line, 0),
        ("INT", "INT", &finishing_line, 0),
        ("HUP", "TERM", &long_line, 3),
    ] {
        let directory = tempdir().unwrap();
        let prelude = format!("trap '' {ignored_signal}");
        let mut child = spawn_cli_after(directory.path(), &prelude, line);
        wait_until(&mut child, || {
            directory.path().join("run/cubecensus-run").exists()
        });
        send_signal(&child, sent_signal);
        let (exit_code, stderr) = wait_for_exit(child);
        assert_eq!(
            exit_code,
            Some(expected_exit_code),
            "{sent_signal}: {stderr}"
        );
    }
}

#[test]
fn a_resumed_count_uses_its_checkpoint_and_checks_it() {
    let directory = tempdir().unwrap();
    let line = COSETS.format_line_with_run_directory();
    let path = directory.path().join(COSETS.record_path);
    let mut child = spawn_cli(directory.path(), &line);
    wait_until(&mut child, || {
        path.exists() && read_record(&path)["depths"][1].is_object()
    });
    child.kill().unwrap();
    child.wait().unwrap();
    corrupt_tally(&path, 1, 1);
    let output = run_cli_in(directory.path(), &line);
    assert_eq!(output.exit_code, 1, "{}", output.stderr);
    assert!(output.stderr.contains("Resuming the count in run"));
    assert!(
        output.stderr.contains("not a multiple"),
        "{}",
        output.stderr
    );
}

#[test]
fn a_corrupt_file_is_reported_or_has_no_effect() {
    let mut rng = Rng::with_seed(3);
    for scenario in [COSETS, BITSET, LEVELS] {
        let original = scenario.create_partial_run();
        let expected = scenario.count_expected_table();
        for name in list_file_names(&original.path().join("run")) {
            for truncates in [true, false] {
                let directory = tempdir().unwrap();
                copy_directory(original.path(), directory.path());
                let path = directory.path().join("run").join(&name);
                let mut bytes = fs::read(&path).unwrap();
                match rng.choice(0..bytes.len()) {
                    None => continue,
                    Some(offset) if truncates => bytes.truncate(offset),
                    Some(offset) => bytes[offset] ^= 1 << rng.u8(..8),
                }
                fs::write(&path, bytes).unwrap();
                let output =
                    run_cli_in(directory.path(), &scenario.format_line_with_run_directory());
                let is_record = name == "cubecensus-run" || scenario.record_path.ends_with(&name);
                if output.exit_code == 0 && !is_record {
                    assert_eq!(output.stdout, expected, "{name}");
                } else {
                    assert_eq!(output.exit_code, 2, "{name}: {}", output.stderr);
                    assert!(
                        output.stderr.contains("is corrupt"),
                        "{name}: {}",
                        output.stderr
                    );
                    assert!(expected.starts_with(&output.stdout), "{name}");
                }
            }
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_stops_the_count_and_preserves_the_last_checkpoint() {
    for scenario in [COSETS, BITSET, LEVELS] {
        let directory = scenario.create_partial_run();
        let line = scenario.format_line_with_run_directory();
        let expected = scenario.count_expected_table();
        let temporary_path = directory
            .path()
            .join(format!("{}.new", scenario.record_path));
        let _ = fs::remove_file(&temporary_path);
        std::os::unix::fs::symlink("/dev/full", &temporary_path).unwrap();
        let output = run_cli_in(directory.path(), &line);
        assert_eq!(output.exit_code, 3, "{}", output.stderr);
        assert!(output.stderr.contains("No space left"), "{}", output.stderr);
        assert!(expected.starts_with(&output.stdout));
        assert!(directory.path().join(scenario.record_path).exists());
        assert_eq!(
            run_cli_in(directory.path(), &line).expect_success(),
            expected
        );
    }
}

#[test]
fn a_file_size_limit_stops_the_count_with_an_error() {
    for scenario in [BITSET, LEVELS] {
        let directory = tempdir().unwrap();
        let line = scenario.format_line_with_run_directory();
        let (exit_code, stderr) =
            wait_for_exit(spawn_cli_after(directory.path(), "ulimit -f 16", &line));
        assert_eq!(exit_code, Some(3), "{stderr}");
        assert!(stderr.contains("File too large"), "{stderr}");
        let table = run_cli_in(directory.path(), &line).expect_success();
        assert_eq!(table, scenario.count_expected_table());
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_result_that_cannot_be_written_is_printed_by_the_next_run_and_only_by_that() {
    for engine in ["cosets", "levels", "bitset", "bfs", "reference"] {
        for closes_pipe in [false, true] {
            let directory = tempdir().unwrap();
            let run_directory = directory.path().join("run");
            let line = format!(
                "count --moves U,R2 --pieces corners --depth 4 --antipodes 2 \
                 --engine {engine} --run-dir run --format json"
            );
            let expected = run_cli(&line).expect_json();
            // The reader of this named pipe has exited before the count starts.
            let (prelude, expected_exit_code) = match closes_pipe {
                true => ("mkfifo pipe; true <pipe & exec >pipe; wait", 0),
                false => ("exec >/dev/full", 3),
            };
            let (exit_code, stderr) =
                wait_for_exit(spawn_cli_after(directory.path(), prelude, &line));
            assert_eq!(exit_code, Some(expected_exit_code), "{engine}: {stderr}");

            // A changed row shows whether the next run prints the stored result or counts again.
            rewrite_record(&run_directory.join("cubecensus-result"), |result| {
                result["rows"][4]["positions"] = 7.into();
            });
            let replayed = run_cli_in(directory.path(), &line).expect_json();
            assert_eq!(replayed["rows"][4]["positions"], "7", "{engine}");
            assert_eq!(replayed["rows"][3], expected["rows"][3]);
            assert_eq!(replayed["antipodes"].as_array().unwrap().len(), 2);
            assert_eq!(list_file_names(&run_directory), [""; 0]);
            assert_eq!(
                run_cli_in(directory.path(), &line).expect_json()["rows"],
                expected["rows"]
            );
        }
    }
}

#[test]
fn the_library_leaves_no_files_after_a_finished_count() {
    use cubecensus::{Depth, Engine, Metric, Request, Space};
    for engine in [Engine::Cosets, Engine::Levels, Engine::Reference] {
        let directory = tempdir().unwrap();
        let request = Request {
            depth: Depth::To(3),
            engine: Some(engine),
            run_dir: Some(directory.path().into()),
            ..Request::default()
        };
        let census = cubecensus::count(&Space::cube(Metric::Qtm), &request).unwrap();
        assert_eq!(census.rows[3].positions, 1068);
        assert_eq!(list_file_names(directory.path()), [""; 0]);
    }
}

#[test]
fn a_second_process_cannot_use_a_locked_directory() {
    let directory = tempdir().unwrap();
    let line = format!("{LONG_COUNT} --run-dir run");
    let mut first = spawn_cli(directory.path(), &line);
    wait_until(&mut first, || {
        directory.path().join("run/cubecensus-run").exists()
    });
    let second = run_cli_in(directory.path(), &line);
    let first_status = first.try_wait().unwrap();
    first.kill().unwrap();
    first.wait().unwrap();
    assert_eq!((second.exit_code, first_status), (2, None));
    assert!(second.stderr.contains("another process is counting in run"));
}

#[test]
fn the_directory_of_another_count_is_rejected_and_unchanged() {
    let directory = COSETS.create_partial_run();
    let line = COSETS.format_line_with_run_directory();
    for (old, new, expected) in [
        ("U,R", "U,F", "its puzzle, moves, metric or goals differ"),
        ("--depth 20", "--depth 9", "with --depth 20"),
        ("--classes", "", "with --classes"),
        ("cosets", "bitset", "with --engine cosets"),
        ("--classes", "--classes --shard 0/2", "without --shard"),
    ] {
        let message = run_cli_in(directory.path(), &line.replace(old, new)).expect_input_error();
        assert!(message.contains("run holds another count"), "{message}");
        assert!(message.contains(expected), "{message}");
    }
    let table = run_cli_in(directory.path(), &line).expect_success();
    assert_eq!(table, COSETS.count_expected_table());
}

#[test]
fn unrelated_files_are_never_modified() {
    let directory = tempdir().unwrap();
    let run_directory = directory.path().join("run");
    let line = "count --depth 4 --engine cosets --run-dir run";
    let unrelated_names = ["bitset-layer-notes", "cosets-notes.txt", "notes.txt"];
    fs::create_dir(&run_directory).unwrap();
    for name in unrelated_names {
        fs::write(run_directory.join(name), "mine").unwrap();
    }
    for name in [
        "cubecensus-run",
        "cubecensus-lock",
        "cubecensus-result",
        "cosets-tallies",
        "cosets-tallies.new",
        "levels-table",
        "bitset-layer-0",
    ] {
        let path = run_directory.join(name);
        fs::write(&path, "mine").unwrap();
        let output = run_cli_in(directory.path(), line);
        assert_eq!(output.exit_code, 2, "{}", output.stderr);
        assert!(output.stderr.contains(name), "{}", output.stderr);
        assert_eq!(fs::read_to_string(&path).unwrap(), "mine");
        fs::remove_file(path).unwrap();
    }
    run_cli_in(directory.path(), line).expect_success();
    assert_eq!(list_file_names(&run_directory), unrelated_names);
}

#[test]
fn an_unusable_directory_is_reported_with_both_options() {
    let directory = tempdir().unwrap();
    // This file is in the path of the default run directory.
    fs::write(directory.path().join("cubecensus"), "").unwrap();
    for line in [LONG_COUNT, "count --depth 4 --run-dir cubecensus"] {
        let (exit_code, stderr) = wait_for_exit(spawn_cli(directory.path(), line));
        let message = stderr.lines().last().unwrap();
        assert_eq!(exit_code, Some(2), "{stderr}");
        for expected in ["as a run directory", "--run-dir", "--no-checkpoint"] {
            assert!(message.contains(expected), "{message}");
        }
    }
}

#[test]
fn a_long_count_saves_checkpoints_by_default() {
    for (option, expects_checkpoints) in [("", true), ("--no-checkpoint", false)] {
        let directory = tempdir().unwrap();
        let mut child = spawn_cli(directory.path(), &format!("{LONG_COUNT} {option}"));
        // The first row is printed after any run directory has been opened.
        let mut lines = BufReader::new(child.stdout.as_mut().unwrap()).lines();
        assert!(lines.nth(1).unwrap().unwrap().starts_with("0,1"));
        child.kill().unwrap();
        let (_, stderr) = wait_for_exit(child);
        let state_directory = directory.path().join("cubecensus");
        let note = format!("checkpoints in {}", state_directory.display());
        assert_eq!(state_directory.exists(), expects_checkpoints);
        assert_eq!(stderr.contains(&note), expects_checkpoints, "{stderr}");
    }
}

#[test]
fn a_count_in_the_state_directory_is_resumed_and_then_removed() {
    let directory = COSETS.create_partial_run();
    let text = fs::read_to_string(directory.path().join(COSETS.record_path)).unwrap();
    let fingerprint = text.split(' ').nth(2).unwrap();
    let state_directory = directory.path().join("cubecensus");
    let name = format!("{}-depth-20-classes-cosets", &fingerprint[..16]);
    fs::create_dir(&state_directory).unwrap();
    fs::rename(directory.path().join("run"), state_directory.join(name)).unwrap();
    let output = spawn_cli(directory.path(), COSETS.line)
        .wait_with_output()
        .unwrap();
    assert!(
        String::from_utf8(output.stderr)
            .unwrap()
            .contains("Resuming")
    );
    assert_eq!(
        String::from_utf8(output.stdout).unwrap(),
        COSETS.count_expected_table()
    );
    assert_eq!(list_file_names(&state_directory), [""; 0]);
}

#[test]
#[cfg(target_os = "linux")]
fn peak_memory_stays_under_the_option_and_under_a_slurm_allocation() {
    use crate::support::build_command;
    const LIMIT_BYTES: u64 = 48 << 20;
    let line = "count --moves U,R,F --depth 11 --threads 2 --format csv";
    let unlimited = build_command(&format!("{line} --engine levels"));
    let limited_by_option = build_command(&format!("{line} --memory {LIMIT_BYTES}B"));
    let mut limited_by_slurm = build_command(line);
    limited_by_slurm.env("SLURM_MEM_PER_NODE", (LIMIT_BYTES >> 20).to_string());
    let peaks = [unlimited, limited_by_option, limited_by_slurm].map(measure_peak_bytes);
    assert_eq!(
        peaks.map(|bytes| bytes <= LIMIT_BYTES),
        [false, true, true],
        "{peaks:?}"
    );
}

/// Runs `command`, which must succeed, and returns its peak resident memory as last polled.
#[cfg(target_os = "linux")]
fn measure_peak_bytes(mut command: std::process::Command) -> u64 {
    use std::process::Stdio;
    let mut child = command
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut peak_bytes = 0;
    while child.try_wait().unwrap().is_none() {
        let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let field = status
            .lines()
            .find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
        if let Some(kibibytes) = field {
            peak_bytes = kibibytes.trim().parse::<u64>().unwrap() << 10;
        }
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    assert!(child.wait().unwrap().success());
    peak_bytes
}
