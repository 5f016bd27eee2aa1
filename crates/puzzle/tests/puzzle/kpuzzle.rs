//! KPuzzle JSON: default generators, the inputs that cubing.js accepts, and errors.

use cubecensus_puzzle::Puzzle;
use serde_json::{Map, Value, json};

use crate::support::{
    JSON_SAMPLE, assert_file_error, assert_levels, build_cube_space, build_file_space,
    count_levels, format_generators, format_size, parse_options,
};

/// Returns a definition of four items, with `moves` as names and sources, and `derived_moves`.
fn define_items(moves: &[(&str, [usize; 4])], derived_moves: Value) -> String {
    let format_move = |&(name, sources): &(&str, [usize; 4])| {
        let orbit = json!({"permutation": sources, "orientationDelta": [0, 0, 0, 0]});
        (name.to_owned(), json!({"P": orbit}))
    };
    let definition = json!({
        "orbits": [{"orbitName": "P", "numPieces": 4, "numOrientations": 1}],
        "defaultPattern": {"P": {"pieces": [0, 1, 2, 3], "orientation": [0, 0, 0, 0]}},
        "moves": moves.iter().map(format_move).collect::<Map<_, _>>(),
        "derivedMoves": derived_moves,
    });
    definition.to_string()
}

/// Returns a definition of the cube with `layer_count` layers, `moves` and `derived_moves`.
///
/// All its pieces are distinct.
fn define_cube(layer_count: usize, moves: &str, derived_moves: Value) -> String {
    let cube = Puzzle::cube(layer_count).unwrap();
    let shape = cube.shape();
    let mut definition = json!({"orbits": {}, "derivedMoves": derived_moves});
    for (index, orbit) in shape.orbits().iter().enumerate() {
        let slots = shape.slots(index);
        definition["orbits"][&orbit.name] =
            json!({"numPieces": orbit.pieces, "numOrientations": orbit.orientations});
        definition["defaultPattern"][&orbit.name] = json!({"pieces": Vec::from_iter(0..orbit.pieces), "orientation": vec![0; orbit.pieces]});
        for name in moves.split(' ') {
            let placements = shape.placements(&cube.position(name).unwrap()).unwrap();
            let (sources, twists): (Vec<_>, Vec<_>) = (placements[slots.clone()].iter())
                .map(|placement| (placement.from - slots.start, placement.twist))
                .unzip();
            definition["moves"][name][&orbit.name] =
                json!({"permutation": sources, "orientationDelta": twists});
        }
    }
    definition.to_string()
}

/// Returns the default generators of the definition `text`.
fn list_generators(text: &str) -> String {
    format_generators(&build_file_space("a.json", text, "metric=listed"))
}

const SWAP: [usize; 4] = [1, 0, 2, 3];
const SHIFT: [usize; 4] = [1, 2, 3, 0];
const THREE_CYCLE: [usize; 4] = [1, 2, 0, 3];

#[test]
fn rotated_copies_are_generators() {
    let derived = json!({"R": "[y: U]", "D": "[y2: U]", "L": "[y': U]"});
    let text = define_items(&[("U", SWAP), ("y", SHIFT)], derived);
    assert_eq!(
        count_levels(&build_file_space("a.json", &text, ""), 9),
        [1, 4, 10, 8, 1]
    );
    let version_1 = Puzzle::parse_as_version_1("a.json", &text).unwrap();
    assert_eq!(
        count_levels(&version_1.space(&parse_options("")).unwrap(), 9),
        [1, 1]
    );
}

#[test]
fn rotated_copy_is_recognised_in_any_spelling() {
    let cases = [
        (json!({"R": "y U y'"}), "U R"),
        (json!({"R": "y U y3"}), "U R"),
        (json!({"R": "[y: U']"}), "U R"),
        (json!({"R": "[y: U]'"}), "U R"),
        (json!({"R": "[turn: V]", "turn": "y y", "V": "U"}), "U R"),
        (json!({"D": "[y: R]", "R": "[y: U]"}), "U D R"),
        (json!({"R": "y U"}), "U"),
        (json!({"R": "U'"}), "U"),
        (json!({"R": "U U"}), "U"),
        (
            json!({"R": "[y: U]", "S": "[R: U]", "T": "[y, U]", "V": "[y: U2]"}),
            "U R",
        ),
    ];
    for (derived, expected) in cases {
        let text = define_items(&[("U", THREE_CYCLE), ("y", SHIFT)], derived.clone());
        assert_eq!(list_generators(&text), expected, "{derived}");
    }
}

#[test]
fn cube_derived_from_one_face_is_the_whole_cube() {
    let derived = json!({
        "z": "[x: y]", "L": "[z: U]", "F": "[x: U]", "R": "[z': U]", "B": "[x': U]",
        "D": "[x2: U]", "Uv": "y",
    });
    let space = build_file_space("a.json", &define_cube(2, "U x y", derived), "");
    assert_eq!(format_size(&space), "88179840");
    assert_levels(&space, &[1, 12, 114, 924]);
}

#[test]
fn layers_of_rotated_wide_moves_are_generators() {
    let mut derived = json!({"Rw": "2R R"});
    for (face, rotation) in [
        ("U", "z"),
        ("D", "z'"),
        ("F", "y'"),
        ("B", "y"),
        ("L", "y2"),
    ] {
        derived[face] = format!("[{rotation}: R]").into();
        derived[format!("{face}w")] = format!("[{rotation}: Rw]").into();
    }
    let space = build_file_space("a.json", &define_cube(4, "R 2R y z", derived), "");
    assert_levels(&space, &[1, 24, 468]);
    assert_eq!(
        space.size(),
        build_cube_space(4, "metric=qstm; frame=fixed; centers=labelled").size()
    );
}

#[test]
fn rotated_half_turns_are_generators_where_no_quarter_turn_is() {
    let derived = json!({"D": "[x2: U]", "F2": "[x: U2]", "DD": "[x2: U2]"});
    assert_eq!(list_generators(&define_cube(2, "U x", derived)), "U D F2");
}

#[test]
fn rotations_are_recognised_by_name() {
    for name in ["x", "y2", "z'", "Fv", "D_BR_R_Fv", "rv", "uv", "flv", "Uv2"] {
        let text = define_items(&[("A", SWAP), (name, SHIFT)], json!({}));
        assert_eq!(list_generators(&text), "A", "{name}");
    }
    for name in ["v", "rev", "inv", "Rx", "x1"] {
        let text = define_items(&[("A", SWAP), (name, SHIFT)], json!({}));
        assert_eq!(list_generators(&text), format!("A {name}"));
    }
    let renamed = define_items(&[("A", SWAP), ("flip", SHIFT)], json!({"y2": "flip"}));
    assert_eq!(list_generators(&renamed), "A");
}

#[test]
fn lenient_forms_give_the_same_space() {
    let expected = build_file_space("a.json", JSON_SAMPLE, "moves=A,C").fingerprint();
    let replacements: [&[(&str, &str)]; 5] = [
        &[("Delta\": [1, 2, 0]", "Delta\": [-2, 5, 3.0]")],
        &[("\"orientation\": [0, 0, 0]", "\"orientation\": [3, -3, 0]")],
        &[("\"B\": { ", "\"B\": { \"Q\": { \"permutation\": [1, 0] }, ")],
        &[("\"C\":", "\"A\": \"_\", \"C\":")],
        &[
            (r#"[{ "orbitName": "P", "#, r#"{ "P": { "#),
            (r#""numOrientations": 3 }]"#, r#""orientations": 3 } }"#),
            ("defaultPattern", "startPieces"),
            ("orientationDelta", "orientation"),
            ("derivedMoves", "experimentalDerivedMoves"),
        ],
    ];
    for pairs in replacements {
        let text = pairs
            .iter()
            .fold(JSON_SAMPLE.to_owned(), |text, (from, to)| {
                text.replace(from, to)
            });
        assert_ne!(text, JSON_SAMPLE);
        assert_eq!(
            build_file_space("a.json", &text, "moves=A,C").fingerprint(),
            expected,
            "{text}"
        );
    }
}

#[test]
fn clock_megaminx_and_square_1_notation_is_read() {
    let moves = [
        ("U_PLUS_", SHIFT),
        ("R_PLUSPLUS_", THREE_CYCLE),
        ("U_SQ_", SHIFT),
        ("D_SQ_", THREE_CYCLE),
        ("_SLASH_", SWAP),
    ];
    let puzzle = Puzzle::parse("a.json", &define_items(&moves, json!({"U": "."}))).unwrap();
    let cases = [
        ("U3+ R++ U1- U", "U_PLUS_3 R_PLUSPLUS_ U_PLUS_'"),
        ("R-- U0+", "R_PLUSPLUS_'"),
        (
            "(3,-1) / (0, 1)/ // end",
            "U_SQ_3 D_SQ_' _SLASH_ D_SQ_ _SLASH_",
        ),
    ];
    for (text, expected) in cases {
        let sequence = puzzle.sequence(text).unwrap();
        assert_eq!(
            sequence.permutation(),
            &puzzle.position(expected).unwrap(),
            "{text}"
        );
        assert_eq!(
            sequence.permutation(),
            &puzzle.position(&sequence.to_string()).unwrap()
        );
    }
}

#[test]
fn orientation_modulus_ignores_part_of_a_twist() {
    let compute_size = |modulus: usize| {
        let definition = json!({
            "orbits": [{"orbitName": "P", "numPieces": 2, "numOrientations": 4}],
            "defaultPattern": {
                "P": {"pieces": [0, 1], "orientation": [0, 0], "orientationMod": [modulus, 1]},
            },
            "moves": {"A": {"P": {"permutation": [1, 0], "orientationDelta": [1, 0]}}},
        });
        format_size(&build_file_space("a.json", &definition.to_string(), ""))
    };
    assert_eq!([0, 1, 2, 4].map(compute_size), ["8", "2", "4", "8"]);
}

#[test]
fn errors_name_line_and_cause() {
    let cases = [
        ("[1, 0, 2]", "[1, 0, 2,]", 4, "not JSON"),
        ("[1, 0, 2]", "[1, 1, 2]", 4, "1 occurs twice"),
        ("[1, 0, 2]", "[1, 0]", 4, "2 entries"),
        ("[1, 0, 2]", "[1, 0, 3]", 4, "from 0 to 2"),
        (
            "Delta\": [1, 2, 0]",
            "Delta\": [1, 0.5, 0]",
            5,
            "a whole number",
        ),
        ("Mod\": [0,", "Mod\": [2,", 3, "does not divide"),
        ("\"B\": { \"P\"", "\"B\": { \"Q\"", 5, "lacks \"P\""),
        ("\"B\":", "\"A\":", 5, "given twice"),
        ("\"pieces\"", "\"bits\"", 3, "lacks \"pieces\""),
        ("[A: B]", "[A: B", 6, "never closed"),
    ];
    for (valid, invalid, line, cause) in cases {
        assert_file_error(
            "a.json",
            &JSON_SAMPLE.replace(valid, invalid),
            Some(line),
            cause,
        );
    }
}
