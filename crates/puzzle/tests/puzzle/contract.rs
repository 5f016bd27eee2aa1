//! Property tests of the invariants of a space. An engine would miscount silently if one failed.

use std::collections::{HashMap, HashSet};

use cubecensus_puzzle::{Error, Permutation, Position, Puzzle, Space, SpaceError, Symmetry};
use itertools::Itertools;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use crate::support::{
    build_cube_space, count_levels, format_size, parse_options, search_levels, seeded_config,
    try_cube_space,
};

/// Asserts the documented invariants of the accessors of `space`.
pub fn assert_contract(space: &Space) {
    let shape = space.shape();
    let goals = space.goals();
    let costs: HashMap<_, _> = space
        .generators()
        .iter()
        .map(|generator| (generator.permutation.clone(), generator.cost))
        .collect();
    assert_eq!(
        costs.len(),
        space.generators().len(),
        "generators are distinct"
    );
    assert!(
        costs.keys().all(
            |permutation| !permutation.is_identity() && shape.placements(permutation).is_some()
        )
    );
    assert!(goals.iter().all_unique());
    for (goal, sticker) in goals.iter().cartesian_product(0..shape.sticker_count()) {
        let colour = goal.colours()[sticker];
        assert!(
            space
                .colour_range(shape.orbit_of(shape.locate_sticker(sticker).0))
                .contains(&colour)
        );
        assert_eq!(
            space.next_colour(colour),
            goal.colours()[shape.rotate_sticker(sticker, 1)]
        );
    }

    let symmetries = space.symmetries();
    let group: HashSet<_> = symmetries.iter().collect();
    assert!(
        symmetries[0].sticker_permutation.is_identity() && symmetries[0].colour_map.is_sorted()
    );
    assert_eq!(group.len(), symmetries.len());
    for symmetry in symmetries.iter().step_by(symmetries.len() / 50 + 1) {
        assert!(
            symmetries
                .iter()
                .rev()
                .take(50)
                .all(|other| group.contains(&other.then(symmetry)))
        );
        assert!(
            goals
                .iter()
                .all(|goal| goals.contains(&symmetry.map_position(goal)))
        );
        assert!(costs.iter().all(|(permutation, cost)| {
            costs.get(&permutation.conjugate(&symmetry.sticker_permutation)) == Some(cost)
        }));
    }
    for rotation in space.rotation_group() {
        assert!(group.contains(&Symmetry {
            sticker_permutation: rotation.clone(),
            colour_map: symmetries[0].colour_map.clone()
        }));
    }
    if space.has_inversion() {
        assert_eq!(
            goals,
            [Position::from_colours(
                (0..shape.sticker_count() as u32).collect()
            )]
        );
        assert!(
            costs
                .iter()
                .all(|(permutation, cost)| costs.get(&permutation.inverse()) == Some(cost))
        );
    }
}

/// Generates a cube size from 2 to 4, and options that usually give a space small enough to finish.
fn generate_options() -> impl Strategy<Value = (usize, String)> {
    let moves = vec![
        "U",
        "R2",
        "U2=2",
        "D",
        "F2",
        "L2",
        "R L'",
        "U D'",
        "F B'",
        "R U R' U'",
        "x",
        "y2",
        "Rw2",
        "F=3",
    ];
    let pieces = vec![
        "DFR",
        "UFL:place",
        "URF=ULB",
        "UBR=DBL:place",
        "UF",
        "UR=DR",
        "FR:place",
        "UB:orient",
        "U",
        "F=B",
    ];
    let move_option =
        subsequence(moves, 1..=3).prop_map(|moves| format!("moves={}", moves.join(",")));
    let goals = vec!["goal=solved", "goal=R U", "goal=F2", "goal=rotations"];
    let components = (
        2..=4usize,
        prop_oneof![move_option, Just(String::new())],
        subsequence(pieces, 1..=3),
        select(vec!["qtm", "listed", "ftm"]),
        select(vec!["frame=fixed", "frame=fixed", "frame=free"]),
        select(vec!["plain", "labelled", "oriented"]),
        subsequence(goals, 0..=2),
    );
    components.prop_map(
        |(layer_count, moves, mut pieces, metric, frame, centers, goals)| {
            let is_corner = |piece: &str| piece.split([':', '=']).next().unwrap().len() == 3;
            pieces.retain(|piece| layer_count > 2 || is_corner(piece));
            let pieces = pieces.join(",");
            let goals = goals.join(";");
            let text =
                format!("{moves}; pieces={pieces}; metric={metric}; {frame}; centers={centers}");
            (layer_count, format!("{text}; {goals}"))
        },
    )
}

/// Asserts that a search of `space`, if it is small, agrees with its size, symmetries and chain.
fn assert_search_agrees(space: &Space) {
    let size_with_rotations = space.size().unwrap() * space.rotation_group().len();
    if size_with_rotations > 4000u32.into() {
        return;
    }
    let levels = search_levels(space, u32::MAX / 2);
    assert_eq!(
        size_with_rotations,
        levels.iter().map(HashSet::len).sum::<usize>().into()
    );
    for level in &levels {
        for position in level.iter().sorted().take(3) {
            for symmetry in space.symmetries() {
                assert!(level.contains(&symmetry.map_position(position)));
            }
            for rotation in &space.rotation_group()[1..] {
                assert_ne!(position.apply_permutation(rotation), *position);
            }
            let element = space.find_group_element(position).unwrap();
            assert!(space.stabiliser_chain().unwrap().contains(&element));
            let mut goals = space.goals().iter();
            assert!(goals.any(|goal| goal.apply_permutation(&element) == *position));
        }
    }
}

/// Returns the first four level sizes of `puzzle` under `moves`, on facelets, modulo rotation.
fn count_facelet_levels(puzzle: &Puzzle, moves: &[&str]) -> Vec<usize> {
    let cube = puzzle.geometry().unwrap();
    let convert_to_facelets =
        |permutation: &Permutation| cube.facelet_permutation(permutation).unwrap();
    let parse_move = |text| convert_to_facelets(&puzzle.position(text).unwrap());
    let permutations = moves.iter().copied().map(parse_move).collect_vec();
    let rotations = cube
        .rotations()
        .iter()
        .map(convert_to_facelets)
        .collect_vec();
    let canonicalise = |position: &Position| {
        rotations
            .iter()
            .map(|rotation| position.apply_permutation(rotation))
            .min()
    };
    let solved = (0..6).flat_map(|face| vec![face; cube.layer_count().pow(2)]);
    let mut level = vec![Position::from_colours(solved.collect())];
    let mut seen = HashSet::new();
    let mut level_sizes = Vec::new();
    for _ in 0..=3 {
        level_sizes.push(
            level
                .iter()
                .filter(|position| seen.insert(canonicalise(position)))
                .count(),
        );
        let pairs = level.iter().cartesian_product(&permutations);
        let successors =
            pairs.map(|(position, permutation)| position.apply_permutation(permutation));
        level = successors.unique().collect();
    }
    level_sizes.retain(|&count| count > 0);
    level_sizes
}

proptest! {
    #![proptest_config(seeded_config(250))]

    #[test]
    fn random_spaces_satisfy_invariants((layer_count, text) in generate_options()) {
        let Ok(space) = try_cube_space(layer_count, &text) else { return Ok(()) };
        assert_contract(&space);
        let orbits = 0..space.shape().orbits().len();
        for restriction in orbits.filter_map(|orbit| space.restrict_to_orbit(orbit)).take(2) {
            assert_contract(&restriction);
        }
        assert_search_agrees(&space);
    }

    #[test]
    fn free_frame_counts_rotated_copies_once(
        layer_count in 2..=4usize,
        moves in subsequence(vec!["U", "D", "R", "L", "F2", "B2", "Rw", "Uw2", "y"], 1..=4),
    ) {
        let puzzle = Puzzle::cube(layer_count).unwrap();
        let text = format!("metric=listed; frame=free; moves={}", moves.join(","));
        let Ok(space) = puzzle.space(&parse_options(&text)) else { return Ok(()) };
        prop_assert_eq!(count_levels(&space, 3), count_facelet_levels(&puzzle, &moves));
    }
}

#[test]
fn goal_names_select_their_goals() {
    let puzzle = Puzzle::cube(3).unwrap();
    let space = build_cube_space(3, "pieces=corners; goal=R U; goal=rotations; goal=x");
    assert_eq!(space.goals().len(), 25);
    assert_eq!(
        [0, 1].map(|index| space.goal_name(index)),
        ["R U", "solved"]
    );
    for (index, goal) in space.goals().iter().enumerate().skip(2) {
        let permutation = puzzle.position(space.goal_name(index)).unwrap();
        assert_eq!(space.goal_permutation(index), &permutation);
        assert_eq!(space.position(&permutation).as_ref(), Some(goal));
    }
}

#[test]
fn equal_generators_are_merged_at_the_lower_cost() {
    let format_costs = |text| {
        build_cube_space(3, text)
            .generators()
            .iter()
            .map(|generator| format!("{}={}", generator.name, generator.cost))
            .join(" ")
    };
    assert_eq!(format_costs("moves=R2,R2',U U'"), "R2=1");
    assert_eq!(
        format_costs("moves=U=3,U D=2,D; pieces=UF"),
        "(U D)=2 (U D)'=2"
    );
    assert_eq!(
        build_cube_space(3, "metric=stm; pieces=corners; frame=fixed")
            .generators()
            .len(),
        27
    );
}

#[test]
fn costs_limit_the_symmetries_and_may_skip_depths() {
    assert_eq!(
        build_cube_space(3, "moves=U,D,R,L,F=2,B=2")
            .symmetries()
            .len(),
        16
    );
    assert_eq!(
        count_levels(&build_cube_space(3, "moves=R2=2,U2=3"), 5),
        [1, 0, 1, 1, 0, 2]
    );
}

#[test]
fn inversion_needs_distinct_pieces_one_goal_and_inverses_at_equal_cost() {
    for text in [
        "",
        "pieces=corners:place",
        "goal=R U",
        "metric=listed; moves=R2,U2",
        "moves=U,R=2",
    ] {
        assert!(build_cube_space(3, text).has_inversion(), "{text}");
    }
    for text in [
        "pieces=DF,DR",
        "pieces=corners:orient",
        "pieces=corners,URF:place",
        "goal=solved; goal=R",
        "metric=listed",
        "metric=listed; moves=U,U'=2",
        "pieces=edges; frame=free",
    ] {
        assert!(!build_cube_space(3, text).has_inversion(), "{text}");
    }
}

#[test]
fn each_goal_orbit_is_counted_once() {
    assert_eq!(
        format_size(&build_cube_space(3, "moves=U,R; goal=solved; goal=R U")),
        "73483200"
    );
    assert_eq!(
        format_size(&build_cube_space(
            3,
            "moves=U,R; goal=solved; goal=F; goal=F U"
        )),
        "146966400"
    );
    assert_eq!(build_cube_space(3, "goal=R; goal=R5").goals().len(), 1);
}

#[test]
fn free_frame_is_rejected_unless_rotations_act_freely_on_the_graph() {
    for (layer_count, text, expected) in [
        (4, "pieces=centers", SpaceError::SymmetricUnderRotation),
        (
            3,
            "pieces=edges:orient; frame=free",
            SpaceError::SymmetricUnderRotation,
        ),
        (2, "moves=U,D,R", SpaceError::MovesNotRotationInvariant),
    ] {
        assert_eq!(
            try_cube_space(layer_count, text).err(),
            Some(Error::Space(expected))
        );
    }
}

#[test]
fn membership_distinguishes_positions_outside_a_space() {
    let puzzle = Puzzle::cube(3).unwrap();
    let is_reachable = |text, sequence| {
        let space = build_cube_space(3, text);
        space
            .position(&puzzle.position(sequence).unwrap())
            .is_some_and(|position| space.reaches(&position).unwrap())
    };
    assert!(is_reachable("moves=U,R", "R U R' U2"));
    assert!(is_reachable(
        "moves=U,R; pieces=UF",
        "F U L D L' D' U' F' U"
    ));
    assert!(!is_reachable("moves=U,R", "F"));
    assert!(
        !is_reachable("moves=U,R", "F R U R' U' F'"),
        "it flips edges"
    );
    assert!(
        !is_reachable("moves=U,R", "R' F R' B2 R F' R' B2 R2"),
        "it cycles three corners"
    );
    assert!(!is_reachable("", "M"));
}

#[test]
fn one_orbit_alone_is_the_space_of_those_pieces() {
    assert_eq!(
        build_cube_space(3, "")
            .restrict_to_orbit(1)
            .unwrap()
            .fingerprint(),
        build_cube_space(3, "pieces=edges").fingerprint()
    );
    assert_eq!(
        format_size(&build_cube_space(4, "").restrict_to_orbit(0).unwrap()),
        "88179840"
    );
}

#[test]
fn fingerprint_depends_on_the_space_and_not_on_notation() {
    let compute_fingerprint = |text| build_cube_space(3, text).fingerprint();
    assert_eq!(
        compute_fingerprint(""),
        compute_fingerprint("moves=<U, D, R, L, F, B>; pieces=corners,edges")
    );
    assert_eq!(
        compute_fingerprint("moves=U,R"),
        compute_fingerprint("moves=U5,(R)")
    );
    let different = [
        "",
        "metric=ftm",
        "moves=U,R",
        "moves=U,R=2",
        "pieces=edges",
        "pieces=edges; frame=free",
    ];
    assert!(different.map(compute_fingerprint).iter().all_unique());
}
