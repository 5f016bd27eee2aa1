//! Facelet strings, in face letters and in colour letters, and Reid's string.

use cubecensus_puzzle::{Error, FaceletError, Puzzle, SyntaxErrorKind};
use itertools::Itertools;
use proptest::prelude::*;
use proptest::sample::select;

use crate::support::seeded_config;

const R_FACELETS: &str = "UUFUUFUUFRRRRRRRRRFFDFFDFFDDDBDDBDDBLLLLLLLLLUBBUBBUBB";
const R_REID: &str = "UF FR UB UL DF BR DB DL DR FL UR BL FDR FRU UBL ULF BRD DFL DLB BUR";

/// Returns the facelet string of the position `text` on the cube with `layer_count` layers.
fn format_facelets(layer_count: usize, text: &str) -> Result<String, Error> {
    let puzzle = Puzzle::cube(layer_count)?;
    let colours = puzzle.geometry().unwrap().facelets(&puzzle.position(text)?);
    Ok(colours.unwrap().iter().join(""))
}

/// Replaces the letters U R F D L B of `facelets` by those of `scheme`.
fn apply_scheme(facelets: &str, scheme: &str) -> String {
    let convert_letter = |letter| scheme.chars().nth("URFDLB".find(letter).unwrap()).unwrap();
    facelets.chars().map(convert_letter).collect()
}

/// Splits `text` into lines of `length` letters.
fn split_lines(text: &str, length: usize) -> String {
    text.chars()
        .chunks(length)
        .into_iter()
        .map(String::from_iter)
        .join("\r\n")
}

#[test]
fn all_forms_of_a_string_are_one_position() {
    let colours = apply_scheme(R_FACELETS, "wrgyob");
    let in_net_order = [0, 4, 2, 1, 5, 3]
        .map(|face| &colours[9 * face..][..9])
        .concat();
    let forms = [
        R_FACELETS.into(),
        R_FACELETS.to_lowercase(),
        split_lines(R_FACELETS, 9),
        split_lines(R_FACELETS, 3),
        R_REID.into(),
        R_REID.replace(' ', ",\t"),
        colours.to_uppercase(),
        colours.chars().join(" "),
        split_lines(&colours, 3),
        apply_scheme(R_FACELETS, "ygrwbo"),
        apply_scheme(R_FACELETS, "kpgyob"),
        in_net_order,
        colours,
    ];
    for text in forms {
        assert_eq!(format_facelets(3, &text).unwrap(), R_FACELETS, "{text}");
    }
}

#[test]
fn even_cube_in_another_scheme_is_coloured_by_its_dbl_corner() {
    for layer_count in [2, 4] {
        let facelets = format_facelets(layer_count, "R U F' R2").unwrap();
        for scheme in ["wrgboy", "wogyrb", "kpgyob"] {
            let text = apply_scheme(&facelets, scheme);
            assert_eq!(
                format_facelets(layer_count, &text).unwrap(),
                facelets,
                "{scheme}"
            );
        }
    }
}

#[test]
fn corrupt_string_is_never_read_as_moves() {
    let create_count_error = |expected, found| SyntaxErrorKind::FaceletCount { expected, found };
    let colours = apply_scheme(R_FACELETS, "wrgyob");
    let cases = [
        (3, R_FACELETS[1..].into(), create_count_error(54, 53)),
        (3, colours[1..].into(), create_count_error(54, 53)),
        (4, R_FACELETS.into(), create_count_error(96, 54)),
        (
            3,
            R_FACELETS.replace("LU", "LW"),
            SyntaxErrorKind::InvalidFaceletLetter,
        ),
        (
            3,
            colours.replacen("wwgww", "wwgwg", 1),
            SyntaxErrorKind::ColourWithoutCentre('w'),
        ),
        (
            2,
            "wogrby".repeat(4).replace('w', "g").replace('y', "k"),
            SyntaxErrorKind::InvalidFaceletLetter,
        ),
        (3, R_REID[3..].into(), SyntaxErrorKind::ReidWordCount(19)),
        (
            3,
            R_REID.replace("DB ", "DBL "),
            SyntaxErrorKind::ReidWordLength { slot: "DB" },
        ),
        (2, R_REID.to_owned(), SyntaxErrorKind::ReidCubeSize),
    ];
    for (layer_count, text, expected) in cases {
        let result = format_facelets(layer_count, &text);
        std::assert_matches!(result, Err(Error::Syntax(error)) if error.kind == expected, "{text}");
    }
    std::assert_matches!(
        format_facelets(3, &R_REID.replace("FDR", "FRD")),
        Err(Error::Facelets(FaceletError::NoSuchPiece { .. }))
    );
    std::assert_matches!(
        format_facelets(3, &R_REID.replace("UF ", "UB ")),
        Err(Error::Facelets(FaceletError::Repeated { .. }))
    );
}

#[test]
fn moves_are_never_read_as_a_string() {
    let cases = [
        (R_FACELETS.chars().join(" "), format!("({R_FACELETS})")),
        ("RU".repeat(105), String::new()),
        ("RU ".repeat(20), "(R U)20".into()),
        ("r y b ".repeat(18), "(r y b)18".into()),
        ("R U x y M E ".repeat(9), "(R U x y M E)9".into()),
    ];
    for (text, expected) in cases {
        assert_eq!(
            format_facelets(3, &text).unwrap(),
            format_facelets(3, &expected).unwrap()
        );
    }
}

/// Asserts that the strings of `sequence`, on `layer_count` layers and on three, parse to it.
fn check_round_trip(layer_count: usize, sequence: &str) {
    let facelets = format_facelets(layer_count, sequence).unwrap();
    assert_eq!(format_facelets(layer_count, &facelets).unwrap(), facelets);

    let puzzle = Puzzle::cube(layer_count).unwrap();
    let cube = puzzle.geometry().unwrap();
    let normalised = cube
        .normalise_by_centres(&puzzle.position(sequence).unwrap())
        .unwrap();
    let colours = cube.facelets(&normalised).unwrap();
    let strings = [
        Some(apply_scheme(&facelets, "wrgyob")),
        cube.format_reid_string(&colours),
    ];
    for text in strings.into_iter().flatten() {
        assert_eq!(
            format_facelets(layer_count, &text).unwrap(),
            colours.iter().join("")
        );
    }
}

proptest! {
    #![proptest_config(seeded_config(100))]

    #[test]
    fn strings_round_trip(
        layer_count in 2..7usize,
        moves in prop::collection::vec(select(vec!["U", "R", "F'", "Lw", "Dw2", "x"]), 0..30),
    ) {
        check_round_trip(layer_count, &moves.join(" "));
    }
}
