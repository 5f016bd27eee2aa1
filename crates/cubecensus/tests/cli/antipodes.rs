//! `count --antipodes` with several goals, in free frames, and in large numbers.

use std::collections::HashSet;

use crate::support::{parse_column, run_cli};

/// Returns the goal and the sequence of each antipode that `count` lists with `arguments`.
fn list_antipodes(arguments: &str) -> Vec<(String, String)> {
    let json = run_cli(&format!("count {arguments} --format json")).expect_json();
    let read_pair = |antipode: &serde_json::Value| {
        let read_text = |key| antipode[key].as_str().unwrap().to_owned();
        (read_text("goal"), read_text("sequence"))
    };
    json["antipodes"]
        .as_array()
        .unwrap()
        .iter()
        .map(read_pair)
        .collect()
}

/// Checks that `distance` with `space_arguments` gives `depth` for each of `antipodes`.
fn check_distances(space_arguments: &str, antipodes: &[(String, String)], depth: u128) {
    for (goal, sequence) in antipodes {
        let setup = if goal == "solved" { "" } else { goal };
        let line = format!("distance \"{setup} {sequence}\" {space_arguments} --format csv");
        let csv = run_cli(&line).expect_success();
        for key in ["lower", "upper"] {
            assert_eq!(parse_column(&csv, key), [depth], "{line}");
        }
    }
}

#[test]
fn adjacent_goals_have_antipodes_on_every_engine() {
    let space_arguments = "--metric ftm --goal solved --goal U";
    for engine in ["reference", "levels", "cosets"] {
        let antipodes = list_antipodes(&format!(
            "{space_arguments} --depth 1 --antipodes 3 --engine {engine}"
        ));
        assert_eq!(antipodes.len(), 3);
        check_distances(space_arguments, &antipodes, 1);
    }
}

#[test]
fn each_sequence_names_the_goal_that_it_starts_from() {
    let space_arguments = "--goal solved --goal U --goal R";
    let antipodes = list_antipodes(&format!("{space_arguments} --depth 2 --antipodes 1000"));
    let goals: HashSet<_> = antipodes.iter().map(|(goal, _)| goal.as_str()).collect();
    assert_eq!(goals, ["solved", "U", "R"].into());
    let sample: Vec<_> = antipodes.into_iter().step_by(50).collect();
    check_distances(space_arguments, &sample, 2);
}

#[test]
fn equal_sequences_from_different_goals_are_all_listed() {
    let antipodes = list_antipodes(
        "--metric ftm --moves M,U --goal solved --goal U --goal U2 --goal \"U'\" --antipodes 100",
    );
    assert_eq!(antipodes.len(), 8);
    assert_eq!(antipodes.iter().collect::<HashSet<_>>().len(), 8);
}

#[test]
fn sequences_in_a_free_frame_start_from_the_goal_as_given() {
    let space_arguments = "--puzzle 2x2x2 --frame free --goal \"R U x\" --goal \"F2 D\"";
    let antipodes = list_antipodes(&format!(
        "{} --depth 3 --antipodes 5",
        space_arguments.replace("--puzzle ", "")
    ));
    assert_eq!(antipodes.len(), 5);
    check_distances(space_arguments, &antipodes, 3);
}

#[test]
fn a_whole_row_is_listed_under_a_small_memory_limit() {
    let json =
        run_cli("count --depth 5 --antipodes 100000 --memory 50MB --format json").expect_json();
    let antipodes = json["antipodes"].as_array().unwrap().iter();
    let sequences: HashSet<_> = antipodes
        .map(|antipode| antipode["sequence"].as_str())
        .collect();
    assert_eq!(sequences.len(), 93_840);
}
