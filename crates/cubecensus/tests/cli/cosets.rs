//! `--cosets`, and the plans of deep counts.

use crate::support::{run_cli, run_cli_in};

#[test]
fn every_choice_of_cosets_gives_the_same_table() {
    let count_by = |options: &str| {
        run_cli(&format!(
            "count --moves U,R,F --depth 7 --classes --format csv {options}"
        ))
        .expect_success()
    };
    let expected = count_by("");
    for list in [
        "edges:place",
        "CORNERS",
        "corners:place,",
        "corners:place,edges:place",
    ] {
        assert_eq!(
            count_by(&format!("--cosets {list} --table-depth 4")),
            expected,
            "{list}"
        );
    }
}

#[test]
fn deep_counts_are_planned_with_ranked_keys() {
    let line = "info --moves U,R,F --depth 19 --memory 2GB --format json";
    assert_eq!(run_cli(line).expect_json()["plan"]["ranked_keys"], true);
    let by_corners = run_cli(&format!("{line} --cosets corners")).expect_json();
    assert_eq!(by_corners["plan"]["ranked_keys"], false);
}

#[test]
fn an_invalid_list_is_rejected_with_its_cause() {
    for (options, expected) in [
        (
            "--cosets centers",
            "called \"centers\"; those are corners, edges",
        ),
        (
            "--cosets edges:orient",
            "expected \"place\" after the colon, not \"orient\"",
        ),
        ("--cosets=", "called \"\""),
    ] {
        let message = run_cli(&format!("count --depth 3 {options}")).expect_input_error();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn shards_with_different_cosets_neither_resume_nor_merge() {
    let directory = tempfile::tempdir().unwrap();
    let count_shard = |index: u32, list: &str| {
        let line =
            format!("count --depth 4 --shard {index}/2 --run-dir run/{index} --cosets {list}");
        run_cli_in(directory.path(), &line)
    };
    count_shard(0, "edges:place").expect_success();
    let message = count_shard(0, "corners").expect_input_error();
    assert!(message.contains("cosets"), "{message}");
    count_shard(1, "corners").expect_success();
    let message = run_cli_in(directory.path(), "merge run").expect_input_error();
    assert!(message.contains("cosets"), "{message}");

    std::fs::remove_dir_all(directory.path().join("run/1")).unwrap();
    count_shard(1, "edges:place").expect_success();
    let merged = run_cli_in(directory.path(), "merge run --recheck 2 --format csv");
    assert_eq!(
        merged.expect_column("positions"),
        [1, 12, 114, 1068, 10_011]
    );
}
