//! KPuzzle patterns as positions and goals, and goals that are lists.

use cubecensus_puzzle::{Error, Puzzle, SpaceOptions};
use serde_json::json;

use crate::support::{
    JSON_SAMPLE, TWS_SAMPLE, assert_levels, build_cube_space, build_file_space, count_levels,
    format_size, parse_options, try_cube_space,
};

/// Returns a pattern of the sample puzzle with `pieces`, `twists` and one `modulus` for all.
fn format_pattern(pieces: [u8; 3], twists: [u8; 3], modulus: u8) -> String {
    json!({"P": {"pieces": pieces, "orientation": twists, "orientationMod": vec![modulus; 3]}})
        .to_string()
}

/// The pattern of `R` on cubing.js's 3x3x3.
fn format_r_pattern() -> String {
    let pattern = json!({
        "EDGES": {"pieces": [0, 8, 2, 3, 4, 10, 6, 7, 5, 9, 1, 11], "orientation": vec![0; 12]},
        "CORNERS": {"pieces": [4, 0, 2, 3, 7, 5, 6, 1], "orientation": [2, 1, 0, 0, 1, 0, 0, 2]},
        "CENTERS": {"pieces": [0, 1, 2, 3, 4, 5], "orientation": [0, 0, 0, 1, 0, 0]},
    });
    pattern.to_string()
}

#[test]
fn pattern_is_read_inline_and_from_a_file() {
    let directory = tempfile::tempdir().unwrap();
    let pattern = format_pattern([1, 2, 0], [1, 2, 0], 0);
    for (file_name, text) in [("a.json", JSON_SAMPLE), ("a.tws", TWS_SAMPLE)] {
        let puzzle = Puzzle::parse(file_name, text).unwrap();
        let expected = puzzle.position("B").unwrap();
        assert_eq!(puzzle.position(&pattern).unwrap(), expected);
        for pattern_name in ["b, twisted.JSON", "b.txt"] {
            let path = directory.path().join(pattern_name);
            std::fs::write(&path, format!("\u{feff}{}", pattern.replace(',', ",\r\n"))).unwrap();
            let path = path.to_str().unwrap();
            assert_eq!(puzzle.position(path).unwrap(), expected);

            let options = SpaceOptions {
                goals: vec![path.into()],
                ..SpaceOptions::default()
            };
            let inlined = puzzle.inline_goal_files(&options).unwrap();
            assert!(inlined.goals[0].starts_with('{'));
            let compute_fingerprint = |options| puzzle.space(options).unwrap().fingerprint();
            assert_eq!(compute_fingerprint(&inlined), compute_fingerprint(&options));
        }
    }
}

#[test]
fn goal_pattern_may_relabel_the_pieces() {
    let compute_size = |goal: String| {
        format_size(&build_file_space(
            "a.json",
            JSON_SAMPLE,
            &format!("goal={goal}"),
        ))
    };
    assert_eq!(compute_size(format_pattern([2, 0, 1], [0, 0, 0], 0)), "18");
    assert_eq!(compute_size(format_pattern([2, 0, 1], [0, 0, 0], 1)), "6");
    assert_eq!(compute_size(format_pattern([7, 7, 0], [0, 0, 0], 1)), "3");
}

#[test]
fn position_may_use_the_goal_labels_or_the_default_ones() {
    let puzzle = Puzzle::parse("a.json", JSON_SAMPLE).unwrap();
    let options = parse_options(&format!("goal={}", format_pattern([7, 7, 0], [0, 0, 0], 1)));
    let space = puzzle.space(&options).unwrap();
    let project_position =
        |text: &str| space.position(&puzzle.parse_position(text, &options).unwrap());
    assert_ne!(project_position("B").as_ref(), space.goals().first());
    assert_eq!(
        project_position(&format_pattern([7, 0, 7], [0, 0, 0], 1)),
        project_position("B")
    );
    assert_eq!(
        project_position(&format_pattern([1, 2, 0], [1, 2, 0], 0)),
        project_position("B")
    );
}

#[test]
fn pattern_with_other_pieces_is_no_position() {
    let puzzle = Puzzle::parse("a.json", JSON_SAMPLE).unwrap();
    let create_mismatch = |slot: &str| Error::PatternMismatch { slot: slot.into() };
    let two_colours = format_pattern([0, 0, 1], [0, 0, 0], 0);
    assert_eq!(puzzle.position(&two_colours), Err(create_mismatch("P.2")));
    let unoriented = format_pattern([0, 1, 2], [0, 0, 0], 1);
    assert_eq!(puzzle.position(&unoriented), Err(create_mismatch("P.1")));
    let options = parse_options(&format!(
        "goal={two_colours}; goal={}",
        format_pattern([5, 5, 5], [0, 0, 0], 0)
    ));
    assert_eq!(puzzle.space(&options).unwrap_err(), create_mismatch("P.1"));
    std::assert_matches!(puzzle.position("{}"), Err(Error::File { cause, .. }) if cause.contains("lacks \"P\""));
    std::assert_matches!(puzzle.position("absent.json"), Err(Error::File { file, .. }) if file == "absent.json");
}

#[test]
fn built_in_cubes_use_the_numbering_of_cubing_js() {
    let pattern = format_r_pattern();
    for (layer_count, options) in [(2, ""), (3, "centers=oriented")] {
        let cube = Puzzle::cube(layer_count).unwrap();
        assert_eq!(
            cube.parse_position(&pattern, &parse_options(options)),
            cube.position("R")
        );
    }
    let expected = Error::PatternUnsupported { layer_count: 4 };
    assert_eq!(Puzzle::cube(4).unwrap().position(&pattern), Err(expected));
}

#[test]
fn goal_pattern_selects_the_cross() {
    let cross = json!({
        "EDGES": {
            "pieces": [0, 0, 0, 0, 4, 5, 6, 7, 0, 0, 0, 0],
            "orientation": vec![0; 12],
            "orientationMod": [1, 1, 1, 1, 0, 0, 0, 0, 1, 1, 1, 1],
        },
        "CORNERS": {"pieces": vec![0; 8], "orientation": vec![0; 8], "orientationMod": vec![1; 8]},
    });
    let space = build_cube_space(3, &format!("metric=ftm; goal={cross}"));
    assert_levels(&space, &[1, 15, 158, 1394]);
    assert_eq!(format_size(&space), "190080");
}

#[test]
fn goal_is_no_comma_separated_list() {
    for goal in ["U,U2,U'", "R U, F", "solved,U", "a.json,b.json"] {
        let expected = Error::GoalList { text: goal.into() };
        assert_eq!(
            try_cube_space(3, &format!("goal={goal}")).unwrap_err(),
            expected
        );
    }
    let reid = "UF,FR,UB,UL,DF,BR,DB,DL,DR,FL,UR,BL,FDR,FRU,UBL,ULF,BRD,DFL,DLB,BUR";
    for goal in ["[R, U]", "R U,", "R U (2 q+h, 2 q)", reid] {
        assert_eq!(
            count_levels(&build_cube_space(3, &format!("goal={goal}")), 0),
            [1]
        );
    }
}

#[test]
fn version_1_goal_with_commas_is_one_sequence() {
    let cube = Puzzle::cube(3).unwrap();
    let options = cube.upgrade_version_1_goals(&parse_options("goal=R, U; goal=solved"));
    let expected = build_cube_space(3, "goal=R U; goal=solved").fingerprint();
    assert_eq!(cube.space(&options).unwrap().fingerprint(), expected);
}
