//! Puzzles built from a `Definition`: their validation, their sizes and their symmetries.

use cubecensus_puzzle::{
    Definition, DefinitionError, Error, MAX_SYMMETRIES, Metric, MoveEffect, MoveError, MoveRole,
    NamedMove, Orbit, Piece, Placement, Puzzle, SlotConstraint, Space, SpaceError,
};
use itertools::Itertools;

use crate::contract::assert_contract;
use crate::support::{assert_levels, count_levels, format_size, parse_options};

/// Returns a definition of `orbits` and `moves` in which all pieces are distinct.
fn define_puzzle(orbits: Vec<Orbit>, moves: Vec<NamedMove>) -> Definition {
    let list_pieces = |orbit: &Orbit| {
        let orientations = orbit.orientations;
        (0..orbit.pieces as u32).map(move |label| Piece {
            label,
            twist: 0,
            orientations,
        })
    };
    Definition {
        solved: orbits.iter().flat_map(list_pieces).collect(),
        orbits,
        moves,
        ..Definition::default()
    }
}

/// Returns the generator called `name` with `placements`.
fn create_generator(name: &str, placements: impl IntoIterator<Item = Placement>) -> NamedMove {
    NamedMove {
        name: name.into(),
        role: MoveRole::Generator,
        effect: MoveEffect::Placements(placements.into_iter().collect()),
    }
}

/// Returns a definition of one unoriented orbit whose moves `M0`, `M1`... have these `sources`.
fn define_items(sources: impl IntoIterator<Item = Vec<usize>>) -> Definition {
    let sources = sources.into_iter().collect_vec();
    let orbit = Orbit {
        name: "P".into(),
        pieces: sources[0].len(),
        orientations: 1,
    };
    let create_move = |(index, sources): (usize, Vec<usize>)| {
        let placements = sources.into_iter().map(|from| Placement { from, twist: 0 });
        create_generator(&format!("M{index}"), placements)
    };
    define_puzzle(
        vec![orbit],
        sources.into_iter().enumerate().map(create_move).collect(),
    )
}

/// Returns the sources of the transposition of `a` and `b` among `item_count` items.
fn create_transposition(item_count: usize, a: usize, b: usize) -> Vec<usize> {
    let mut sources = (0..item_count).collect_vec();
    sources.swap(a, b);
    sources
}

/// Returns a definition of `item_count` items with a cyclic shift and one transposition.
fn define_shift_and_swap(item_count: usize) -> Definition {
    define_items([
        (1..item_count).chain([0]).collect(),
        create_transposition(item_count, 0, 1),
    ])
}

/// Returns the cube with `layer_count` layers and `moves` as a definition, without its geometry.
fn define_cube(layer_count: usize, moves: &str) -> Definition {
    let cube = Puzzle::cube(layer_count).unwrap();
    let create_move = |name| {
        let placements = cube.shape().placements(&cube.position(name).unwrap());
        create_generator(name, placements.unwrap())
    };
    define_puzzle(
        cube.shape().orbits().to_vec(),
        moves.split(' ').map(create_move).collect(),
    )
}

/// Builds the space of `options` on `definition`, or returns the error.
fn try_space(definition: Definition, options: &str) -> Result<Space, Error> {
    Puzzle::new(definition)?.space(&parse_options(options))
}

/// Builds the space of `options` on `definition`, and checks its contract.
fn build_space(definition: Definition, options: &str) -> Space {
    let space = try_space(definition, options).unwrap();
    assert_contract(&space);
    space
}

#[test]
fn symmetries_include_reflections_and_act_faithfully() {
    let faces = "U D R L F B";
    let phase_1 = "pieces=corners:orient,edges:orient,edges.9=edges.10=edges.11=edges.12";
    let cases = [
        (3, faces, "pieces=corners,edges", 48),
        (3, faces, "", 48),
        (3, faces, "metric=ftm; pieces=corners,edges", 48),
        (3, faces, "metric=listed; pieces=corners,edges", 24),
        (3, faces, phase_1, 16),
        (3, "U R", "pieces=corners,edges", 4),
        (3, "U R F", "moves=U,R,F=2; pieces=corners,edges", 2),
        (2, faces, "", 48),
        (5, "U D R L F B Uw Dw Rw Lw Fw Bw", "metric=ftm", 48),
    ];
    for (layer_count, moves, options, expected) in cases {
        let space = build_space(define_cube(layer_count, moves), options);
        assert_eq!(space.symmetries().len(), expected, "{moves}, {options}");
    }
}

#[test]
fn symmetric_groups_have_their_sizes_and_symmetries() {
    let format_factorial = |n: u128| (1..=n).product::<u128>().to_string();
    let reversals = (2..=14).map(|k| (0..k).rev().chain(k..14).collect());
    let pancakes = build_space(define_items(reversals), "");
    assert_eq!(format_size(&pancakes), format_factorial(14));
    assert_eq!(pancakes.symmetries().len(), 1);

    let adjacent = build_space(
        define_items((1..17).map(|k| create_transposition(17, k - 1, k))),
        "",
    );
    assert_eq!(format_size(&adjacent), format_factorial(17));
    assert_eq!(adjacent.symmetries().len(), 2);
    assert_levels(&adjacent, &[1, 16, 135, 799]);

    // All 10! relabellings are symmetries, of which a subgroup is used.
    let transpositions = (0..10).flat_map(|a| (0..a).map(move |b| create_transposition(10, a, b)));
    let complete = build_space(define_items(transpositions), "");
    assert_eq!(format_size(&complete), format_factorial(10));
    assert!((100..=MAX_SYMMETRIES).contains(&complete.symmetries().len()));
}

#[test]
fn symmetries_distinguish_the_powers_of_a_move_of_order_five() {
    // The rows and columns of a 5x5 torus, each shifted cyclically.
    let create_shift = |axis: usize, line: usize| {
        let find_source = |cell: usize| {
            let mut coordinates = [cell / 5, cell % 5];
            coordinates[axis] =
                (coordinates[axis] + usize::from(coordinates[1 - axis] == line)) % 5;
            coordinates[0] * 5 + coordinates[1]
        };
        (0..25).map(find_source).collect()
    };
    let torus = define_items((0..10).map(|index| create_shift(index / 5, index % 5)));
    assert_eq!(
        build_space(torus.clone(), "metric=qtm").symmetries().len(),
        200
    );
    // With all powers, rows and columns can each be renumbered by any affine map.
    assert_eq!(build_space(torus, "metric=ftm").symmetries().len(), 800);
}

#[test]
fn listed_generators_get_no_inverses() {
    let directed = build_space(define_shift_and_swap(4), "metric=listed");
    assert_eq!(count_levels(&directed, 99), [1, 2, 3, 5, 5, 5, 3]);
    assert!(!directed.has_inversion());
    let inverted = directed.invert_generators();
    assert_ne!(inverted.fingerprint(), directed.fingerprint());
    assert_eq!(
        inverted.invert_generators().fingerprint(),
        directed.fingerprint()
    );
}

#[test]
fn ignored_orientation_moves_with_its_piece() {
    let mut definition = define_cube(2, "U D R L F B");
    definition
        .solved
        .iter_mut()
        .for_each(|piece| piece.label = 9);
    definition.solved[3].label = 2;
    definition.solved[3].orientations = 1;
    let space = build_space(definition, "metric=ftm");
    assert_eq!(
        count_levels(&space, 99),
        [1, 11, 100, 836, 5486, 9690, 1372]
    );
    assert_eq!(format_size(&space), "17496");
}

#[test]
fn centre_may_be_invariant_under_a_half_turn() {
    let mut definition = define_cube(3, "U D R L F B");
    definition.solved[20..]
        .iter_mut()
        .for_each(|centre| centre.orientations = 2);
    let space = build_space(definition, "pieces=centers");
    assert_eq!(count_levels(&space, 99), [1, 6, 15, 20, 15, 6, 1]);
}

#[test]
fn constraints_exclude_positions_and_symmetries() {
    let mut definition = define_items((1..4).map(|k| create_transposition(4, k - 1, k)));
    definition.constraints = vec![SlotConstraint {
        slot: 2,
        labels: vec![0],
    }];
    // The first item cannot pass the third slot, so it has two slots, and the rest have 3! orders.
    let space = build_space(definition.clone(), "");
    assert_eq!(count_levels(&space, 99).iter().sum::<usize>(), 12);
    assert_eq!(space.size(), None);
    assert!(!space.has_inversion());
    assert_eq!(space.symmetries().len(), 1);
    let masked = SpaceError::IllegalPieceMasked { slot: "P.3".into() };
    assert_eq!(
        try_space(definition.clone(), "pieces=P.4").unwrap_err(),
        masked.into()
    );
    assert_eq!(
        try_space(definition, "goal=M0 M1").unwrap_err(),
        SpaceError::IllegalGoal.into()
    );
}

#[test]
fn sequences_may_name_later_moves_but_not_themselves() {
    let prepend_aliases = |aliases: &[(&str, &str)]| {
        let create_alias = |&(name, sequence): &(&str, &str)| NamedMove {
            name: name.into(),
            role: MoveRole::Alias,
            effect: MoveEffect::Sequence(sequence.into()),
        };
        let mut definition = define_shift_and_swap(5);
        definition
            .moves
            .splice(0..0, aliases.iter().map(create_alias));
        Puzzle::new(definition)
    };
    let puzzle = prepend_aliases(&[("A", "B' M1"), ("B", "[M0: M1], M0")]).unwrap();
    assert_eq!(
        puzzle.position("A").unwrap(),
        puzzle.position("M1' M0' M1").unwrap()
    );
    assert_eq!(
        puzzle.space(&parse_options("")).unwrap().generators().len(),
        3
    );

    let find_error = |aliases| match prepend_aliases(aliases) {
        Err(Error::Definition(DefinitionError::Move { index, cause, .. })) => (index, cause),
        other => panic!("expected an error in a move, not {:?}", other.err()),
    };
    assert_eq!(
        find_error(&[("A", "M0"), ("B", "C"), ("C", "A B")]),
        (1, MoveError::Circular)
    );
    assert_eq!(find_error(&[("M0", "M1")]), (1, MoveError::DuplicateName));
    std::assert_matches!(find_error(&[("A", "M0 Q")]), (0, MoveError::Syntax(_)));
}

#[test]
fn names_of_powers_parse_back() {
    let mut definition = define_shift_and_swap(7);
    definition.moves[0].name = "A".into();
    definition.moves[1].name = "A2".into();
    let puzzle = Puzzle::new(definition).unwrap();
    let space = puzzle.space(&parse_options("metric=ftm")).unwrap();
    assert_eq!(space.generators().len(), 7);
    for generator in space.generators() {
        let parsed = puzzle.position(&generator.name).unwrap();
        assert_eq!(
            space.project_permutation(&parsed).unwrap(),
            generator.permutation
        );
    }
}

#[test]
fn named_rotations_generate_goals() {
    let mut definition = define_cube(2, "U D R L F B x y");
    let error = try_space(definition.clone(), "goal=rotations").unwrap_err();
    assert_eq!(error, SpaceError::NoRotations.into());
    definition.moves[6..]
        .iter_mut()
        .for_each(|named| named.role = MoveRole::Rotation);
    assert_levels(
        &build_space(definition, "metric=ftm; goal=rotations"),
        &[24, 216, 1296],
    );
}

#[test]
fn invalid_definitions_are_rejected_with_their_cause() {
    use DefinitionError::*;
    let create_move_error = |name: &str, cause| Move {
        index: 0,
        name: name.into(),
        cause,
    };
    let add_constraint = |definition: &mut Definition| {
        let labels = vec![0];
        definition
            .constraints
            .push(SlotConstraint { slot: 4, labels });
    };
    let repeat_source = |definition: &mut Definition| {
        definition.moves[0].effect =
            MoveEffect::Placements(vec![Placement { from: 0, twist: 0 }; 4]);
    };
    let cases: [(fn(&mut Definition), _); _] = [
        (|d| d.orbits.clear(), NoOrbits),
        (|d| d.orbits[0].orientations = 0, EmptyOrbit("P".into())),
        (
            |d| d.orbits.extend_from_within(..),
            DuplicateOrbit("P".into()),
        ),
        (|d| d.orbits[0].pieces = usize::MAX, TooManyStickers),
        (
            |d| d.solved.truncate(1),
            SolvedLength {
                piece_count: 1,
                slot_count: 4,
            },
        ),
        (
            |d| d.solved[0].orientations = 0,
            SolvedOrientation("P.1".into()),
        ),
        (|d| d.solved[1].twist = 1, SolvedOrientation("P.2".into())),
        (
            add_constraint,
            ConstraintSlot {
                slot: 4,
                slot_count: 4,
            },
        ),
        (
            |d| d.moves[0].name = "a b".into(),
            create_move_error("a b", MoveError::InvalidName),
        ),
        (
            repeat_source,
            create_move_error("M0", MoveError::InvalidPlacements),
        ),
    ];
    for (corrupt_definition, expected) in cases {
        let mut definition = define_shift_and_swap(4);
        corrupt_definition(&mut definition);
        assert_eq!(Puzzle::new(definition).unwrap_err(), expected.into());
    }
}

#[test]
fn options_that_do_not_apply_are_rejected_with_their_cause() {
    let cases = [
        ("frame=free", SpaceError::FreeFrameOnDefinition.into()),
        ("centers=oriented", SpaceError::CentersOnDefinition.into()),
        (
            "quotient=antipodal",
            SpaceError::QuotientOnDefinition.into(),
        ),
        (
            "metric=stm",
            Error::CubeMetric {
                metric: Metric::Stm,
            },
        ),
        ("moves=M1; pieces=P.4", Error::TrivialGenerators),
    ];
    for (options, expected) in cases {
        assert_eq!(
            try_space(define_shift_and_swap(4), options).unwrap_err(),
            expected,
            "{options}"
        );
    }
    let expected = Error::TooManyGenerators {
        metric: Metric::Ftm,
        max_count: (1 << 25) / 6000,
    };
    assert_eq!(
        try_space(define_shift_and_swap(6000), "metric=ftm").unwrap_err(),
        expected
    );
}
