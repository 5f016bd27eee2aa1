//! What all definition formats share: detection, encodings, limits and robustness.

use cubecensus_puzzle::{Error, MAX_FILE_BYTES, Puzzle};
use itertools::Itertools;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::support::{
    JSON_SAMPLE, TWS_SAMPLE, assert_file_error, build_file_space, count_levels, parse_options,
    seeded_config,
};

const GAP_SAMPLE: &str = "A := (1,4)(2,5)(3,6);\nB := (4,2,8)(5,3,9)(6,1,7);\n\
    Gen := [A, B];\nip := [[1], [4], [7]];\n";

/// One puzzle in each format, with the file's name.
const SAMPLES: [(&str, &str); 4] = [
    ("a.tws", TWS_SAMPLE),
    ("a.json", JSON_SAMPLE),
    ("a.def", KSOLVE_SAMPLE),
    ("a.gap", GAP_SAMPLE),
];

const KSOLVE_SAMPLE: &str = "Set P 3 3\nSolved\nEnd\nMove A\nP\n2 1 3\nEnd\n\
    Move B\nP\n2 3 1\n0 1 5\nEnd\nBlock\nP\n3\nEnd\nForbiddenPairs\nA B\nEnd\n";

#[test]
fn formats_agree_and_are_detected_without_an_extension() {
    for (file_name, text) in SAMPLES {
        for file_name in [file_name, "a.txt"] {
            let space = build_file_space(file_name, text, "metric=ftm");
            assert_eq!(count_levels(&space, 9), [1, 3, 4, 6, 4], "{text}");
        }
    }
    let evaluate_alias = |(file_name, text)| {
        Puzzle::parse(file_name, text)
            .unwrap()
            .position("C B")
            .unwrap()
    };
    assert_eq!(evaluate_alias(SAMPLES[0]), evaluate_alias(SAMPLES[1]));
}

#[test]
fn encodings_line_endings_and_comments_change_no_space() {
    let directory = tempfile::tempdir().unwrap();
    for (file_name, text) in SAMPLES {
        let with_mark = format!("\u{feff}{text}");
        let mut variants: Vec<Vec<u8>> = vec![
            with_mark.replace('\n', "\r\n").into(),
            with_mark
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect(),
            text.replace('\n', "\r").into(),
            text.replace('\n', " \t\n\n\t").replace(", ", ",\t").into(),
            text.trim_end().into(),
        ];
        if file_name != "a.json" {
            variants.push(text.replace('\n', " # 1 2 End\n").into());
            variants.push([b"  # caf\xe9\n", text.replace("3\n", "3#x\n").as_bytes()].concat());
        }
        let expected = build_file_space(file_name, text, "").fingerprint();
        let path = directory.path().join(file_name.to_uppercase());
        for bytes in variants {
            std::fs::write(&path, &bytes).unwrap();
            let puzzle = Puzzle::load(path.to_str().unwrap()).unwrap();
            assert_eq!(
                puzzle.space(&parse_options("")).unwrap().fingerprint(),
                expected
            );
        }
    }
}

#[test]
fn missing_and_unreadable_files_are_distinguished() {
    let directory = tempfile::tempdir().unwrap();
    let missing_path = directory.path().join("a.tws");
    std::assert_matches!(
        Puzzle::load(missing_path.to_str().unwrap()),
        Err(Error::NotFound { .. })
    );
    std::assert_matches!(
        Puzzle::load(directory.path().to_str().unwrap()),
        Err(Error::File { cause, .. }) if cause.contains("cannot be read")
    );
    assert_eq!(
        Puzzle::load("34x34").unwrap_err(),
        Error::CubeSize { layer_count: 34 }
    );
}

#[test]
fn limits_are_checked_before_the_work() {
    let wide = "Set P 65536 1\nSolved\nEnd\n";
    let moves = (0..100)
        .map(|index| format!("Move M{index}\nEnd\n"))
        .join("");
    let long_sequence = format!("{wide}MoveSequence S {}", "A ".repeat(2000));
    let deep_sequence = format!("{TWS_SAMPLE}MoveSequence S {}", "(".repeat(9999));
    let long_list = JSON_SAMPLE.replace("[1, 0, 2]", &format!("[{}0]", "0,".repeat(1 << 16)));
    assert_file_error("a.tws", &" ".repeat(MAX_FILE_BYTES + 1), None, "64 MiB");
    assert_file_error("a.gap", &" ".repeat((8 << 20) + 1), None, "8 MiB");
    assert_file_error("a.tws", "Set P 65536 65536", Some(1), "at most 65536");
    assert_file_error(
        "a.tws",
        &format!("{wide}{moves}"),
        Some(132),
        "at most 64 moves",
    );
    assert_file_error("a.tws", &long_sequence, Some(4), "2048 bytes");
    assert_file_error("a.tws", &deep_sequence, Some(22), "64 deep");
    assert_file_error("a.json", &"[".repeat(1 << 20), Some(1), "not JSON");
    assert_file_error("a.json", &long_list, Some(4), "at most 65536 entries");
}

/// Generates a sample in which a few substrings are replaced by tokens of some format.
fn generate_corrupt_file() -> impl Strategy<Value = (&'static str, String)> {
    let tokens = "0|1|2|-1|99999999999999999999|?|#|\n|\r| |(|)|[|]|{|}|\"|,|^|*|'|+|/|é|\0|End|P|A|\
        x|rv|null||\nSet Q 2 2\n|\nIllegal P 1 2\n|\nMoveSequence S |\nBlock P 1 2 End\n|\nCPOS ";
    let edit = (
        any::<Index>(),
        0..4usize,
        select(tokens.split('|').collect_vec()),
    );
    let edits = prop::collection::vec(edit, 1..4);
    (select(&SAMPLES[..3]), edits).prop_map(|((file_name, text), edits)| {
        let mut characters = text.chars().collect_vec();
        for (index, length, token) in edits {
            let start = index.index(characters.len());
            characters.splice(start..characters.len().min(start + length), token.chars());
        }
        (file_name, characters.into_iter().collect())
    })
}

proptest! {
    #![proptest_config(seeded_config(6000))]

    #[test]
    fn corrupt_file_is_read_or_rejected_with_a_line((file_name, text) in generate_corrupt_file()) {
        check_read_or_rejected(file_name, &text);
    }
}

/// Asserts that `text`, called `file_name`, gives a puzzle or an error within its lines.
fn check_read_or_rejected(file_name: &str, text: &str) {
    match Puzzle::parse(file_name, text) {
        Ok(puzzle) => assert!(puzzle.shape().sticker_count() > 0),
        Err(Error::File { line, cause, .. }) => {
            let lines = 1..=text.split(['\n', '\r']).count();
            assert!(
                line.is_none_or(|line| lines.contains(&line)),
                "{line:?}: {cause}"
            );
        }
        Err(other) => panic!("expected an error in the file, not {other}"),
    }
}
