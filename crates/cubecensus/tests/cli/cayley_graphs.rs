//! Families, lists of permutations, colours, and definitions on standard input.

use std::io::{Seek, Write};
use std::path::Path;

use crate::support::{CommandOutput, build_command, count_positions, run_cli, run_cli_in};

const SHIFT_AND_SWAP: &str = "[[1,2,3,0],[1,0,2,3]]";

/// Runs the binary with `arguments` in `directory`, with `input` on standard input.
fn run_with_input(directory: &Path, arguments: &str, input: &str) -> CommandOutput {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input.as_bytes()).unwrap();
    file.rewind().unwrap();
    let output = build_command(arguments)
        .current_dir(directory)
        .stdin(file)
        .output();
    output.unwrap().into()
}

#[test]
fn a_definition_of_any_format_is_read_from_standard_input() {
    let directory = tempfile::tempdir().unwrap();
    let object = r#"{"generators": {"L": [1,2,3,0], "X": [1,0,2,3]}}"#;
    for input in [
        SHIFT_AND_SWAP,
        object,
        "L := (1,2,3,4);\nX := (1,2);",
        "[(1,2,3,4),(1,2)];",
    ] {
        let output = run_with_input(directory.path(), "count - --format csv", input);
        assert_eq!(
            output.expect_column("positions"),
            [1, 3, 5, 6, 5, 3, 1],
            "{input}"
        );
    }
    let message = run_with_input(directory.path(), "count -", "[[2,3,1]]").expect_input_error();
    assert!(
        message.contains("stdin, line 1: the generator g1"),
        "{message}"
    );
}

#[test]
fn standard_input_cannot_hold_both_the_puzzle_and_positions() {
    let directory = tempfile::tempdir().unwrap();
    let run = |arguments| run_with_input(directory.path(), arguments, SHIFT_AND_SWAP);
    let output = run("distance - --puzzle -");
    assert_eq!(output.exit_code, 2);
    let message = output.stderr;
    assert!(
        message.contains("standard input holds the puzzle"),
        "{message}"
    );
    run("distance 'g1 g2' --puzzle -").expect_success();
}

#[test]
fn shards_store_the_definition_and_the_colours() {
    let directory = tempfile::tempdir().unwrap();
    let input = "[[1,2,3,4,5,6,7,0],[1,0,2,3,4,5,6,7]]";
    for index in 0..2 {
        let arguments =
            format!("count - --colors 00112233 --depth 6 --shard {index}/2 --run-dir s{index}");
        run_with_input(directory.path(), &arguments, input).expect_success();
    }
    let merged = run_cli_in(directory.path(), "merge s0 s1 --format csv");
    assert_eq!(
        merged.expect_column("positions"),
        count_positions("lrx-8 --colors 00112233 --depth 6")
    );

    run_with_input(
        directory.path(),
        "slurm - --depth 6 --shards 2 --run-dir job",
        input,
    )
    .expect_success();
    assert_eq!(
        std::fs::read_to_string(directory.path().join("job/stdin")).unwrap(),
        input
    );
}

#[test]
fn lx_has_no_inverse_unless_a_metric_adds_it() {
    assert_eq!(count_positions("lx-6")[1], 2);
    assert_eq!(
        count_positions("lx-6 --metric qtm"),
        count_positions("lrx-6")
    );
}

#[test]
fn the_heading_of_an_abstract_graph_has_no_turns() {
    let text = run_cli("count lrx-6 --colors 000111").expect_success();
    assert!(
        text.contains("a generator or its inverse") && text.contains("000111"),
        "{text}"
    );
    assert!(
        !text.contains("quarter") && !text.contains("turn"),
        "{text}"
    );
}

#[test]
fn a_coloured_family_is_compared_with_its_published_table() {
    let colours = "1".repeat(14) + &"0".repeat(14);
    let text = run_cli(&format!(
        "count lrx-28 --colors {colours} --depth 20 --format csv"
    ));
    assert_eq!(text.expect_success().matches("agrees").count(), 21);
}
