//! `count --shard` and `merge`.

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use tempfile::{TempDir, tempdir};

use crate::process::kill_when_file_exists;
use crate::records::{corrupt_tally, read_record, rewrite_record};
use crate::support::{run_cli, run_cli_in};

/// The options of a count that is divided by cosets.
const DIVIDED_COUNT: &str = "--moves U,R --depth 14 --classes";
/// The options of a count whose space is so small that each shard counts all of it.
const UNDIVIDED_COUNT: &str = "2x2x2 --metric ftm --depth 5 --classes";

/// Counts `shard` of the count with `options` into `run_directory`, below `directory`.
#[track_caller]
fn count_shard(directory: &Path, options: &str, shard: &str, run_directory: &str) {
    let line = format!("count {options} --shard {shard} --run-dir {run_directory}");
    assert_eq!(run_cli_in(directory, &line).expect_success(), "");
}

/// Counts all `shard_count` shards of the count with `options` into `run/`, below `directory`.
#[track_caller]
fn count_all_shards(directory: &Path, options: &str, shard_count: u32) {
    for index in 0..shard_count {
        count_shard(
            directory,
            options,
            &format!("{index}/{shard_count}"),
            &format!("run/{index}"),
        );
    }
}

/// Returns a temporary directory on which [`count_all_shards`] has run with these arguments.
#[track_caller]
fn create_shards(options: &str, shard_count: u32) -> TempDir {
    let directory = tempdir().unwrap();
    count_all_shards(directory.path(), options, shard_count);
    directory
}

/// Returns the path of the tallies of the shard with `index`, below `directory`.
fn locate_tallies(directory: &TempDir, index: u32) -> PathBuf {
    directory.path().join(format!("run/{index}/cosets-tallies"))
}

/// Asserts that `merge run` in `directory` prints what the count with `options` prints.
#[track_caller]
fn assert_merge_equals_count(directory: &Path, options: &str) {
    assert_eq!(
        run_cli_in(directory, "merge run").expect_success(),
        run_cli_in(directory, &format!("count {options}")).expect_success()
    );
}

/// Returns a `.tws` definition with one orbit of `piece_count` pieces, and one move that cycles
/// them.
fn format_cycle_definition(piece_count: usize) -> String {
    let cycle = (2..=piece_count).chain([1]).join(" ");
    format!("Set P {piece_count} 1\nSolved\nEnd\nMove A\nP\n{cycle}\nEnd\n")
}

#[test]
fn shards_from_different_machines_add_up_to_the_count() {
    let directory = tempdir().unwrap();
    let machines = [
        "--threads 1 --memory 40MB",
        "--threads 7 --table-depth 8",
        "--simd portable --table-depth 14",
    ];
    for (index, machine) in machines.iter().enumerate() {
        // No shard is beside another, so each chooses its cosets independently.
        let options = format!("{DIVIDED_COUNT} {machine}");
        count_shard(
            directory.path(),
            &options,
            &format!("{index}/3"),
            &format!("{index}/run"),
        );
        let record = read_record(&directory.path().join(format!("{index}/run/cosets-tallies")));
        assert!(record["undivided"].is_null(), "{machine}");
    }
    assert_eq!(
        run_cli_in(directory.path(), "merge 2 0/run 1").expect_success(),
        run_cli(&format!("count {DIVIDED_COUNT}")).expect_success()
    );
}

#[test]
fn any_space_can_be_sharded_with_and_without_cosets() {
    for options in [
        UNDIVIDED_COUNT,
        "--moves U2,R2,F2 --depth 4000000000",
        "--metric listed --moves U,R2=3 --depth 15",
        "--pieces corners:orient --depth 30 --goal \"R U'\" --goal F",
    ] {
        for engine in ["auto", "cosets"] {
            let directory = create_shards(&format!("{options} --engine {engine}"), 3);
            assert_merge_equals_count(directory.path(), options);
        }
    }
}

#[test]
fn spaces_without_usable_cosets_can_be_sharded() {
    let restricted = "Set P 5 1\nSolved\nEnd\nIllegal P 1 2\n\
                      Move A\nP\n2 3 4 5 1\nEnd\nMove B\nP\n1 3 2 4 5\nEnd\n";
    for (definition, depth) in [
        (format_cycle_definition(257), 200),
        (format_cycle_definition(200), 99),
        (restricted.into(), 30),
    ] {
        let directory = tempdir().unwrap();
        fs::write(directory.path().join("puzzle.tws"), definition).unwrap();
        let options = format!("puzzle.tws --depth {depth}");
        count_all_shards(directory.path(), &options, 2);
        assert_merge_equals_count(directory.path(), &options);
    }
}

#[test]
fn a_shard_fits_in_the_memory_that_the_whole_count_fits_in() {
    let options =
        "4x4x4 --pieces wings --metric listed --moves \"Lw2,U' 2F',Bw\" --depth 14 --memory 200MB";
    assert_merge_equals_count(create_shards(options, 3).path(), options);
}

#[test]
fn divided_and_undivided_shards_merge() {
    let directory = tempdir().unwrap();
    count_shard(
        directory.path(),
        &format!("{UNDIVIDED_COUNT} --engine cosets"),
        "0/2",
        "run/0",
    );
    count_shard(directory.path(), UNDIVIDED_COUNT, "1/2", "run/1");
    let is_undivided =
        |index| read_record(&locate_tallies(&directory, index))["undivided"].is_string();
    assert_eq!([0, 1].map(is_undivided), [false, true]);
    assert_merge_equals_count(directory.path(), UNDIVIDED_COUNT);
}

#[test]
fn shards_merge_without_the_files_that_defined_their_space() {
    let directory = tempdir().unwrap();
    let pattern =
        |pieces| format!(r#"{{"P": {{"pieces": {pieces}, "orientation": [0, 0, 0, 0]}}}}"#);
    let move_text = |sources| {
        format!(r#"{{"P": {{"permutation": {sources}, "orientationDelta": [0, 0, 0, 0]}}}}"#)
    };
    let definition = format!(
        r#"{{"orbits": [{{"orbitName": "P", "numPieces": 4, "numOrientations": 1}}],
            "defaultPattern": {}, "moves": {{"A": {}, "B": {}}}}}"#,
        pattern("[0, 1, 2, 3]"),
        move_text("[1, 2, 3, 0]"),
        move_text("[1, 0, 2, 3]"),
    );
    let files = [
        ("tiny.json", definition),
        ("goal.json", pattern("[1, 0, 2, 3]")),
    ];
    for (name, text) in &files {
        fs::write(directory.path().join(name), text).unwrap();
    }
    let options = "tiny.json --goal goal.json --depth 6";
    let expected =
        run_cli_in(directory.path(), &format!("count {options} --format csv")).expect_success();
    count_all_shards(directory.path(), options, 1);
    for (name, _) in files {
        fs::remove_file(directory.path().join(name)).unwrap();
    }
    assert_eq!(
        run_cli_in(directory.path(), "merge run --format csv").expect_success(),
        expected
    );
}

#[test]
fn shards_have_nearly_equal_sizes() {
    let directory = create_shards("--moves U,R,F --depth 10", 6);
    let count_positions = |index| {
        let record = read_record(&locate_tallies(&directory, index));
        assert!(record["undivided"].is_null());
        let blocks = record["depths"][10].as_object().unwrap().values();
        blocks.map(|sums| sums[0].as_f64().unwrap()).sum::<f64>()
    };
    let (min, max) = (0..6).map(count_positions).minmax().into_option().unwrap();
    assert!(max < 1.1 * min, "{min} to {max}");
}

#[test]
fn a_killed_shard_is_unfinished_until_it_is_resumed() {
    let directory = tempdir().unwrap();
    let options = "--moves U,R --depth 18 --classes";
    let line = format!("count {options} --shard 1/2 --run-dir run/1");
    count_shard(directory.path(), options, "0/2", "run/0");
    kill_when_file_exists(
        directory.path(),
        &format!("{line} --table-depth 9"),
        "run/1/cosets-tallies",
    );
    let message = run_cli_in(directory.path(), "merge run").expect_input_error();
    assert!(
        message.contains("shard 1/2 in run/1 is not finished"),
        "{message}"
    );

    run_cli_in(directory.path(), &line).expect_success();
    let repeated = run_cli_in(directory.path(), &line);
    assert_eq!(repeated.exit_code, 0);
    assert!(
        repeated.stderr.contains("finished already"),
        "{}",
        repeated.stderr
    );
    assert_merge_equals_count(directory.path(), options);
}

#[test]
fn a_missing_repeated_or_mismatched_shard_is_named() {
    let directory = create_shards(DIVIDED_COUNT, 3);
    let assert_error = |paths: &str, expected: &str| {
        let message = run_cli_in(directory.path(), &format!("merge {paths}")).expect_input_error();
        assert!(message.contains(expected), "{message}");
    };
    assert_error("run/0 run/2", "shard 1/3 is missing");
    assert_error("run/1", "shards 0/3, 2/3 are missing");
    assert_error("run run/1", "shard 1/3 in run/1 is repeated in run/1");
    assert_error("absent", "cannot read absent");
    assert_error(".", ". holds no shard");

    let mismatches = [
        (
            "--moves U,F --depth 14 --classes",
            "0/3",
            "its puzzle, moves, metric or goals differ",
        ),
        (
            "--moves U,R --depth 13 --classes",
            "0/3",
            "its last depth is 13; it was started with --depth 13",
        ),
        (
            "--moves U,R --depth 14",
            "0/3",
            "it counts no symmetry classes; it was started without --classes",
        ),
        (DIVIDED_COUNT, "0/2", "its number of shards is 2"),
    ];
    for (index, (options, shard, difference)) in mismatches.into_iter().enumerate() {
        count_shard(directory.path(), options, shard, &format!("other{index}"));
        assert_error(
            &format!("other{index} run/1 run/2"),
            &format!(
                "shard {shard} in other{index} is not of the same count as \
                 shard 1/3 in run/1: {difference}"
            ),
        );
    }

    let first_tallies = locate_tallies(&directory, 0);
    rewrite_record(&first_tallies, |record| record["numbering"] = "0".into());
    assert_error("run", "it divides the space into different cosets");
    fs::copy(locate_tallies(&directory, 1), &first_tallies).unwrap();
    assert_error("run", "run/0/cosets-tallies belongs to another count");
    fs::write(&first_tallies, "").unwrap();
    assert_error("run", "run/0/cosets-tallies is corrupt");
}

#[test]
fn a_new_shard_uses_the_coset_coordinate_of_the_shards_beside_it() {
    // These shards store a coordinate that differs from the planner's choice: a single coset.
    let directory = create_shards(DIVIDED_COUNT, 2);
    let manifest_path = |index| directory.path().join(format!("run/{index}/cubecensus-run"));
    let planned = read_record(&manifest_path(0));
    let constant_values = vec![0; planned["coset_coordinate"].as_array().unwrap().len()];
    let digest = format!("{:016x}", xxhash_rust::xxh3::xxh3_64(&constant_values));
    assert_ne!(planned["outer"], digest);
    rewrite_record(&manifest_path(0), |manifest| {
        manifest["coset_coordinate"] = constant_values.into();
        manifest["outer"] = digest.as_str().into();
    });
    fs::remove_file(locate_tallies(&directory, 0)).unwrap();
    fs::remove_dir_all(directory.path().join("run/1")).unwrap();

    count_all_shards(directory.path(), DIVIDED_COUNT, 2);
    assert_eq!(read_record(&manifest_path(1))["outer"], digest);
    assert_merge_equals_count(directory.path(), DIVIDED_COUNT);
}

#[test]
fn a_merge_runs_the_checks_of_a_count() {
    for (options, excess, expected) in [
        (DIVIDED_COUNT, 1, "not a multiple"),
        ("--depth 6", 48, "878880"),
        (
            "2x2x2 --depth 6",
            24,
            "shard 0/2 in run/0 and shard 1/2 in run/1 disagree at depth 6",
        ),
    ] {
        let directory = create_shards(options, 2);
        corrupt_tally(&locate_tallies(&directory, 1), 6, excess);
        let output = run_cli_in(directory.path(), "merge run");
        assert_eq!(output.exit_code, 1, "{}", output.stderr);
        assert!(output.stderr.contains(expected), "{}", output.stderr);
    }
}

#[test]
fn a_recheck_uses_another_table_depth_and_back_end() {
    let directory = create_shards("--moves U,R --depth 14 --simd portable", 2);
    let line = "merge run --recheck 5 --seed 1 --format json";
    let merged = run_cli_in(directory.path(), line).expect_json();
    let verdict = merged["rechecked"].as_str().unwrap();
    let table_depth = &merged["run"]["processes"][0]["table_depth"];
    assert!(verdict.starts_with("5 of "), "{verdict}");
    assert!(
        !verdict.contains(&format!("table depth {table_depth},")),
        "{verdict}"
    );
    assert_eq!(
        verdict.contains("portable"),
        cubecensus::Backend::available().count() == 1
    );
}

#[test]
fn a_recheck_names_only_the_wrong_shard() {
    for (options, depth) in [(DIVIDED_COUNT, 14), (UNDIVIDED_COUNT, 5)] {
        let directory = create_shards(options, 2);
        corrupt_tally(&locate_tallies(&directory, 1), depth, 48);
        let output = run_cli_in(directory.path(), "merge run --recheck 1000");
        assert_eq!((output.exit_code, output.stdout.as_str()), (1, ""));
        assert!(
            output.stderr.contains("shard 1/2 in run/1"),
            "{}",
            output.stderr
        );
        assert!(!output.stderr.contains("shard 0/2"), "{}", output.stderr);
    }
}

#[test]
fn an_invalid_shard_request_names_its_cause() {
    for (options, expected) in [
        ("--shard 0/2 --run-dir run", "needs a --depth"),
        ("--shard 0/2 --depth 5", "needs a --run-dir"),
        ("--shard 2/2 --depth 5 --run-dir run", "numbered from 0"),
        ("--shard 0/0 --depth 5 --run-dir run", "numbered from 0"),
        ("--shard 2 --depth 5 --run-dir run", "such as 0/8"),
        (
            "--shard 0/2 --depth 5 --run-dir run --engine bitset",
            "only the cosets engine",
        ),
        (
            "--shard 0/2 --depth 5 --run-dir run --antipodes 1",
            "leave out --antipodes",
        ),
        (
            "--shard 0/2 --depth 17 --metric ftm --run-dir run --threads 2 --memory 20GB",
            "shard 0/2 of depth 17 would take",
        ),
    ] {
        let message = run_cli(&format!("count {options}")).expect_input_error();
        assert!(message.contains(expected), "{message}");
    }
}
