//! Sequences and lists as people paste them, and the cause and column of each error.

use cubecensus_puzzle::{Error, Puzzle, Sequence, SyntaxErrorKind};
use proptest::prelude::*;

use crate::support::{build_cube_space, format_size, seeded_config, try_cube_space};

/// Parses `text` on the cube with `layer_count` layers.
fn parse_sequence(layer_count: usize, text: &str) -> Sequence {
    let puzzle = Puzzle::cube(layer_count).unwrap();
    puzzle
        .sequence(text)
        .unwrap_or_else(|error| panic!("{error}"))
}

/// Asserts that `result` is a syntax error of `expected_kind` at `expected_column`.
#[track_caller]
fn assert_syntax_error<T>(
    result: Result<T, Error>,
    expected_column: usize,
    expected_kind: SyntaxErrorKind,
) {
    let Err(Error::Syntax(error)) = result else {
        panic!("expected the syntax error {expected_kind:?}");
    };
    assert_eq!(error.kind, expected_kind, "{error}");
    assert_eq!(error.column, expected_column, "{error}");
}

#[test]
fn all_forms_of_a_sequence_are_one_permutation() {
    let commutator_forms = [
        "RUR'U'",
        "R U R’ U‘",
        "R\tU\r\nR′\u{a0}Uʼ",
        "R U R´ U`",
        "[R,U]",
        "[U, R]'",
        "R1 T1 R3 U3",
        "R+ U+ R- U-",
        "\u{feff}R, U, R', U'",
        "R U . R' U' // trigger",
        "R U R' U' (4f)",
        "R U R⁻¹ U^-1 (4 q+h, 4 q)",
        "[R: U] U' F0",
        "R*U*R^-1*U^-1",
        "R * U * R^(-1) * U^{-1}",
        "R·U·R**-1·U**3",
        "R*U*(U*R)^-1",
    ];
    let cases: &[(usize, &str, &[&str])] = &[
        (3, "R U R' U'", &commutator_forms),
        (
            3,
            "R2 U",
            &[
                "R2U", "R²U", "R'2 U", "R2' U", "R^2 U", "(R)2U", "R02 U", "R^2*U",
            ],
        ),
        (
            3,
            "R U R U R U",
            &["(R U)3", "(RU)^3", "(U' R')3'", "((R U))³", "(R U)*3"],
        ),
        (3, "M", &["R L' x'", "m", "2L", "Rs X'"]),
        (3, "E", &["U D' y'"]),
        (3, "S", &["F' B z", "F' B Fv"]),
        (3, "Rw", &["L x", "r", "2Rw", "R M'"]),
        (3, "R L", &["Ra"]),
        (
            5,
            "R 2R 3R",
            &[
                "3Rw",
                "3r",
                "1-3Rw",
                "R 2-3r",
                "Rw M'",
                "R (2R) (3R)",
                "R*2R*3R",
            ],
        ),
        (4, "2L 2R'", &["m", "2-3Lw"]),
    ];
    for &(layer_count, plain, forms) in cases {
        let expected = parse_sequence(layer_count, plain);
        for form in forms {
            assert_eq!(
                parse_sequence(layer_count, form).permutation(),
                expected.permutation(),
                "{form}"
            );
        }
    }
}

#[test]
fn pasted_sequences_have_their_lengths_and_orders() {
    let cases = [
        ("R U R’ U’", 4u32, 6u32),
        ("[R,U][R,U]", 8, 3),
        ("(U F R)3", 9, 80),
        ("R U2 D' B D'", 5, 1260),
    ];
    for (text, move_count, order) in cases {
        let sequence = parse_sequence(3, text);
        assert_eq!(sequence.move_count(), move_count.into(), "{text}");
        assert_eq!(sequence.permutation().order(), order.into(), "{text}");
    }
}

#[test]
fn brackets_expand_in_order() {
    let puzzle = Puzzle::cube(3).unwrap();
    let expand_text = |text| puzzle.expand_sequence(&parse_sequence(3, text), 20);
    assert_eq!(
        expand_text("([R: U2 F] [D, L]')2' ()999999999 B0").unwrap(),
        expand_text("D L D' L' R F' U2 R' D L D' L' R F' U2 R'").unwrap()
    );
    assert_eq!(expand_text("(R U)10").unwrap().len(), 20);
    assert_eq!(expand_text("(R U)999999999"), None);
}

#[test]
fn lower_case_face_is_a_wide_turn() {
    assert_eq!(parse_sequence(4, "r U").to_string(), "Rw U");
    assert_eq!(format_size(&build_cube_space(4, "moves=r U")), "240");
    assert_eq!(format_size(&build_cube_space(4, "moves=2R U")), "20");
}

#[test]
fn sequence_errors_have_cause_and_column() {
    use SyntaxErrorKind::*;
    let deeply_nested = "(".repeat(100_000);
    let cases = [
        (3, "R U 2'", 5, DetachedAmount),
        (3, "R’ Q", 4, UnknownCubeMove('Q')),
        (3, "R''", 3, DetachedAmount),
        (3, "R (U F", 3, UnclosedBracket),
        (3, "R U)", 4, UnopenedBracket(')')),
        (
            3,
            "[R U]",
            5,
            Expected("\",\" for a commutator or \":\" for a conjugate"),
        ),
        (3, "[R, U, F]", 6, Expected("\"]\"")),
        (3, "R 4Rw", 3, LayerOutOfRange(3)),
        (3, "R 2x", 3, UnexpectedLayerNumber('x')),
        (3, "R^", 3, Expected("a number as the exponent")),
        (3, "R^(2", 3, UnclosedBracket),
        (3, "R*", 3, Expected("a move")),
        (3, "*R", 1, UnknownCubeMove('*')),
        (3, "R99999999999999999999", 2, AmountTooLarge(1_000_000_000)),
        (3, "R=2", 2, UnexpectedCharacter('=')),
        (2, "M", 1, NoInnerLayer),
        (
            4,
            "U M",
            3,
            NoMiddleLayer {
                slice: 'm',
                face: 'L',
            },
        ),
        (4, "R2U", 2, AmbiguousNumber),
        (4, "3-2r", 1, LayerOutOfRange(4)),
        (3, &deeply_nested, 65, NestingTooDeep(64)),
    ];
    for (layer_count, text, column, kind) in cases {
        assert_syntax_error(
            Puzzle::cube(layer_count).unwrap().sequence(text),
            column,
            kind,
        );
    }
    let message = Puzzle::cube(3)
        .unwrap()
        .sequence("R\nR’ U 2'")
        .unwrap_err()
        .to_string();
    assert!(
        message.ends_with("(line 2, character 6)\n  R’ U 2'\n       ^"),
        "{message}"
    );
}

#[test]
fn list_errors_have_cause_and_column() {
    use SyntaxErrorKind::*;
    let unknown_pieces = UnknownPieces {
        orbit_names: "corners, edges, centers".into(),
        example: "URF".into(),
    };
    let out_of_range = PieceOutOfRange {
        orbit: "edges".into(),
        piece_count: 12,
    };
    let cases = [
        ("moves=U,,R", 3, Expected("a move")),
        ("moves=", 1, Expected("a move")),
        ("moves=U,R=0", 5, InvalidCost(255)),
        ("moves=U,R=1.5", 5, InvalidCost(255)),
        ("moves=U,R=256", 5, InvalidCost(255)),
        ("moves=<U,R", 1, UnclosedBracket),
        ("metric=ftm; moves=U,R2=2", 5, CostInFtm),
        ("pieces=corners, UD", 10, unknown_pieces.clone()),
        (
            "pieces=corners:twist",
            9,
            Expected("\"place\" or \"orient\""),
        ),
        ("pieces=UF=URF", 4, MixedOrbits),
        ("pieces=edges.13", 1, out_of_range),
        ("pieces=UF,,UR", 4, unknown_pieces),
    ];
    for (options, column, kind) in cases {
        assert_syntax_error(try_cube_space(3, options), column, kind);
    }
}

#[test]
fn equivalent_piece_lists_give_one_space() {
    let cases = [
        (3, "pieces=DF,DR,DFR", "pieces= fd , edges.5, RDF,"),
        (3, "pieces=corners:place", "pieces=corners,Corners : Place"),
        (
            5,
            "pieces=edges,centres",
            "pieces=wings,middle-edges,U,D,R,L,F,B",
        ),
    ];
    for (layer_count, first, second) in cases {
        let compute_fingerprint = |options| build_cube_space(layer_count, options).fingerprint();
        assert_eq!(
            compute_fingerprint(first),
            compute_fingerprint(second),
            "{second}"
        );
    }
    assert_eq!(
        format_size(&build_cube_space(5, "pieces=U")),
        (10626u64 * 10626).to_string()
    );
}

/// Asserts that `text`, on `layer_count` layers, has an error with a caret or formats and parses back.
fn check_round_trip(layer_count: usize, text: &str) {
    let puzzle = Puzzle::cube(layer_count).unwrap();
    match puzzle.sequence(text) {
        Ok(sequence) => {
            let inverse = puzzle.position(&sequence.inverse().to_string()).unwrap();
            assert_eq!(
                &puzzle.position(&sequence.to_string()).unwrap(),
                sequence.permutation()
            );
            assert_eq!(inverse, sequence.permutation().inverse());
        }
        Err(error) => assert!(error.to_string().ends_with('^')),
    }
}

proptest! {
    #![proptest_config(seeded_config(2000))]

    #[test]
    fn any_text_is_rejected_or_round_trips(
        layer_count in 2..=5usize,
        text in "[RUTfrwsaMxv 0-3'’²⁻^*{}+,:=<>()\\[\\]/.\n-]{0,9}",
    ) {
        check_round_trip(layer_count, &text);
    }
}
