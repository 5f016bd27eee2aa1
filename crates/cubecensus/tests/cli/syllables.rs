//! The `syllables` command.

use itertools::Itertools;

use crate::support::{parse_column, run_cli, run_cli_with_files};

/// Returns a `.tws` definition with one move, `A`, that cycles `piece_count` pieces.
fn define_cycle(piece_count: usize) -> String {
    let sources = (2..=piece_count).chain([1]).join(" ");
    format!("Set P {piece_count} 1\nSolved\nEnd\nMove A\nP\n{sources}\nEnd\n")
}

#[test]
fn output_explains_the_shortfall_of_744() {
    let text = run_cli("syllables --depth 6").expect_success();
    assert!(text.contains("750720 + 120132 + 8544 + 228 = 879624"));
    assert!(text.contains("749376 + 120036 + 8544 + 228 + 696 = 878880"));
    assert!(text.contains("the bound minus the positions"));
    let json = run_cli("syllables --depth 6 --format json").expect_json();
    let classes = json["duplicates"].as_array().unwrap();
    let changes = classes
        .iter()
        .map(|class| class["change"].as_str().unwrap());
    assert_eq!(
        changes.collect_vec(),
        ["-432", "-144", "-96", "-72", "-744"]
    );
    assert_eq!(json["complete"], false);
}

#[test]
fn shipped_results_are_reproduced() {
    for (metric, depth) in [("qtm", 7), ("ftm", 6)] {
        let manifest_directory = env!("CARGO_MANIFEST_DIR");
        let path = format!("{manifest_directory}/../../data/results/3x3x3-{metric}-syllables.csv");
        let expected = std::fs::read_to_string(path).unwrap();
        let actual = run_cli(&format!(
            "syllables --metric {metric} --depth {depth} --format csv"
        ))
        .expect_success();
        assert!(actual.starts_with("depth,positions,syllables,hoey,shortfall\n"));
        for key in ["positions", "syllables"] {
            assert_eq!(
                parse_column(&actual, key),
                parse_column(&expected, key)[..=depth]
            );
        }
    }
}

#[test]
fn show_lists_the_syllables_of_one_length() {
    let list = run_cli("syllables --show 6 --format csv").expect_success();
    assert_eq!(list.lines().count(), 1 + 696);
    assert!(list.contains("U R U U B L,D,\"(U)(R)(U U)(B)(L), (R)(B)(U U)(L)(U)\""));
    let list = run_cli("syllables 2x2x2 --show 2 --format csv").expect_success();
    assert_eq!(list.lines().count(), 1 + 3);
}

#[test]
fn factor_splits_a_position_into_syllables() {
    let json = run_cli("syllables --factor 'U R U U B L F' --format json").expect_json();
    assert_eq!(json["factors"], "(U R U U B L)(F)");
    assert_eq!(json["syllable"], false);
    assert_eq!(json["words"].as_array().unwrap().len(), 4);
}

#[test]
fn factor_allows_for_rotations_that_the_moves_cannot_make() {
    let json = run_cli("syllables 2x2x2 --moves U,R,F --factor D --format json").expect_json();
    assert_eq!(json["length"], 1);
    assert_eq!(json["syllable"], true);
}

#[test]
fn orbit_of_more_than_256_pieces_works_in_every_mode() {
    let definition = define_cycle(258);
    let run = |options: &str| {
        run_cli_with_files(
            &[("cycle.tws", &definition)],
            &format!("syllables cycle.tws {options}"),
        )
    };
    let syllable_counts = run("--format csv").expect_column("syllables");
    assert_eq!(syllable_counts, [&[0, 2][..], &[0; 127], &[1]].concat());
    assert_eq!(
        run("--show 129 --format csv").expect_column("word_count"),
        [2]
    );
    assert_eq!(
        run("--factor 'A A' --format json").expect_json()["factors"],
        "(A)(A)"
    );
    let message = run("--depth 2 --confirm").expect_input_error();
    assert!(message.contains("at most 256 colours"), "{message}");
}

#[test]
fn deep_table_lists_only_nonzero_terms() {
    let definition = "Set P 70 1\nSet Q 71 1\nSolved\nEnd\nMove A\nP\n{P}\nQ\n{Q}\nEnd\n"
        .replace("{P}", &(2..=70).chain([1]).join(" "))
        .replace("{Q}", &(2..=71).chain([1]).join(" "));
    let output = run_cli_with_files(
        &[("dials.tws", &definition)],
        "syllables dials.tws --terms --format csv",
    );
    assert!(
        output.stderr.contains("terms of 0 are not listed"),
        "{}",
        output.stderr
    );
    assert_eq!(
        output.expect_column("term"),
        [&[2; 2484][..], &[1]].concat()
    );
}

#[test]
fn small_spaces_finish_within_a_small_memory_limit() {
    let line = "syllables --pieces corners:place --moves 'R2 L,F,F R' --memory 30MB --threads 2 --format csv";
    let position_counts = run_cli(line).expect_column("positions");
    assert_eq!(position_counts.iter().sum::<u128>(), 40_320);
}

#[test]
fn moves_without_inverses_and_with_costs_fit_a_small_memory_limit() {
    let space = "4x4x4 --pieces wings --metric listed --moves Rw,U=2 --depth 16 --format csv";
    let expected = run_cli(&format!("count {space} --engine reference")).expect_column("positions");
    let actual = run_cli(&format!("syllables {space} --memory 40MB --threads 2"));
    assert_eq!(actual.expect_column("positions"), expected);
}

#[test]
fn infeasible_requests_name_their_cause() {
    for (options, expected) in [
        (
            "--depth 9 --memory 45MB --threads 2",
            "and 45.0 MB is allowed",
        ),
        ("--show 12", "symmetry classes, and the limit is"),
        ("--factor 'R Q'", "Q"),
        (
            "--factor 'U R F D L B U R F D L' --depth 3",
            "search further with --depth",
        ),
        ("2x2x2 --depth 3 --confirm", "needs a group"),
    ] {
        let message = run_cli(&format!("syllables {options}")).expect_input_error();
        assert!(message.contains(expected), "{options}: {message}");
    }
}
