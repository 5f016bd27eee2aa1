//! Small inputs on which other counting programs have given wrong tables.

use std::ops::Range;

use itertools::Itertools;

use crate::support::{count_positions, run_cli, run_cli_in, run_cli_with_files};

const POCKET_CUBE: [u128; 12] = [
    1, 9, 54, 321, 1847, 9992, 50136, 227_536, 870_072, 1_887_748, 623_800, 2644,
];

/// A sticker's coordinates on a cube: twice its offset from the centre towards R, U and F.
type Coordinates = [i32; 3];

/// A move's name, and the 0-based source of each slot.
type NamedSources = (String, Vec<usize>);

/// Runs `count` with `arguments` on the definition `text` in `file_name`, and returns its table.
#[track_caller]
fn count_definition(file_name: &str, text: &str, arguments: &str) -> Vec<u128> {
    let arguments = format!("count {file_name} {arguments} --format csv");
    run_cli_with_files(&[(file_name, text)], &arguments).expect_column("positions")
}

/// Formats a `.tws` block with `heading` and the `rows` of the set `P`.
fn format_block(heading: &str, rows: &[&str]) -> String {
    format!("{heading}\nP\n{}\nEnd\n", rows.join("\n"))
}

/// Formats a definition of one unoriented set with the solved `labels` and `moves`.
fn format_definition(labels: &[usize], moves: &[NamedSources]) -> String {
    let mut text = format!("Set P {} 1\n", labels.len());
    text += &format_block("StartState", &[&labels.iter().join(" ")]);
    for (name, sources) in moves {
        text += &format_block(
            &format!("MoveTransformation {name}"),
            &[&sources.iter().join(" ")],
        );
    }
    text
}

/// Lists the stickers of the cube with `layer_count` layers.
fn list_stickers(layer_count: i32) -> Vec<Coordinates> {
    let is_on_surface = |coordinate: &i32| coordinate.abs() == layer_count;
    let is_sticker = |point: &Coordinates| {
        point.iter().filter(|c| is_on_surface(c)).count() == 1
            && point
                .iter()
                .all(|c| is_on_surface(c) || (c + layer_count) % 2 == 1)
    };
    let range = -layer_count..=layer_count;
    itertools::iproduct!(range.clone(), range.clone(), range)
        .map(Coordinates::from)
        .filter(is_sticker)
        .collect()
}

/// Lists, for each face, the turn of the 0-based `layers` on `stickers`, named with `suffix`.
///
/// The cube has `layer_count` layers.
fn list_turns(
    layer_count: i32,
    stickers: &[Coordinates],
    layers: Range<i32>,
    suffix: &str,
) -> Vec<NamedSources> {
    let faces = [
        ("R", 0, 1),
        ("L", 0, -1),
        ("U", 1, 1),
        ("D", 1, -1),
        ("F", 2, 1),
        ("B", 2, -1),
    ];
    let create_turn = |(face, axis, sign): (&str, usize, i32)| {
        let find_source = |&sticker: &Coordinates| {
            let mut source = sticker;
            let layer = ((layer_count - sign * sticker[axis]) / 2).min(layer_count - 1);
            if layers.contains(&layer) {
                source[(axis + 1) % 3] = -sign * sticker[(axis + 2) % 3];
                source[(axis + 2) % 3] = sign * sticker[(axis + 1) % 3];
            }
            stickers.iter().position(|&other| other == source).unwrap()
        };
        (
            format!("{face}{suffix}"),
            stickers.iter().map(find_source).collect(),
        )
    };
    faces.map(create_turn).into()
}

/// Formats the 3x3x3 as 54 stickers, of which only those of the pieces at `cells` are distinct.
fn format_sticker_cube(cells: &[Coordinates]) -> String {
    let stickers = list_stickers(3);
    let select_label = |(index, sticker): (usize, &Coordinates)| {
        if cells.contains(&sticker.map(|c| c.clamp(-2, 2))) {
            index + 1
        } else {
            0
        }
    };
    let labels = stickers.iter().enumerate().map(select_label).collect_vec();
    format_definition(&labels, &list_turns(3, &stickers, 0..1, ""))
}

#[test]
fn selected_pieces_and_their_stickers_give_one_table() {
    let cross = [1, 15, 158, 1394, 9809, 46381, 97254, 34966, 102];
    let cells = [
        [0, -2, 2],
        [2, -2, 0],
        [0, -2, -2],
        [-2, -2, 0],
        [2, 0, 2],
        [2, -2, 2],
    ];
    for thread_count in [1, 3] {
        let options = format!("--metric ftm --threads {thread_count}");
        assert_eq!(
            count_positions(&format!("--pieces DF,DR,DB,DL {options}")),
            cross
        );
        assert_eq!(
            count_definition("cross.tws", &format_sticker_cube(&cells[..4]), &options),
            cross
        );
    }
    let with_pair = count_positions("--metric ftm --pieces DF,DR,DB,DL,FR,DFR");
    assert_eq!(with_pair[..5], [1, 15, 172, 1950, 21535]);
    assert_eq!(with_pair.iter().sum::<u128>(), 72_990_720);
    assert_eq!(
        count_definition(
            "pair.tws",
            &format_sticker_cube(&cells),
            "--metric ftm --depth 6"
        ),
        with_pair[..7]
    );
}

#[test]
fn rotations_in_a_file_change_no_count() {
    let is_moving_centre = |sticker: &Coordinates| {
        !sticker.iter().any(|c| c.abs() == 4) && sticker.iter().any(|c| c.abs() == 2)
    };
    let stickers = list_stickers(5)
        .into_iter()
        .filter(is_moving_centre)
        .collect_vec();
    let labels = stickers
        .iter()
        .map(|sticker| usize::from(sticker[1] == 5))
        .collect_vec();
    let count_moves = |moves: &[Vec<_>]| {
        let text = format_definition(&labels, &moves.concat());
        count_definition("centres.tws", &text, "--metric ftm --depth 5")
    };
    let faces = list_turns(5, &stickers, 0..1, "");
    let wide = list_turns(5, &stickers, 0..2, "w");
    let inner = list_turns(5, &stickers, 1..2, "i");
    let rotations = list_turns(5, &stickers, 0..5, "v");
    let expected = [1, 12, 190, 3210, 47444, 635_642];
    assert_eq!(count_moves(&[faces.clone(), wide.clone()]), expected);
    assert_eq!(count_moves(&[faces.clone(), wide, rotations]), expected);
    assert_eq!(count_moves(&[faces, inner])[..4], [1, 12, 190, 3010]);
}

#[test]
fn low_memory_limit_gives_the_same_table_or_an_error() {
    let arguments = "2x2x2 --moves U,R,F --metric ftm --depth all";
    assert_eq!(count_positions(arguments), POCKET_CUBE);
    assert_eq!(
        count_positions(&format!("{arguments} --memory 64MB")),
        POCKET_CUBE
    );
    let message = run_cli(&format!("count {arguments} --memory 10kB")).expect_input_error();
    assert!(message.contains("memory"), "{message}");

    let directory = tempfile::tempdir().unwrap();
    for _ in 0..2 {
        let arguments = format!("count {arguments} --run-dir run --format csv");
        assert_eq!(
            run_cli_in(directory.path(), &arguments).expect_column("positions"),
            POCKET_CUBE
        );
    }
}

#[test]
fn every_rotation_may_be_a_goal() {
    let count_cube =
        |arguments| count_positions(&format!("2x2x2 --metric ftm --depth 3 {arguments}"));
    assert_eq!(
        count_cube("--frame fixed --goal rotations"),
        [24, 216, 1296, 7704]
    );
    assert_eq!(count_cube("--frame free"), POCKET_CUBE[..4]);
    assert_eq!(count_cube("--frame fixed"), [1, 18, 243, 2874]);

    let centres = "4x4x4 --pieces centers --metric ftm --frame fixed --depth 2";
    assert_eq!(
        count_positions(&format!("{centres} --goal rotations")),
        [24, 216, 3888]
    );
    assert_eq!(count_positions(centres), [1, 18, 459]);
}

#[test]
fn each_format_indexes_twists_by_its_own_convention() {
    let header = "Set P 3 3\nSolved\nP\n1 2 3\nEnd\n";
    let by_source = format!("{header}Move A\nP\n2 1 3\nEnd\nMove B\nP\n2 3 1\n0 1 2\nEnd\n");
    let by_destination = format!(
        "{header}MoveTransformation A\nP\n1 0 2\nEnd\nMoveTransformation B\nP\n1 2 0\n1 2 0\nEnd\n"
    );
    let json = serde_json::json!({
        "name": "triple",
        "orbits": [{"orbitName": "P", "numPieces": 3, "numOrientations": 3}],
        "defaultPattern": {"P": {"pieces": [0, 1, 2], "orientation": [0, 0, 0]}},
        "moves": {
            "A": {"P": {"permutation": [1, 0, 2], "orientationDelta": [0, 0, 0]}},
            "B": {"P": {"permutation": [1, 2, 0], "orientationDelta": [1, 2, 0]}},
        },
    });
    let files = [
        ("a.tws", by_source),
        ("b.tws", by_destination),
        ("c.json", json.to_string()),
    ];
    for (file_name, text) in files {
        assert_eq!(
            count_definition(file_name, &text, "--metric ftm"),
            [1, 3, 4, 6, 4],
            "{file_name}"
        );
    }
}

#[test]
fn labels_may_have_gaps_and_an_ignored_twist_moves_with_its_piece() {
    // The slots are URF, UFL, ULB, UBR, DFR, DLF, DBL and DRB.
    let moves = [
        ("U", "3 0 1 2 4 5 6 7", "0 0 0 0 0 0 0 0"),
        ("D", "0 1 2 3 5 6 7 4", "0 0 0 0 0 0 0 0"),
        ("R", "4 1 2 0 7 5 6 3", "2 0 0 1 1 0 0 2"),
        ("L", "0 2 6 3 4 1 5 7", "0 1 2 0 0 2 1 0"),
        ("F", "1 5 2 3 0 4 6 7", "1 2 0 0 2 1 0 0"),
        ("B", "0 1 3 7 4 5 2 6", "0 0 1 2 0 0 2 1"),
    ];
    let blocks = moves.map(|(name, sources, twists)| {
        format_block(&format!("MoveTransformation {name}"), &[sources, twists])
    });
    for labels in ["9 9 9 2 9 9 9 9", "1 1 1 2 1 1 1 1"] {
        let solved = format_block("Solved", &[labels, "0 0 0 ? 0 0 0 0"]);
        let text = format!("Set P 8 3\n{solved}{}", blocks.concat());
        assert_eq!(
            count_definition("c.tws", &text, "--metric ftm"),
            [1, 11, 100, 836, 5486, 9690, 1372]
        );
    }
}

#[test]
fn listed_generators_get_no_inverses() {
    assert_eq!(
        count_positions("--metric listed --moves U,D,R,L,F,B --depth 4"),
        [1, 6, 33, 180, 975]
    );
    let moves = [
        ("shift".into(), vec![1, 2, 3, 0]),
        ("swap".into(), vec![1, 0, 2, 3]),
    ];
    let text = format_definition(&[0, 1, 2, 3], &moves);
    assert_eq!(
        count_definition("four.tws", &text, "--metric listed"),
        [1, 2, 3, 5, 5, 5, 3]
    );
}

#[test]
fn listed_half_turn_is_one_generator() {
    assert_eq!(count_positions("--moves R2,U2"), [1, 2, 2, 2, 2, 2, 1]);
    let arguments = "--moves U,D,R,L,F2,B2 --depth 3";
    assert_eq!(
        count_positions(&format!("{arguments} --metric ftm")),
        [1, 14, 139, 1368]
    );
    assert_eq!(
        count_positions(&format!("{arguments} --metric qtm")),
        [1, 10, 77, 584]
    );
}

#[test]
fn table_may_have_over_a_thousand_rows() {
    let count_metric =
        |metric| count_positions(&format!("--moves \"R U2 D' B D'\" --metric {metric}"));
    assert_eq!(count_metric("qtm"), [&[1][..], &[2; 629], &[1]].concat());
    assert_eq!(count_metric("listed"), [1; 1260]);
    assert_eq!(count_metric("ftm"), [1, 1259]);
}

#[test]
fn state_may_be_wider_than_64_bits() {
    let labels = (0..17).collect_vec();
    let create_swap = |(index, letter)| {
        let mut sources = labels.clone();
        sources.swap(index, index + 1);
        (format!("swap_{letter}"), sources)
    };
    let text = format_definition(
        &labels,
        &('a'..='p').enumerate().map(create_swap).collect_vec(),
    );
    let expected = [1, 16, 135, 799, 3723, 14536, 49436, 150_349];
    assert_eq!(count_definition("swaps.tws", &text, "--depth 7"), expected);
}

#[test]
fn pasted_sequences_are_generators() {
    // With one generator and no inverse, the number of rows is the generator's order.
    let compute_order = |sequence: &str, puzzle: &str| {
        count_positions(&format!("{puzzle} --metric listed --moves \"{sequence}\"")).len()
    };
    assert_eq!(compute_order("R U R’ U’", ""), 6);
    assert_eq!(compute_order("[R,U][R,U]", ""), 3);
    assert_eq!(
        compute_order("(U F R)3", ""),
        compute_order("U F R U F R U F R", "")
    );
    assert_eq!(compute_order("r U", "4x4x4"), 240);
    assert_eq!(compute_order("2R U", "4x4x4"), 20);

    let message = run_cli("count --moves \"R U 2'\"").expect_input_error();
    let (source_line, caret_line) = message
        .lines()
        .tuple_windows()
        .find(|(_, next)| next.contains('^'))
        .unwrap();
    assert!(
        source_line[caret_line.find('^').unwrap()..].starts_with("2'"),
        "{message}"
    );
}
