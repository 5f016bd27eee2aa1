//! The GAP reader: evaluation, skipped statements, selection of the group, and inferred pieces.

use cubecensus_puzzle::{Error, Permutation, Puzzle, Space};
use itertools::{Itertools, iproduct};
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::support::{
    assert_levels, build_cube_space, count_levels, format_size, parse_options, seeded_config,
};

/// The table of the symmetric group of degree 4 under a cycle, a swap and their inverses.
const SHIFT_AND_SWAP_LEVELS: [usize; 7] = [1, 3, 5, 6, 5, 3, 1];
const SHIFT_AND_SWAP: &str = "a := (1,2,3,4);\nb := (1,2);\n";

#[track_caller]
fn parse_script(text: &str) -> Puzzle {
    Puzzle::parse("a.g", text).unwrap_or_else(|error| panic!("{text}: {error}"))
}

#[track_caller]
fn build_space(text: &str, options: &str) -> Space {
    parse_script(text).space(&parse_options(options)).unwrap()
}

#[track_caller]
fn assert_error(text: &str, expected_line: Option<usize>, expected_cause: &str) {
    let Err(Error::File { line, cause, .. }) = Puzzle::parse("a.g", text) else {
        panic!("expected {expected_cause:?} for {text}");
    };
    assert!(cause.contains(expected_cause), "{text}: {cause}");
    assert_eq!(line, expected_line, "{text}: {cause}");
}

fn format_cycles(permutation: &Permutation) -> String {
    let format_cycle =
        |cycle: &Vec<usize>| format!("({})", cycle.iter().map(|point| point + 1).join(","));
    format!(
        "(){}",
        permutation.cycles().iter().map(format_cycle).join("")
    )
}

#[test]
fn products_and_powers_apply_left_to_right() {
    let text = "x := (1,2,3);; y := PermList([1,2,4,5,3]);\n\
        a := x*y; b := (x*y)^-2; c := x^y; d := x/y; e := Comm(x, y); Size(Group(x, y));\n\
        G := Group([x, y, a, b, c, (1,2,4), d, e]);";
    let puzzle = parse_script(text);
    for (name, sequence) in [
        ("a", "x y"),
        ("b", "(x y)2'"),
        ("c", "y' x y"),
        ("c", "g6"),
        ("d", "x y'"),
        ("e", "x' y' x y"),
    ] {
        assert_eq!(puzzle.position(name), puzzle.position(sequence), "{name}");
    }
    assert_eq!(format_size(&build_space(text, "")), "60");
}

#[test]
fn ranges_have_steps() {
    let count_positions = |range: &str| {
        let text = format!("a := (1,2,3,4,5,6,7,8); b := (1,2); ip := [{range}];");
        format_size(&build_space(&text, ""))
    };
    assert_eq!(count_positions("[1,3..7]"), "1680");
    assert_eq!(count_positions("[7,5..1]"), "1680");
    assert_eq!(count_positions("[1,4..7]"), "6720");
    assert_eq!(count_positions("[2..3] + 4"), "20160");
    assert_eq!(count_positions("[5..1]"), "40320");
}

#[test]
fn version_1_reading_ignores_range_steps() {
    let text = "a := (1,2,3,4,5,6,7,8); b := (1,2); ip := [[1,3..7]];";
    let puzzle = Puzzle::parse_as_version_1("a.g", text).unwrap();
    assert_eq!(
        format_size(&puzzle.space(&parse_options("")).unwrap()),
        "56"
    );
}

#[test]
fn only_exported_rotation_names_are_rotations() {
    let script = "M_U := (1,2); M_R := (2,3); M_D := (3,4); M_L := (1,4); M_y := (1,2,3,4);";
    for prefix in ["M_", "M_M_"] {
        let space = build_space(&script.replace("M_", prefix), "");
        assert_eq!(count_levels(&space, 9), [1, 4, 10, 8, 1]);
    }
    let space = build_space(&script.replace("M_", ""), "");
    assert_eq!(count_levels(&space, 9), [1, 6, 11, 6]);
}

#[test]
fn irrelevant_statements_are_skipped() {
    for statements in [
        "G := Group(a,b);\nGrowthFunctionOfGroup(G);",
        "LoadPackage(\"example\");\nG := Group(a,b);\nl := Orbits(G);\nn := Size(G);\nquit;\n$",
        "G := Group(a,b); S := Stabilizer(G, 1); T := SymmetricGroup(5); Read(\"more.g\");",
        "G := Group(a,b); squares := List(GeneratorsOfGroup(G), x -> x^2); b := FreeGroup(2);",
        "G := Group(a,b); for g in G do H := Group(g); Print(Size(H), \"\\n\"); od;",
        "G := Group(a,b); f := EpimorphismFromFreeGroup(G : names := [\"a\", \"b\"]);",
        "Print(\"c := (1,3); \\\"#\", 'x', '\\'', 1.5, \"\"\"\n\"\"\"); n := Order(a); o := Orbit(a);",
        "gens := [a, b]; Display(gens); n := Length(gens); ForAll(gens, g -> SignPerm(g) = 1);",
        "G := Group(a,b); n := 0; while true do n := n + 1; od;",
        "G := Group(a,b); f := x -> f(x); f(1);",
        "Print(\\in(1, [1]), \\^(2, 3), ''');",
        "Unused := function() a := (); end;\n?Group",
    ] {
        let space = build_space(&format!("{SHIFT_AND_SWAP}{statements}"), "");
        assert_eq!(
            count_levels(&space, 9),
            SHIFT_AND_SWAP_LEVELS,
            "{statements}"
        );
    }
}

#[test]
fn computed_generators_are_evaluated() {
    for text in [
        "GrowthFunctionOfGroup(Group((1,2,3,4), (1,2)));",
        "G := SymmetricGroup(4);",
        "G := GroupWithGenerators([Inverse((1,4,3,2)), (1,2,3)/(2,3)^(1,2)]);",
        "S := SymmetricGroup(9); G := Subgroup(S, [(1,2,3,4), (1,2)]);",
        "n := 4; gens := [];\nAdd(gens, PermList(Concatenation([2..n], [1]))); gens[2] := (1,n-2);",
        "gens := [()]; for i in [3,2..1] do gens[1] := gens[1] * (i,i+1); od; Add(gens, (1,2));",
        "Shift := n -> CycleFromList([1..n]); moves := rec(L := Shift(4)); moves.X := (1,2);\n\
         G := Group(moves.L, moves.X);",
        "a := (1,2,3,0\\\n4); sw\\\nap := (1,\\\n2);",
        "a := (1,2,3,4)\nb := (1,2)",
        " GAP 4.12\ngap> a := (1,2,\n> 3,4);\n(1,2,3,4)\ngap> G := Group(a, (1,2));\n\
         Group([ (1,2,3,4), (1,2) ])\ngap> Size(H);\nError, 'H' must have a value\nbrk> quit;\n\
         gap> Size(G);\n24",
    ] {
        let space = build_space(text, "");
        assert_eq!(count_levels(&space, 9), SHIFT_AND_SWAP_LEVELS, "{text}");
    }
}

#[test]
fn skipped_statement_that_may_change_generators_is_reported() {
    for (statement, expected_cause) in [
        ("b := Random(Group(a));", "\"Random\" is not evaluated"),
        ("Remove(gens);", "\"Remove\" is not evaluated"),
        ("alias := gens; Sort(alias);", "\"Sort\" is not evaluated"),
        ("Add(Random([gens]), a^2);", "\"Random\" is not evaluated"),
        (
            "if Size(Group(a)) = 4 then b := a; fi;",
            "condition cannot be evaluated",
        ),
        (
            "for g in Group(a) do Add(gens, g); od;",
            "range of this loop",
        ),
        ("while true do b := b * a; od;", "limit on evaluation work"),
        (
            "Perform([1], function(i) b := a; end);",
            "\"Perform\" is not evaluated",
        ),
        (
            "f := function() if IsFoo(a) then return; fi; b := a; end; f();",
            "condition",
        ),
        (
            "for i in [1..2] do if IsFoo(a) then break; fi; b := a; od;",
            "condition",
        ),
        ("gens{[1]} := [a^2];", "sublist"),
        ("Unbind(gens[2]);", "Unbind"),
        ("Read(\"more.g\");", "may assign any variable"),
    ] {
        let text = format!(
            "{SHIFT_AND_SWAP}gens := [a, b];\n{statement}\nG := Group(Concatenation(gens, [b]));"
        );
        assert_error(&text, Some(4), expected_cause);
    }
    for (statements, expected_cause) in [
        ("c := Random(Group(a));", "\"Random\" is not evaluated"),
        (
            "G := Group(a, b); G := Stabilizer(G, 1);",
            "\"Stabilizer\" is not evaluated",
        ),
        (
            "G := Group(a, b); H := Group(Random(G));",
            "end the file with \"Gen := G;\"",
        ),
        ("if IsFoo(a) then G := Group(a); fi;", "condition"),
        ("ip := Orbits(Group(b));", "the colours depend on this line"),
    ] {
        assert_error(
            &format!("{SHIFT_AND_SWAP}{statements}"),
            Some(3),
            expected_cause,
        );
    }
}

#[test]
fn last_group_is_counted_and_named() {
    let text = format!("{SHIFT_AND_SWAP}whole := Group(a,b);\nsubgroup := Group(a^2,b);");
    let puzzle = parse_script(&text);
    assert_eq!(puzzle.name(), "a (group subgroup)");
    assert!(puzzle.notes()[0].contains("also defines whole"));
    assert_eq!(count_levels(&build_space(&text, ""), 9), [1, 2, 2, 2, 1]);
    for selection in ["Gen := whole;", "GrowthFunctionOfGroup(whole);"] {
        let space = build_space(&format!("{text}\n{selection}"), "");
        assert_eq!(count_levels(&space, 9), SHIFT_AND_SWAP_LEVELS);
    }
}

const SAMPLE: &str =
    "A := (1,4)(2,5)(3,6);\nB := (4,2,8)(5,3,9)(6,1,7);\nGen := [A, B];\nip := [[1], [4], [7]];\n";

#[test]
fn errors_name_line_and_cause() {
    for (valid, invalid, line, cause) in [
        ("(3,6);", "(3,4);", 1, "sticker 4 occurs twice"),
        ("(3,6);", "(0,6);", 1, "from 1 to"),
        ("(3,6);", "(3,6)^2^2;", 1, "not associative"),
        ("[A, B]", "[A, Q]", 3, "\"Q\" has not been assigned"),
        ("[A, B]", "[A, 2]", 3, "expected a permutation"),
        ("[7]];", "[1]];", 4, "in ip twice"),
        ("[7]];", "[7,9..12]];", 4, "steps of 2 does not end at 12"),
        ("[7]];", "[7,8,9..12]];", 4, "found \"..\""),
        ("[7]];", "[7]", 4, "end of the file"),
    ] {
        assert_error(&SAMPLE.replace(valid, invalid), Some(line), cause);
    }
    assert_error("a := ();", None, "moves any sticker");
    assert_error("n := 4;", None, "no generators");
}

#[test]
fn limits_bound_recursion_and_work() {
    assert_error(&"[".repeat(1 << 20), Some(1), "64 deep");
    assert_error(&"if true then ".repeat(1 << 10), Some(1), "64 deep");
    assert_error(&"-".repeat(1 << 10), Some(1), "64 deep");
    let text = format!(
        "{}Gen := [CycleFromList(a)];",
        "a := [1..65536];".repeat(999)
    );
    assert_error(&text, Some(1), "limit on evaluation work");
    let long_product = format!("a := (1,2,3){};", "*(1,2,3)".repeat(99_999));
    assert_eq!(format_size(&build_space(&long_product, "")), "3");
    let deep_list = "l := []; for i in [1..100000] do l := [l]; od; Sort(l); a := (1,2);";
    assert_eq!(
        format_size(&build_space(&format!("{deep_list} Group(a);"), "")),
        "2"
    );
}

#[test]
fn facelet_permutations_of_a_cube_are_divided_into_pieces() {
    let puzzle = Puzzle::cube(4).unwrap();
    let cube = puzzle.geometry().unwrap();
    let format_move = |name| {
        format_cycles(
            &cube
                .facelet_permutation(&puzzle.position(name).unwrap())
                .unwrap(),
        )
    };
    let moves = "U R F D L B 2U 2R 2F 2D 2L 2B"
        .split(' ')
        .map(format_move)
        .join(",");
    let faces = (0..6)
        .map(|face| format!("[{}..{}]", 16 * face + 1, 16 * face + 16))
        .join(",");
    let space = build_space(&format!("ip := [{faces}]; Group({moves});"), "metric=ftm");
    let orbits = space.shape().orbits().iter();
    let dimensions = orbits.map(|orbit| (orbit.pieces, orbit.orientations));
    assert_eq!(dimensions.collect_vec(), [(8, 3), (24, 1), (24, 1)]);
    assert_levels(&space, &[1, 36, 1026]);
    assert_eq!(
        space.size(),
        build_cube_space(4, "metric=stm; frame=fixed").size()
    );
}

#[test]
fn listed_sticker_represents_its_piece() {
    let moves = "a := (1,3)(2,4); b := (3,5)(4,6); c := (1,2);";
    let count_positions =
        |classes| format_size(&build_space(&format!("{moves} ip := {classes};"), ""));
    assert_eq!(
        ["[]", "[[1,3]]", "[[1,3,5]]", "[[1,2]]", "[[1..4]]"].map(count_positions),
        ["48", "24", "8", "24", "6"]
    );
}

/// Generates [`SAMPLE`] with a few substrings replaced by GAP tokens.
fn generate_corrupt_script() -> impl Strategy<Value = String> {
    let tokens = "0|-1|99999999999999999999|#|\n|\\|\\\n|(|)|[|]|{|}|\"|'|,|;|:=|..|...|^|*|/|.|é|->|\
        Group(|PermList(|Add(|List(|Gen|ip|A|gap> | for i in Gen do | od;| if A then | fi;|\
        function(| end|rec(|return |Read(";
    let edit = (
        any::<Index>(),
        0..4usize,
        select(tokens.split('|').collect_vec()),
    );
    prop::collection::vec(edit, 1..4).prop_map(|edits| {
        let mut characters = SAMPLE.chars().collect_vec();
        for (index, length, token) in edits {
            let start = index.index(characters.len());
            characters.splice(start..characters.len().min(start + length), token.chars());
        }
        characters.into_iter().collect()
    })
}

/// Generates moves of a few oriented pieces, in one or two copies, and a colour for each sticker.
fn generate_coloured_stickers() -> impl Strategy<Value = (Vec<Permutation>, Vec<usize>)> {
    (1..4u32, 1..5u32, 1..3u32).prop_flat_map(|(piece_count, orientation_count, copy_count)| {
        let sources = Just((0..piece_count).collect_vec()).prop_shuffle();
        let twists = prop::collection::vec(0..orientation_count, piece_count as usize);
        let permutation = (sources, twists).prop_map(move |(sources, twists)| {
            let pieces = sources.into_iter().zip(twists);
            let stickers = iproduct!(0..copy_count, pieces, 0..orientation_count);
            let get_source = |(copy, (source, twist), offset)| {
                (copy * piece_count + source) * orientation_count
                    + (offset + twist) % orientation_count
            };
            Permutation::from_sources(stickers.map(get_source).collect()).unwrap()
        });
        let sticker_count = (piece_count * orientation_count * copy_count) as usize;
        (
            prop::collection::vec(permutation, 1..4),
            prop::collection::vec(0..3usize, sticker_count),
        )
    })
}

/// Returns the level sizes of a breadth-first search from `colours` under `moves`.
fn count_colouring_levels(colours: Vec<usize>, moves: &[Permutation]) -> Vec<usize> {
    let mut seen = vec![colours.clone()];
    let mut level = vec![colours];
    let mut level_sizes = Vec::new();
    while !level.is_empty() {
        level_sizes.push(level.len());
        let apply_move = |(colours, permutation): (&Vec<usize>, &Permutation)| {
            let sources = permutation.sources().iter();
            sources
                .map(|&source| colours[source as usize])
                .collect_vec()
        };
        let successors = iproduct!(&level, moves).map(apply_move).unique();
        level = successors.filter(|next| !seen.contains(next)).collect();
        seen.extend(level.clone());
    }
    level_sizes
}

proptest! {
    #![proptest_config(seeded_config(4000))]

    #[test]
    fn corrupt_script_is_read_or_rejected_with_a_line(text in generate_corrupt_script()) {
        match Puzzle::parse("a.g", &text) {
            Ok(puzzle) => prop_assert!(puzzle.shape().sticker_count() > 0),
            Err(Error::File { line, cause, .. }) => {
                let lines = 1..=text.split('\n').count();
                prop_assert!(line.is_none_or(|line| lines.contains(&line)), "{line:?}: {cause}");
            }
            Err(other) => prop_assert!(false, "{other}"),
        }
    }
}

proptest! {
    #![proptest_config(seeded_config(400))]

    #[test]
    fn inferring_pieces_changes_no_count((moves, colours) in generate_coloured_stickers()) {
        let format_class = |colour| {
            let stickers = colours.iter().positions(|&other| other == colour);
            format!("[{}]", stickers.map(|sticker| sticker + 1).join(","))
        };
        let generators = moves.iter().map(format_cycles).join(",");
        let text = format!("Gen := [{generators}]; ip := [{}];", (0..3).map(format_class).join(","));
        let options = parse_options("metric=listed");
        let space = Puzzle::parse("a.g", &text).and_then(|puzzle| puzzle.space(&options));
        // A puzzle in which no move changes a colour is rejected.
        let actual = space.map_or(vec![1], |space| count_levels(&space, 999));
        prop_assert_eq!(actual, count_colouring_levels(colours, &moves), "{}", text);
    }
}
