//! Subsets, goal sets and statistics on the command line.

use std::io::Write;
use std::process::Stdio;

use crate::support::{build_command, count_positions, parse_column, run_cli, run_cli_in};

#[test]
fn small_published_tables_agree_to_their_last_row() {
    let names = "pseudo-cross-htm thistlethwaite-stage3-htm slice-local-maxima-htm \
                 cross-2-colours-htm slice-local-maxima-qtm antislice-local-maxima-htm";
    let json = run_cli(&format!("verify {names} --format json")).expect_json();
    let results = json["tables"].as_array().unwrap();
    assert_eq!(results.len(), 6);
    for result in results {
        assert_eq!(result["depth"], result["last_published"], "{result}");
        assert_eq!(result["result"], "agrees", "{result}");
    }
}

#[test]
fn a_subset_has_its_own_size_and_empty_rows() {
    let json =
        run_cli("count --metric ftm --solved f2l --depth 9 --classes --format json").expect_json();
    assert_eq!(json["size"], "62208");
    assert_eq!(json["symmetries"], 8);
    assert_eq!(json["rows"][5]["positions"], "0");
    assert_eq!(json["rows"][9]["positions"], "394");
    assert_eq!(json["rows"][9]["published"], "agrees");
    assert!(json["mean"].is_null());
}

#[test]
fn named_piece_sets_equal_their_lists() {
    let sets = [
        ("cross", "DF,DR,DB,DL"),
        ("first-layer", "DF,DR,DB,DL,DFR,DFL,DBR,DBL"),
        ("f2l", "first-layer,FR,FL,BR,BL"),
        ("last-layer", "UF,UR,UB,UL,UFR,UFL,UBR,UBL"),
    ];
    let cube = cubecensus::load("3x3x3").unwrap();
    let compute_fingerprint = |list: &str| {
        let options = cubecensus::SpaceOptions {
            pieces: Some(list.into()),
            ..Default::default()
        };
        cube.space(&options).unwrap().fingerprint()
    };
    for (name, list) in sets {
        assert_eq!(
            compute_fingerprint(name),
            compute_fingerprint(list),
            "{name}"
        );
    }
}

#[test]
fn a_complete_table_has_its_mean_and_branching_factors() {
    let json = run_cli("count --moves U --stats branching --format json").expect_json();
    assert_eq!(json["mean"], 1);
    let factors = [0, 1, 2].map(|depth| json["rows"][depth]["branching_factor"].as_f64());
    assert_eq!(factors, [None, Some(2.0), Some(0.5)]);
}

#[test]
fn statistics_have_their_documented_columns() {
    let options = "--depth 4 --classes --stats symmetric,symmetry-types,reducing,maxima";
    let output = run_cli(&format!("count {options} --format csv"));
    assert!(
        output.stderr.contains("3x3x3-symmetry-types-qtm"),
        "{}",
        output.stderr
    );
    let text = output.expect_success();
    assert_eq!(parse_column(&text, "symmetric"), [1, 12, 18, 108, 411]);
    assert_eq!(
        parse_column(&text, "symmetric_classes_sym"),
        [1, 1, 3, 5, 19]
    );
    assert_eq!(parse_column(&text, "C_2_(a)"), [0, 0, 0, 4, 12]);
    assert_eq!(parse_column(&text, "reducing_2"), [0, 0, 18, 144, 1368]);
    assert_eq!(parse_column(&text, "local_maxima"), [0; 5]);
    assert_eq!(parse_column(&text, "strong_maxima"), [0; 5]);
}

#[test]
fn local_maxima_in_face_turns_include_those_with_level_neighbours() {
    let line = "count --metric ftm --depth 8 --stats maxima --format csv";
    assert_eq!(
        run_cli(line).expect_column("local_maxima")[6..],
        [7, 12, 1198]
    );
}

#[test]
fn merged_shards_have_the_statistics_of_the_whole_count() {
    let directory = tempfile::tempdir().unwrap();
    let line = "count --metric ftm --depth 6 --classes --stats branching,maxima,reducing,symmetric";
    for index in 0..3 {
        let shard_options = format!("--shard {index}/3 --run-dir run/{index} --table-depth 4");
        run_cli_in(directory.path(), &format!("{line} {shard_options}")).expect_success();
    }
    let merged =
        run_cli_in(directory.path(), "merge run --recheck 2 --format csv").expect_success();
    assert_eq!(parse_column(&merged, "local_maxima")[6], 7);
    assert_eq!(
        merged,
        run_cli(&format!("{line} --format csv")).expect_success()
    );

    let other_line = "count --metric ftm --depth 6 --classes --shard 0/3 --run-dir run/0";
    let message = run_cli_in(directory.path(), other_line).expect_input_error();
    assert!(
        message.contains("its statistics are branching,maxima"),
        "{message}"
    );
}

#[test]
fn merged_shards_have_the_rows_of_a_union() {
    // The first is counted by convolution, and the second by twist masks.
    for goals in [
        "--goal-pieces DF,DR,DFR --goal-pieces DF,DR,FR",
        "--goal-pieces DF,DR --goal-pieces DR,FR --goal-pieces FR,DF",
    ] {
        let directory = tempfile::tempdir().unwrap();
        let line = format!("count --metric ftm --pieces DF,DR,FR,DFR {goals} --depth 8");
        let merge = || run_cli_in(directory.path(), "merge run --recheck 50 --format csv");
        for index in 0..3 {
            let shard_options = format!("--shard {index}/3 --run-dir run/{index}");
            run_cli_in(directory.path(), &format!("{line} {shard_options}")).expect_success();
            if index == 1 {
                assert!(merge().expect_input_error().contains("2/3"));
            }
        }
        let expected = run_cli(&format!("{line} --engine bfs --format csv")).expect_success();
        assert_eq!(merge().expect_success(), expected);
    }
}

#[test]
fn rotated_goals_are_not_colour_neutrality() {
    let space = "--metric ftm --pieces corners:place";
    let neutral = count_positions(&format!("{space} --goal-pieces DFR,DFL --neutral"));
    let rotated = count_positions(&format!("{space} --goal-pieces DFR,DFL --goal rotations"));
    assert_eq!(neutral.iter().sum::<u128>(), rotated.iter().sum());
    assert_ne!(neutral, rotated);
    let heading = run_cli("info --pieces cross --goal rotations --depth 1").expect_success();
    assert!(heading.contains("not colour neutrality"), "{heading}");
}

#[test]
fn invalid_sets_are_rejected_with_their_cause() {
    let cases = [
        ("count --pieces cross --neutral", "--pieces edges"),
        (
            "count --pieces cross --solved UF",
            "\"UF\" has a piece that is not tracked",
        ),
        ("count --moves U,R --within F", "F, or its image"),
        ("count --solved nothing", "nothing"),
        ("count --subset-from R", "--within"),
        (
            "count --moves U,R --within U --subset-from F",
            "do not reach",
        ),
        ("count 4x4x4 --metric stm --solved corners", "--frame fixed"),
        ("count --solved f2l --engine bitset", "leave out --engine"),
        ("count --solved f2l --antipodes 1", "list --depth max"),
        (
            "list --solved f2l --depth 5 --run-dir run",
            "leave out --run-dir",
        ),
        (
            "count --solved f2l --depth 5 --shard 0/2 --run-dir run",
            "shards",
        ),
        (
            "count --solved f2l --depth 30 --memory 200MB --threads 1",
            "within reach",
        ),
        ("count --stats maximum", "symmetry-types"),
        ("distance R --goal-pieces cross", "`count` or `list`"),
    ];
    for (arguments, expected) in cases {
        let message = run_cli(arguments).expect_input_error();
        assert!(message.contains(expected), "{arguments}: {message}");
    }
}

#[test]
fn position_describes_each_line_of_standard_input() {
    let mut command = build_command("position --moves U,R --format csv");
    let command = command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
    let input = b"R U\n# comment\nF\nU2\n";
    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert_eq!(parse_column(&text, "order"), [105, 4, 2]);
    let verdicts = text.lines().map(|line| line.split(',').next().unwrap());
    assert!(
        verdicts.eq(["reachable", "true", "false", "true"]),
        "{text}"
    );
    assert!(String::from_utf8(output.stderr).unwrap().contains("line 3"));
    assert_eq!(output.status.code(), Some(1));
}
