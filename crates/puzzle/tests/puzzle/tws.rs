//! The `.tws` format of twsearch, and ksolve's dialect of it.

use std::collections::HashSet;

use cubecensus_puzzle::{Error, Puzzle};
use itertools::Itertools;
use proptest::prelude::*;

use crate::support::{
    TWS_SAMPLE, assert_file_error, build_file_space, count_levels, format_generators,
    parse_options, seeded_config,
};

/// A 4-cycle and a transposition, in syntax that both programs read.
const SHIFT_AND_SWAP: &str =
    "Set P 4 1\nSolved\nP\n1 2 3 4\nEnd\nMove A\nP\n2 3 4 1\nEnd\nMove B\nP\n2 1 3 4\nEnd\n";

#[test]
fn generators_are_moves_and_sequences_other_than_rotations() {
    let text = format!(
        "{TWS_SAMPLE}MoveSequence D E,A\nMoveSequence Fv B\nMoveAlias E B\n\
         Move y2\nP\n1 3 2\nEnd\nMove rv\nP\n3 2 1\nEnd\n"
    );
    let space = build_file_space("a.tws", &text, "metric=listed");
    assert_eq!(format_generators(&space), "A B D rv");
}

#[test]
fn definition_of_only_rotations_needs_listed_moves() {
    let text = SHIFT_AND_SWAP
        .replace("Move A", "Move x")
        .replace("Move B", "Move y");
    let puzzle = Puzzle::parse("a.tws", &text).unwrap();
    assert_eq!(
        puzzle.space(&parse_options("")).unwrap_err(),
        Error::NoDefaultGenerators
    );
    assert_eq!(
        count_levels(&build_file_space("a.tws", &text, "moves=x"), 9),
        [1, 2, 1]
    );
}

#[test]
fn move_names_may_contain_notation_characters() {
    let text = SHIFT_AND_SWAP
        .replace("Move A", "Move (1,0)")
        .replace("Move B", "Move R<2>");
    let puzzle = Puzzle::parse("a.tws", &text).unwrap();
    let plain = Puzzle::parse("a.tws", SHIFT_AND_SWAP).unwrap();
    assert_eq!(
        puzzle.position("(1,0)' R<2> (1,0)2").unwrap(),
        plain.position("A' B A2").unwrap()
    );
}

#[test]
fn illegal_counts_from_one_in_the_written_labels() {
    let moves = "Move A\nP\n2 1 3\nEnd\nMove B\nP\n1 3 2\nEnd\n";
    let cases = [
        ("Solved\nP\n1 2 3", 1),
        ("StartState\nP\n0 1 2", 1),
        ("Solved\nP\n7 8 9", 7),
    ];
    for (solved, label) in cases {
        let text = format!("Set P 3 1\n{solved}\nEnd\n{moves}Illegal P 2 {label}\n");
        assert_eq!(
            count_levels(&build_file_space("a.tws", &text, ""), 9),
            [1, 1]
        );
    }
}

#[test]
fn scrambles_after_the_moves_are_skipped() {
    let expected = build_file_space("a.tws", TWS_SAMPLE, "").fingerprint();
    let scrambles = [
        "ScrambleAlg first\nA B\nEnd\n",
        "Scramble s\nP\n2 1 3\n0 0 0\nEnd\n",
        "ScrambleState s\nP\n1 0 2\nEnd\n",
        "CPOS 0123abc\n",
    ];
    for scramble in scrambles.into_iter().chain([scrambles.concat().as_str()]) {
        let space = build_file_space("a.tws", &format!("{TWS_SAMPLE}{scramble}"), "");
        assert_eq!(space.fingerprint(), expected, "{scramble}");
    }
    let late_move = format!("{TWS_SAMPLE}CPOS 0\nMove D\nEnd\n");
    assert_file_error("a.tws", &late_move, Some(23), "before the scrambles");
}

#[test]
fn solver_blocks_are_skipped_with_one_note_each() {
    let blocks = [
        ("Ignore", "P\n1 1 0 0"),
        ("ForbiddenPairs", "A B\nB A'"),
        ("ForbiddenGroups", "A A2 B"),
        ("MoveLimits", "A 2"),
        ("Multiplicators", "A A = A2"),
        ("ParallelMoves", "A B"),
    ];
    for (keyword, body) in blocks {
        let text = format!(
            "{SHIFT_AND_SWAP}{}",
            format!("{keyword}\n{body}\nEnd\n").repeat(2)
        );
        let puzzle = Puzzle::parse("a.def", &text).unwrap();
        let [note] = puzzle.notes() else {
            panic!("expected one note, not {:?}", puzzle.notes());
        };
        assert!(
            note.contains(&format!("{keyword} block on line 14")),
            "{note}"
        );
        let space = puzzle.space(&parse_options("")).unwrap();
        assert_eq!(count_levels(&space, 9), [1, 3, 5, 6, 5, 3, 1]);
    }
}

#[test]
fn ksolve_has_free_line_breaks_block_order_and_orientations() {
    let text = "Name three pieces\nSet P 3 3\nMove A P 2 1 3 End\n\
        Move B\nP\n2 3\n1 3 4\n-1\nEnd\nSolved P 0 1 2 End";
    let expected = build_file_space("a.tws", TWS_SAMPLE, "").fingerprint();
    assert_eq!(build_file_space("a.def", text, "").fingerprint(), expected);
    assert_file_error("a.tws", text, Some(3), "Move NAME");
}

#[test]
fn ksolve_has_no_rotations() {
    let text = SHIFT_AND_SWAP.replace("Move A", "Move x");
    let list_generators = |file_name, text: &str| {
        format_generators(&build_file_space(file_name, text, "metric=listed"))
    };
    assert_eq!(list_generators("a.def", &text), "x B");
    assert_eq!(list_generators("a.tws", &text), "B");
    // A name or a keyword that only twsearch uses selects its rules.
    assert_eq!(
        list_generators("a.def", &format!("{text}Move Fv\nEnd\n")),
        "B"
    );
    assert_eq!(
        list_generators("a.def", &format!("{text}MoveAlias C B\n")),
        "B"
    );
    let version_1 = Puzzle::parse_as_version_1("a.def", &text).unwrap();
    assert_eq!(
        format_generators(&version_1.space(&parse_options("")).unwrap()),
        "B"
    );
}

#[test]
fn centre_with_one_orientation_turns_for_a_block() {
    let count_with_twist = |twist: u8| {
        let text = format!(
            "Set P 3 1\nSet C 1 1\nSolved\nEnd\nMove A\nP\n2 1 3\nC\n1\n{twist}\nEnd\n\
             Move B\nP\n1 3 2\nEnd\nBlock\nP\n1\nC\n1\nEnd\n"
        );
        count_levels(&build_file_space("a.def", &text, ""), 9)
    };
    assert_eq!(count_with_twist(0), [1, 1]);
    assert_eq!(count_with_twist(1), [1, 2, 1]);
}

#[test]
fn errors_name_line_and_cause() {
    let cases = [
        ("Set P 3 3", "Set P 3", 2, "Set NAME PIECES"),
        ("Set P 3 3", "Set P 0 3", 2, "number of pieces"),
        ("Set P 3 3", "Set P 3 3\nSet P 1 1", 3, "already a set"),
        ("1 2 3\n0", "1 2\n0", 6, "2 entries"),
        ("1 2 3\n0 0 0", "1 1 3\n? 0 0", 7, "all or none"),
        ("2 1 3", "2 2 3", 12, "2 occurs twice"),
        ("2 1 3", "0 1 2", 12, "from 1 to 3"),
        (
            "P\n2 1 3\nEnd",
            "Q\n2 1 3\nEnd",
            11,
            "no set is called \"Q\"",
        ),
        ("2 1 3\nEnd", "2 1 3", 10, "no End"),
        ("2 1 3\n", "", 11, "must follow"),
        ("0 1 2", "0 ? 2", 18, "from 0 to 2"),
        ("0 1 2", "0 3 2", 18, "from 0 to 2"),
        ("Move B", "Move A", 15, "defined twice"),
        ("A B A'", "A Q", 21, "no move has this name"),
        ("A B A'", "A C", 21, "in terms of itself"),
        ("MoveAlias C", "Ignore", 21, "no End"),
        (
            "MoveAlias C A B A'",
            "Block\nP\n4\nEnd",
            23,
            "one solved piece with the label 4",
        ),
        ("MoveAlias C", "Swizzle", 21, "no keyword"),
    ];
    for (valid, invalid, line, cause) in cases {
        assert_file_error(
            "a.tws",
            &TWS_SAMPLE.replace(valid, invalid),
            Some(line),
            cause,
        );
    }
    assert_file_error("a.tws", "", None, "no Set line");
    assert_file_error("a.tws", "Set P 1 1", None, "no Solved");
    assert_file_error("a.tws", "Set P 1 1\nSolved\nEnd", None, "no move");
}

/// The number of pieces of the random bandaged puzzles.
const PIECE_COUNT: usize = 7;

/// Generates the sources of a move that is one cycle.
fn generate_cycle() -> impl Strategy<Value = Vec<usize>> {
    let slots = Just((0..PIECE_COUNT).collect_vec()).prop_shuffle();
    (slots, 2..=PIECE_COUNT).prop_map(|(slots, length)| {
        let mut sources = (0..PIECE_COUNT).collect_vec();
        for index in 0..length {
            sources[slots[index]] = slots[(index + 1) % length];
        }
        sources
    })
}

/// Counts the levels under all powers of `moves`, by ksolve's rule that none splits one of `blocks`.
fn count_bandaged_levels(moves: &[Vec<usize>], blocks: &[Vec<usize>]) -> Vec<usize> {
    let mut level = vec![(0..PIECE_COUNT).collect_vec()];
    let mut visited: HashSet<_> = level.iter().cloned().collect();
    let mut level_sizes = Vec::new();
    while !level.is_empty() {
        level_sizes.push(level.len());
        for (pieces, sources) in std::mem::take(&mut level).iter().cartesian_product(moves) {
            let is_moved = |piece: &usize| {
                (0..PIECE_COUNT).any(|slot| pieces[slot] == *piece && sources[slot] != slot)
            };
            if blocks
                .iter()
                .all(|block| block.iter().map(is_moved).all_equal())
            {
                let apply_move = |pieces: &Vec<usize>| {
                    Some(sources.iter().map(|&source| pieces[source]).collect_vec())
                };
                let powers = std::iter::successors(Some(pieces.clone()), apply_move);
                level.extend(
                    powers
                        .take(PIECE_COUNT)
                        .filter(|next| visited.insert(next.clone())),
                );
            }
        }
    }
    level_sizes
}

/// Asserts that a file with `moves` and `blocks` has the levels of ksolve's rule.
fn check_bandaging(moves: &[Vec<usize>], blocks: &[Vec<usize>]) {
    let format_row = |values: &Vec<usize>| values.iter().map(|value| value + 1).join(" ");
    let mut text = format!("Set P {PIECE_COUNT} 1\nSolved\nEnd\n");
    for (sources, name) in moves.iter().zip('A'..) {
        text += &format!("Move {name}\nP\n{}\nEnd\n", format_row(sources));
    }
    for block in blocks {
        text += &format!("Block\nP\n{}\nEnd\n", format_row(block));
    }
    let space = build_file_space("a.def", &text, "metric=ftm");
    assert_eq!(
        count_levels(&space, 999),
        count_bandaged_levels(moves, blocks),
        "{text}"
    );
}

proptest! {
    #![proptest_config(seeded_config(60))]

    #[test]
    fn no_move_splits_a_block(
        moves in prop::collection::vec(generate_cycle(), 2..5),
        blocks in prop::collection::vec(prop::collection::vec(0..PIECE_COUNT, 2..4), 1..3),
    ) {
        check_bandaging(&moves, &blocks);
    }
}
