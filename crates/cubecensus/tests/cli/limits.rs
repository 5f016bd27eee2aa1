//! Limits on memory and threads, as the operating system observes them.
#![cfg(target_os = "linux")]

use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};
use std::time::Duration;

use itertools::Itertools;

use crate::support::{build_command, parse_column};

const POLL_INTERVAL: Duration = Duration::from_millis(1);

/// A finished process, and the peak of its resident memory.
struct MeasuredRun {
    exit_code: i32,
    stderr: String,
    peak_bytes: u64,
}

/// Returns the number in the field `name` of the status file of the process `process_id`.
fn read_status_field(process_id: u32, name: &str) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{process_id}/status")).ok()?;
    let value = status.lines().find_map(|line| line.strip_prefix(name))?;
    value.split_whitespace().next()?.parse().ok()
}

/// Runs `command_line`, and polls its high-water mark until it exits.
fn measure_run(command_line: &str) -> MeasuredRun {
    let mut command = build_command(command_line);
    let mut child = command
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut peak_bytes = 0;
    // A process that has exited has no memory fields.
    while let Some(kibibytes) = read_status_field(child.id(), "VmHWM:") {
        peak_bytes = kibibytes * 1024;
        std::thread::sleep(POLL_INTERVAL);
    }
    let mut stderr = String::new();
    child
        .stderr
        .take()
        .unwrap()
        .read_to_string(&mut stderr)
        .unwrap();
    MeasuredRun {
        exit_code: child.wait().unwrap().code().unwrap(),
        stderr,
        peak_bytes,
    }
}

#[test]
fn peak_memory_stays_under_the_limit() {
    let bitset_count = r#"count 2x2x2 --metric listed --moves "D2 R',F'=2,D F" --frame fixed
        --engine bitset --goal "U F" --goal "R2 B2 F" --goal "U' L2 B" --depth 14"#;
    for (command, megabytes) in [
        (bitset_count, 100),
        ("count 33x33x33 --depth 2", 80),
        ("count --depth 6 --antipodes 800000", 50),
        ("count --depth 9", 40),
        (
            "count --metric ftm --moves 'B R,D R B,L U2 R2,U' --depth 3",
            40,
        ),
        ("count --depth 5 --engine bfs", 40),
        ("distance '(R U F D2 L B)7' --metric ftm", 45),
        ("distance '(Rw U F D2 L Bw)107' --puzzle 4x4x4", 40),
        ("identities --metric ftm --length 10 --format json", 60),
        ("bounds --cutoff 7", 60),
        ("walk 2x2x2 --steps 3", 80),
    ] {
        let run = measure_run(&format!("{command} --threads 2 --memory {megabytes}MB"));
        assert_eq!(run.exit_code, 0, "{command}: {}", run.stderr);
        assert!(
            run.peak_bytes < megabytes * 1_000_000,
            "{command}: {}",
            run.peak_bytes
        );
    }
}

#[test]
fn start_up_is_rejected_before_it_exceeds_the_limit() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("large.tws");
    let shift = (2..=20_000).chain([1]).join(" ");
    let define_move = |index| format!("MoveSequence M{index}_ A{}\n", index + 2);
    let moves: String = (0..200).map(define_move).collect();
    let definition = format!("Set P 20000 1\nSolved\nEnd\nMove A\nP\n{shift}\nEnd\n{moves}");
    std::fs::write(&path, definition).unwrap();
    let run = measure_run(&format!("count {} --depth 1 --memory 40MB", path.display()));
    assert_eq!(run.exit_code, 2, "{}", run.stderr);
    assert!(run.stderr.contains("loading this puzzle"), "{}", run.stderr);
    assert!(
        run.stderr.contains("allow more with --memory"),
        "{}",
        run.stderr
    );
    assert!(run.peak_bytes < 40_000_000, "{}", run.peak_bytes);
}

#[test]
fn address_space_limit_is_respected() {
    for (kibibytes, arguments, expected_total) in [
        (4_000_000, "--moves R2,U2", 12),
        (600_000, "--depth 8", 86_049_153),
        (
            600_000,
            "--depth 8 --memory 8GB --engine levels",
            86_049_153,
        ),
        (600_000, "--pieces corners", 88_179_840),
    ] {
        let script = format!(
            r#"ulimit -v {kibibytes}; exec "$0" count {arguments} --threads 2 --format csv"#
        );
        let output = Command::new("sh")
            .args(["-c", &script, env!("CARGO_BIN_EXE_cubecensus")])
            .output()
            .unwrap();
        assert!(output.status.success(), "{arguments}: {output:?}");
        let rows = parse_column(&String::from_utf8(output.stdout).unwrap(), "positions");
        assert_eq!(rows.iter().sum::<u128>(), expected_total, "{arguments}");
    }
}

/// Returns the threads of a long count with `worker_count` workers, once it has checked some rows.
fn count_process_threads(worker_count: usize) -> u64 {
    let command_line = format!(
        "count --depth 12 --memory 200MB --no-checkpoint --format csv --threads {worker_count}"
    );
    let mut child = build_command(&command_line)
        // This is the size of rayon's global pool, which must not be started.
        .env("RAYON_NUM_THREADS", "20")
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().starts_with("7,")));
    let thread_count = read_status_field(child.id(), "Threads:").unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    thread_count
}

#[test]
fn thread_option_sets_the_number_of_workers() {
    // The main thread, the signal handler and the engine's caller only wait.
    const MAX_IDLE_THREAD_COUNT: u64 = 3;
    for worker_count in [1, 5] {
        let extra_count = count_process_threads(worker_count) - worker_count as u64;
        assert!(
            (1..=MAX_IDLE_THREAD_COUNT).contains(&extra_count),
            "{extra_count}"
        );
    }
}

#[test]
fn thread_that_cannot_start_is_an_error() {
    for command_line in [
        "count --depth 6 --threads 1",
        "syllables --depth 3",
        "estimate --depth 5",
    ] {
        // No stack of this size can be mapped.
        let output = build_command(command_line)
            .env("RUST_MIN_STACK", (1u64 << 60).to_string())
            .output()
            .unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(2), "{command_line}: {stderr}");
        assert!(stderr.contains("cannot start"), "{command_line}: {stderr}");
    }
}
