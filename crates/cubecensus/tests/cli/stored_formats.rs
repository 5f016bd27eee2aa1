//! Files written by earlier releases still resume, merge and compare. See `../fixtures/README.md`.

use std::fs;
use std::path::{Path, PathBuf};

use cubecensus::Backend;
use tempfile::{TempDir, tempdir};

use crate::records::{copy_directory, corrupt_tally, read_record};
use crate::support::{parse_column, run_cli, run_cli_in};

const SHARDED_COUNT: &str = "count --moves U,R --depth 14 --classes";

/// Returns the path of the version 1 fixture `name`.
fn locate_fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/fixtures/version-1")
        .join(name)
}

/// Returns a temporary directory in which `run` is a copy of the fixture `name`.
fn copy_fixture(name: &str) -> TempDir {
    let directory = tempdir().unwrap();
    copy_directory(&locate_fixture(name), &directory.path().join("run"));
    directory
}

/// Resumes the fixture `name` by the command `line` on each back end, with 1, 2, 3... threads.
///
/// The last row's positions and classes must be `expected`, and the run directory left empty.
fn check_resumption(name: &str, line: &str, expected: [u128; 2]) {
    for (backend, thread_count) in Backend::available().zip(1..) {
        let directory = copy_fixture(name);
        let options =
            format!("--run-dir run --simd {backend} --threads {thread_count} --format csv");
        let output = run_cli_in(directory.path(), &format!("{line} {options}"));
        assert!(
            output.stderr.contains("Resuming the count in run"),
            "{}",
            output.stderr
        );
        let table = output.expect_success();
        let last_row = ["positions", "classes_sym"].map(|key| parse_column(&table, key).pop());
        assert_eq!(last_row, expected.map(Some), "{backend}");
        assert_eq!(
            fs::read_dir(directory.path().join("run")).unwrap().count(),
            0
        );
    }
}

#[test]
fn a_partial_cosets_checkpoint_resumes() {
    let line = "count --moves U,R --depth 16 --classes";
    check_resumption("cosets", line, [1_851_345, 462_893]);
}

#[test]
fn a_checkpoint_between_the_passes_of_a_coset_resumes() {
    let line = "count --pieces edges --depth 8 --classes";
    check_resumption("cosets-between-passes", line, [63_624_107, 1_326_326]);
}

#[test]
fn a_bitset_checkpoint_resumes() {
    let line = "count 2x2x2 --metric ftm --classes --antipodes 3";
    check_resumption("bitset", line, [2644, 77]);
}

#[test]
fn finished_shards_merge_and_pass_a_recheck() {
    for (name, line) in [
        ("shards", SHARDED_COUNT),
        ("shards-megaminx", "count megaminx --depth 4"),
    ] {
        let expected = run_cli(&format!("{line} --format csv")).expect_success();
        let merge = "merge run --recheck 1000 --format csv";
        let merged = run_cli_in(copy_fixture(name).path(), merge).expect_success();
        assert_eq!(merged, expected);
    }
}

#[test]
fn an_unfinished_shard_and_a_new_shard_merge_with_a_finished_one() {
    let directory = copy_fixture("shards");
    for index in [1, 2] {
        fs::remove_dir_all(directory.path().join(format!("run/{index}"))).unwrap();
    }
    copy_directory(
        &locate_fixture("shard-unfinished"),
        &directory.path().join("run/1"),
    );
    for index in [1, 2] {
        let line = format!("{SHARDED_COUNT} --shard {index}/3 --run-dir run/{index}");
        run_cli_in(directory.path(), &line).expect_success();
    }
    assert_eq!(
        run_cli_in(directory.path(), "merge run").expect_success(),
        run_cli(SHARDED_COUNT).expect_success()
    );
}

#[test]
fn a_version_1_checkpoint_is_read_and_not_counted_again() {
    let directory = copy_fixture("cosets");
    corrupt_tally(&directory.path().join("run/cosets-tallies"), 15, 1);
    let output = run_cli_in(
        directory.path(),
        "count --moves U,R --depth 16 --classes --run-dir run",
    );
    assert_eq!(output.exit_code, 1, "{}", output.stderr);
    assert!(output.stderr.contains("at depth 15"), "{}", output.stderr);
}

#[test]
fn shards_of_a_definition_that_is_now_read_differently_merge_and_resume() {
    for (name, expected) in [
        ("derived-generators", &[1, 1][..]),
        ("lowercase-rotation", &[1, 3, 2]),
        ("rotation-names", &[1, 6, 11, 6]),
        ("stepped-range", &[1, 3, 6, 8, 8]),
    ] {
        let directory = copy_fixture(&format!("old-defaults/{name}"));
        let run_cli = |line: &str| run_cli_in(directory.path(), line);
        let merge = || run_cli("merge run --format csv").expect_column("positions");
        assert_eq!(merge(), expected, "{name}");

        let space_spec =
            read_record(&directory.path().join("run/0/cosets-tallies"))["question"].take();
        let file_name = space_spec["puzzle"].as_str().unwrap();
        fs::write(
            directory.path().join(file_name),
            space_spec["definition"].as_str().unwrap(),
        )
        .unwrap();
        let count = format!("count {file_name} --depth 4 --format csv");
        assert_ne!(
            run_cli(&count).expect_column("positions"),
            expected,
            "{name}"
        );

        // Shard 0 has started and saved nothing, and shard 1 has not started.
        fs::remove_file(directory.path().join("run/0/cosets-tallies")).unwrap();
        fs::remove_dir_all(directory.path().join("run/1")).unwrap();
        for index in [0, 1] {
            let output = run_cli(&format!("{count} --shard {index}/2 --run-dir run/{index}"));
            assert!(
                output.stderr.contains("started by cubecensus 0.1.0"),
                "{}",
                output.stderr
            );
            output.expect_success();
        }
        assert_eq!(merge(), expected, "{name}");
    }
}

#[test]
fn a_bench_result_compares() {
    let backend = Backend::best();
    let line = format!(
        "bench --size small --threads 1 --repetitions 1 --simd {backend} --compare bench.json --format json"
    );
    let result = run_cli_in(&locate_fixture(""), &line).expect_json();
    assert_eq!(result["other_version"], "0.1.0");
    let rows = result["rows"].as_array().unwrap();
    let stored_rates: Vec<_> = rows
        .iter()
        .map(|row| row["other_positions_per_second"].as_f64())
        .collect();
    assert_eq!(stored_rates, [1.716e8, 1.562e8, 8.445e8, 3.409e5].map(Some));
}
