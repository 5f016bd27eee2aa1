//! The contents of `--plot` files, parsed as XML.

use std::fs;

use serde_json::json;

use crate::support::run_cli_in;

#[test]
fn the_plot_has_a_point_for_every_row() {
    let directory = tempfile::tempdir().unwrap();
    run_cli_in(directory.path(), "count --moves R2,U2 --plot plot.svg").expect_success();
    let svg = fs::read_to_string(directory.path().join("plot.svg")).unwrap();
    let document = roxmltree::Document::parse(&svg).unwrap();
    let points = document
        .descendants()
        .filter(|node| node.has_tag_name("circle"));
    assert_eq!(points.count(), 7);
}

#[test]
fn any_puzzle_name_is_text_in_well_formed_xml() {
    for (name, expected_title) in [
        ("a\u{ffff}b\u{fffe}c", "a b c, QTM"),
        ("<script>&\"']]>", "<script>&\"']]>, QTM"),
    ] {
        let definition = json!({
            "name": name,
            "orbits": [{"orbitName": "A", "numPieces": 2, "numOrientations": 1}],
            "defaultPattern": {"A": {"pieces": [0, 1], "orientation": [0, 0]}},
            "moves": {"S": {"A": {"permutation": [1, 0], "orientationDelta": [0, 0]}}},
        });
        let directory = tempfile::tempdir().unwrap();
        fs::write(directory.path().join("swap.json"), definition.to_string()).unwrap();
        run_cli_in(directory.path(), "count swap.json --plot plot.svg").expect_success();
        let svg = fs::read_to_string(directory.path().join("plot.svg")).unwrap();
        let document = roxmltree::Document::parse(&svg).unwrap();
        let mut texts = document.descendants().filter_map(|node| node.text());
        assert!(texts.any(|text| text.trim() == expected_title), "{svg}");
    }
}
