//! `identities` and `bounds`.

use cubecensus::{Metric, Space};

use crate::support::run_cli;

#[test]
fn kociemba_list_equals_published_list() {
    let published = cubecensus_data::get_published_file("identities-12q.csv").unwrap();
    assert_eq!(
        run_cli("identities --kociemba --format csv").expect_success(),
        published
    );
    let json = run_cli("identities --format json").expect_json();
    assert_eq!(json["identities"].as_array().unwrap().len(), 1440);
    let class_counts = [0, 1].map(|row_index| {
        let row = &json["halfway_classes"][row_index];
        ["classes_sym", "classes_sym_inv"].map(|key| row[key].as_str().unwrap())
    });
    assert_eq!(class_counts, [["15", "14"], ["14", "13"]]);

    let space = Space::cube(Metric::Qtm);
    let cube = cubecensus::load("3x3x3").unwrap();
    let parse_position = |text| space.position(&cube.position(text).unwrap()).unwrap();
    let missing = parse_position(json["missing"].as_str().unwrap());
    let expected = parse_position("U' R' U' R B U");
    let mut symmetries = space.symmetries().iter();
    assert!(symmetries.any(|symmetry| symmetry.map_position(&missing) == expected));
}

#[test]
fn bounds_report_values_and_proof_status() {
    let json = run_cli("bounds --format json").expect_json();
    for (key, expected) in [
        ("known", "76843595"),
        ("factors", "77099022"),
        ("bryan", "77143949"),
        ("hoey", "77288598"),
        ("bryan_from_known", "77043521"),
        ("hoey_from_known", "77090358"),
    ] {
        assert_eq!(json["rows"][8][key], expected);
    }
    assert_eq!(
        json["bounds"][3]["standing"],
        "not proved; only checked, to depth 18"
    );
}

#[test]
fn infeasible_requests_name_cause_and_option() {
    for (arguments, cause, option) in [
        (
            "identities --length 16 --memory 100MB",
            "to depth 8 would need",
            "--memory",
        ),
        (
            "identities --kociemba --metric ftm",
            "twelve quarter turns",
            "--kociemba",
        ),
        ("identities --moves U,D", "two or more axes", "--moves"),
        (
            "bounds --cutoff 9 --memory 100MB",
            "to depth 9 would need",
            "--memory",
        ),
        ("bounds --moves U", "duplicate positions", "--moves"),
        ("bounds --metric stm", "fall into axes", "--metric"),
    ] {
        let message = run_cli(arguments).expect_input_error();
        assert!(
            message.contains(cause) && message.contains(option),
            "{arguments}: {message}"
        );
    }
}
