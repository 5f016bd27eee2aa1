//! Definition and pattern files on the command line, and the hints of the puzzle crate's errors.

use std::path::Path;

use crate::support::{CommandOutput, run_cli_in};

/// Runs the binary with `arguments` in the directory of the sample definitions.
fn run_on_samples(arguments: &str) -> CommandOutput {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/definitions");
    run_cli_in(&directory, arguments)
}

/// Runs `count` with `arguments` on the sample definitions, and returns its table.
#[track_caller]
fn count_sample(arguments: &str) -> Vec<u128> {
    run_on_samples(&format!("count {arguments} --format csv")).expect_column("positions")
}

#[test]
fn definitions_have_the_tables_of_their_own_tools() {
    let cases: [(&str, &[u128]); _] = [
        ("derived-generators.json", &[1, 4, 10, 8, 1]),
        ("derived-generators.json --moves U", &[1, 1]),
        ("lowercase-rotation.json", &[1, 1]),
        ("lowercase-rotation.json --moves A,rv", &[1, 3, 2]),
        ("negative-delta.json", &[1, 3, 3, 1]),
        ("undeclared-orbit.json", &[1, 2, 2, 1]),
        ("duplicate-derived-move.json", &[1, 2, 2, 1]),
        ("embedded-scramble.tws", &[1, 3, 4, 6, 4]),
        ("ksolve-ignore.def", &[1, 3, 5, 6, 5, 3, 1]),
    ];
    for (arguments, expected) in cases {
        assert_eq!(count_sample(arguments), expected, "{arguments}");
    }
}

#[test]
fn skipped_block_has_a_note() {
    for format in ["table", "csv", "json"] {
        let output = run_on_samples(&format!("count ksolve-ignore.def --format {format}"));
        let text = output.stdout + &output.stderr;
        assert_eq!(text.matches("Ignore block on line 14").count(), 1, "{text}");
    }
}

#[test]
fn pattern_file_is_a_goal_and_a_position() {
    let goal = "--goal two-sorted-colours.pattern.json";
    assert_eq!(
        count_sample(&format!("derived-generators.json --moves U,R,D,L {goal}")),
        [1, 2, 3]
    );
    let cases = [
        ("reversed.pattern.json", String::new(), 2),
        ("two-sorted-colours.pattern.json", goal.to_owned(), 0),
        ("reversed.pattern.json", goal.to_owned(), 2),
    ];
    for (position, options, expected) in cases {
        let arguments = format!("{position} --puzzle derived-generators.json {options}");
        let output = run_on_samples(&format!("distance {arguments} --format csv"));
        assert_eq!(output.expect_column("upper"), [expected], "{arguments}");
        let output = run_on_samples(&format!("position {arguments} --format json"));
        assert_eq!(output.expect_json()["reachable"], true, "{arguments}");
    }
}

#[test]
fn colour_letters_and_products_are_positions() {
    let cases = [
        (
            "wwgwwgwwgrrrrrrrrrggyggyggyyybyybyybooooooooowbbwbbwbb",
            "R",
        ),
        ("R*U*F^-1", "R U F3"),
    ];
    let format_facelets = |position: &str| {
        run_on_samples(&format!("position {position} --format json")).expect_json()["facelets"]
            .take()
    };
    for (position, sequence) in cases {
        let expected = format_facelets(sequence);
        assert!(expected.is_string());
        assert_eq!(format_facelets(position), expected);
    }
}

#[test]
fn errors_name_the_option_that_fixes_them() {
    let short_facelets = "UUUURRRRFFFFDDDDLLLLBBBB";
    let cases = [
        ("count --moves M,U --goal \"U,U2,U'\"", "repeat --goal"),
        ("count --moves U,R=2 --metric ftm", "--metric qtm or listed"),
        (
            "count --moves U --metric stm",
            "--metric qtm, ftm or listed",
        ),
        ("count 9x9x9 --metric atm", "another --metric"),
        ("count --moves U --pieces DF", "other --moves or --pieces"),
        ("count --quotient antipodal", "--moves \"U D', R L', F B'\""),
        (
            "count 4x4x4 --goal reversed.pattern.json",
            "KPuzzle definition as the puzzle",
        ),
        (
            "position two-sorted-colours.pattern.json --puzzle derived-generators.json",
            "--goal",
        ),
        (&format!("position {short_facelets}"), "--puzzle 2x2x2"),
        ("count pyramid", "the built-in puzzles are"),
    ];
    for (arguments, expected) in cases {
        let message = run_on_samples(arguments).expect_input_error();
        assert!(message.contains(expected), "{arguments}: {message}");
    }
}
